/* Drivers that are no more than the one dispatch routine which a test gives them. */
#pragma once

#include "support/memory.h"

#define DEVICE_NAME "\\Device\\bottom"

#define TEST_IOCTL(method) CTL_CODE(FILE_DEVICE_UNKNOWN, 0x800, method, FILE_ANY_ACCESS)
#define NAME(text)         (&(UNICODE_STRING)RTL_CONSTANT_STRING(u"" text))

/* Each device here has the one below it, if there is one, as its extension. */
#define LOWER(device) (*(PDEVICE_OBJECT *)(device)->DeviceExtension)

#define DISPATCH(name) static NTSTATUS name(PDEVICE_OBJECT device __attribute__((unused)), PIRP irp)

#define COMPLETION(name)                                                                           \
    static NTSTATUS name(PDEVICE_OBJECT device __attribute__((unused)),                            \
                         PIRP irp __attribute__((unused)), PVOID context __attribute__((unused)))

NTSTATUS complete_irp(PIRP irp, NTSTATUS status, ULONG_PTR information);

DRIVER_DISPATCH succeed;
DRIVER_DISPATCH pass_down;

/* Marks the IRP pending, and keeps it in `held_irp` for the test to complete. */
DRIVER_DISPATCH hold;
extern PIRP held_irp;

/* A driver with no device. Opening and closing succeed, and unloading deletes its devices. */
PDRIVER_OBJECT load_bare_driver(const char *name, PDRIVER_DISPATCH dispatch);

/* A device that can be opened. `name` may be NULL. */
PDEVICE_OBJECT create_device(PDRIVER_OBJECT driver, PUNICODE_STRING name, ULONG flags);

/* A driver of its own, with a device on top of `target`'s stack. */
PDEVICE_OBJECT load_filter(const char *name, PDEVICE_OBJECT target, PDRIVER_DISPATCH dispatch);

/* Boots, loads a driver whose device is DEVICE_NAME, and opens that. */
PFILE_OBJECT boot_and_open(const char *machine, PDRIVER_DISPATCH dispatch, ULONG flags);

/* A driver whose AddDevice attaches a device. pass_pnp_down also detaches it at the removal. */
PDRIVER_OBJECT load_pnp_driver(const char *name, PDRIVER_DISPATCH dispatch);
DRIVER_DISPATCH pass_pnp_down;

/* An IOCTL with no buffers. */
NTSTATUS call_empty(PFILE_OBJECT file);
struct pinion_request *begin_empty(PFILE_OBJECT file);

/* Sends IRP_MJ_PNP with the minor function and parameters of `request`, and waits. */
IO_STATUS_BLOCK send_pnp(PDEVICE_OBJECT device, const IO_STACK_LOCATION *request);
