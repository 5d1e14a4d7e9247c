/* A test plays the system that loads a driver, and the application that uses it. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

PINION_BEGIN_DECLS

/*
 * Calls `entry` as the DriverEntry of the service `name`, and returns its status. `driver` may be
 * NULL. What a DriverEntry that fails leaves behind is reported as leaked.
 */
NTSTATUS pinion_load_driver(const char *name, PDRIVER_INITIALIZE entry, PDRIVER_OBJECT *driver);

/*
 * Closes the test's files on the driver's devices, removes those devices, calls DriverUnload, and
 * reports what the driver has leaked. pinion_shutdown does this for each driver that is left.
 * STATUS_INVALID_DEVICE_REQUEST if it has no DriverUnload, and STATUS_DEVICE_BUSY if another driver
 * uses it; it then stays loaded.
 */
NTSTATUS pinion_unload_driver(PDRIVER_OBJECT driver);

/* Calls the driver's AddDevice. Each driver that is added goes on top of the device's stack. */
NTSTATUS pinion_add_device(PDRIVER_OBJECT driver, PDEVICE_OBJECT device);

/* Starts the stack, or restarts it after a stop. If that fails, the stack is removed. */
NTSTATUS pinion_start_device(PDEVICE_OBJECT device);

/* These ask first, and return a driver's veto. An open file vetoes removal: STATUS_DEVICE_BUSY. */
NTSTATUS pinion_stop_device(PDEVICE_OBJECT device);
NTSTATUS pinion_remove_device(PDEVICE_OBJECT device);

/* Removes the device by surprise. Files stay open: close them, then call pinion_remove_device. */
NTSTATUS pinion_unplug_device(PDEVICE_OBJECT device);

/*
 * The physical device object of one of the children that the device's drivers have reported, oldest
 * first; NULL past the last. All the routines here take it. A raw child has been started already.
 */
PDEVICE_OBJECT pinion_child_device(PDEVICE_OBJECT device, size_t index);

/* Tells the stack of a system power state; of any but PowerSystemWorking, after asking it. */
NTSTATUS pinion_set_power(PDEVICE_OBJECT device, SYSTEM_POWER_STATE state);

/*
 * What the default `main` does: boots, loads the service "driver", adds and starts it on the first
 * device if it has an AddDevice, uses it (docs/requests.md), unloads it and shuts
 * down. Returns an exit status.
 */
int pinion_run_driver(PDRIVER_INITIALIZE entry);

/* Opens `\\.\Name`, `\Device\Name` or any other name of a device, for reading and writing. */
NTSTATUS pinion_open(const char *name, PFILE_OBJECT *file);

/* Opens the first device that has an interface of this class enabled. */
NTSTATUS pinion_open_interface(const GUID *interface_class, PFILE_OBJECT *file);

/* Keeps `pinion check` from varying the requests on this file. Calls in the driver still fail. */
void pinion_trust_file(PFILE_OBJECT file);

/* Sends IRP_MJ_CLEANUP; and IRP_MJ_CLOSE once the file's last request has completed. */
void pinion_close(PFILE_OBJECT file);

/*
 * Each sends a request from user mode, waits for it and returns its status. `transferred`, which
 * may be NULL, gets IoStatus.Information, or 0 after an error.
 */
NTSTATUS pinion_read(PFILE_OBJECT file, void *buffer, ULONG length, LONGLONG offset,
                     size_t *transferred);
NTSTATUS pinion_write(PFILE_OBJECT file, const void *buffer, ULONG length, LONGLONG offset,
                      size_t *transferred);
NTSTATUS pinion_ioctl(PFILE_OBJECT file, ULONG code, const void *input, ULONG input_length,
                      void *output, ULONG output_length, size_t *transferred);

/*
 * The same, without the wait. Pass each result to pinion_wait, and keep the buffers until then.
 * NULL, which the three routines below accept, means that the host is out of memory.
 */
struct pinion_request;
struct pinion_request *pinion_begin_read(PFILE_OBJECT file, void *buffer, ULONG length,
                                         LONGLONG offset);
struct pinion_request *pinion_begin_write(PFILE_OBJECT file, const void *buffer, ULONG length,
                                          LONGLONG offset);
struct pinion_request *pinion_begin_ioctl(PFILE_OBJECT file, ULONG code, const void *input,
                                          ULONG input_length, void *output, ULONG output_length);

bool pinion_is_pending(struct pinion_request *request);

/* Asks the driver to cancel the request. True if it had a cancel routine. */
bool pinion_cancel(struct pinion_request *request);

/* Waits for the request, returns its status, and frees it. */
NTSTATUS pinion_wait(struct pinion_request *request, size_t *transferred);

/*
 * Each reaches one instance of a data block, at the first device that has registered the block with
 * WMI, or gives STATUS_WMI_GUID_NOT_FOUND. `transferred`, which may be NULL, gets the length of the
 * output; with STATUS_BUFFER_TOO_SMALL, the length that it needs.
 */
NTSTATUS pinion_query_wmi(const GUID *block, ULONG instance, void *output, ULONG output_length,
                          size_t *transferred);
NTSTATUS pinion_set_wmi(const GUID *block, ULONG instance, const void *input, ULONG input_length);
NTSTATUS pinion_call_wmi(const GUID *block, ULONG instance, ULONG method, const void *input,
                         ULONG input_length, void *output, ULONG output_length,
                         size_t *transferred);

PINION_END_DECLS
