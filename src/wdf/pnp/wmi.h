/* WMI providers and their instances, on top of WMILIB. */
#pragma once

#include "wdf/device/device.h"

struct wdf_wmi_provider {
    struct wdf_object object;
    WDF_WMI_PROVIDER_CONFIG config;
    bool is_enabled[WdfWmiInstanceControl + 1];
};

struct wdf_wmi_instance {
    struct wdf_object object;
    WDF_WMI_INSTANCE_CONFIG config;
    struct wdf_wmi_provider *provider;
    bool is_registered;
};

/* A device's blocks are its providers, and a block's instances the registered ones, in order. */
struct wdf_wmi_provider *wdf_wmi_provider_at(struct wdf_device *device, ULONG index);
struct wdf_wmi_instance *wdf_wmi_instance_at(const struct wdf_wmi_provider *provider, ULONG index);

/* With NULL, how many there are. */
ULONG wdf_wmi_index_of(const struct wdf_wmi_provider *provider,
                       const struct wdf_wmi_instance *instance);

NTSTATUS wdf_wmi_dispatch(struct wdf_device *device, PIRP irp);

/* WMI sees the device's instances from its start until its removal. */
void wdf_wmi_set_running(struct wdf_device *device, bool is_running);
