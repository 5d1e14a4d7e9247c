/* A registered miniport driver. */
#pragma once

#include <ndisndk.h>

#include "io/io.h"
#include "ndis/client.h"

enum {
    NDIS_MAJOR = 6,
    NDIS_MINOR = 87
};

struct miniport_driver {
    struct ndis_client client;
    PDRIVER_OBJECT object;
    NDIS_HANDLE context;
    bool is_setting_options;
    NDIS_MINIPORT_DRIVER_CHARACTERISTICS handlers;
    NDIS_MINIPORT_PNP_CHARACTERISTICS pnp;
    NDIS_NDK_PROVIDER_CHARACTERISTICS ndk;
    struct miniport_driver *next;
};

extern const struct ledger_kind miniport_driver_kind;

/* NULL unless the driver is registered. */
struct miniport_driver *miniport_driver_of(const DRIVER_OBJECT *object);

/* What NDIS puts into a miniport's driver object. */
DRIVER_ADD_DEVICE miniport_add_device;
DRIVER_DISPATCH miniport_dispatch;

/* Answers an IRP for a device from NdisRegisterDeviceEx. False if `device` is no such device. */
bool control_device_dispatch(PDEVICE_OBJECT device, PIRP irp, NTSTATUS *status);

/* NULL, with no finding, unless `handle` is a live one from NdisRegisterDeviceEx. */
PDRIVER_OBJECT control_device_driver(NDIS_HANDLE handle);

static inline NTSTATUS complete_irp(PIRP irp, NTSTATUS status)
{
    irp->IoStatus.Status = status;
    IoCompleteRequest(irp, IO_NO_INCREMENT);
    return status;
}
