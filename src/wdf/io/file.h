/* The framework's file objects, and the IRPs that open and close them. */
#pragma once

#include "wdf/device/device.h"

struct wdf_file {
    struct wdf_object object;
    PFILE_OBJECT wdm;
};

extern const struct wdf_type wdf_file_type;

/* Checks a new device's settings for files, and chooses the lock for their callbacks. */
NTSTATUS wdf_files_configure(struct wdf_device *device);

/* NULL if the device has no file object for it. */
struct wdf_file *wdf_file_find(struct wdf_device *device, const FILE_OBJECT *wdm);

/* A create is being completed. After a failure the file, which may be NULL, is deleted. */
void wdf_file_created(struct wdf_device *device, struct wdf_file *file, NTSTATUS status);

NTSTATUS wdf_file_dispatch_create(struct wdf_device *device, PIRP irp);
NTSTATUS wdf_file_dispatch_cleanup(struct wdf_device *device, PIRP irp);
NTSTATUS wdf_file_dispatch_close(struct wdf_device *device, PIRP irp);
