/* Devices that a miniport makes for applications. The device object serves as the handle. */
#include <stdlib.h>
#include <wdmsec.h>

#include "io/device_object.h"
#include "ndis/adapter.h"
#include "ndis/header.h"
#include "verify/fault.h"

/* It starts the device's extension, since IRPs still come after the device is deregistered. */
struct control {
    PDRIVER_DISPATCH routines[IRP_MJ_MAXIMUM_FUNCTION + 1];
    max_align_t drivers_extension[];
};

struct registration {
    struct ledger_row row;
    UNICODE_STRING link;
    WCHAR link_text[];
};

static const struct ledger_kind registration_kind = {
    .name = "NDIS device",
    .release = "NdisDeregisterDeviceEx",
    .opened = "registered",
    .closed = "deregistered",
};

/* The driver of a miniport may have device objects of its own as well. */
static struct control *control_of(const DEVICE_OBJECT *device)
{
    return device->DeviceType == FILE_DEVICE_NETWORK &&
                   device_object_from((PDEVICE_OBJECT)device)->host == &registration_kind
               ? device->DeviceExtension
               : NULL;
}

bool control_device_dispatch(PDEVICE_OBJECT device, PIRP irp, NTSTATUS *status)
{
    const struct control *control = control_of(device);
    PDRIVER_DISPATCH routine =
        control ? control->routines[IoGetCurrentIrpStackLocation(irp)->MajorFunction] : NULL;

    if (!routine)
        return false;

    DRIVER_CALLBACK("dispatch routine", routine);
    *status = routine(device, irp);
    return true;
}

PDRIVER_OBJECT control_device_driver(NDIS_HANDLE handle)
{
    return ledger_find(&registration_kind, handle) ? ((PDEVICE_OBJECT)handle)->DriverObject : NULL;
}

static bool require_attributes(const NDIS_DEVICE_OBJECT_ATTRIBUTES *attributes)
{
    static const struct ndis_versioned_type type = {
        "NDIS_DEVICE_OBJECT_ATTRIBUTES",
        NDIS_OBJECT_TYPE_DEVICE_OBJECT_ATTRIBUTES,
        {0, NDIS_SIZEOF_DEVICE_OBJECT_ATTRIBUTES_REVISION_1},
    };

    return header_require(attributes, &type) && REQUIRE_POINTER(attributes->DeviceName) &&
           require_pointer(attributes->MajorFunctions, sizeof(struct control), "MajorFunctions") &&
           (!attributes->SymbolicName ||
            (REQUIRE_POINTER(attributes->SymbolicName) &&
             require_pointer(attributes->SymbolicName->Buffer, attributes->SymbolicName->Length,
                             "SymbolicName")));
}

static NTSTATUS create_device(PDRIVER_OBJECT driver,
                              const NDIS_DEVICE_OBJECT_ATTRIBUTES *attributes,
                              PDEVICE_OBJECT *device)
{
    NTSTATUS status = IoCreateDeviceSecure(
        driver, sizeof(struct control) + attributes->ExtensionSize, attributes->DeviceName,
        FILE_DEVICE_NETWORK, FILE_DEVICE_SECURE_OPEN, FALSE,
        attributes->DefaultSDDLString ? attributes->DefaultSDDLString
                                      : &SDDL_DEVOBJ_SYS_ALL_ADM_ALL,
        NULL, device);

    if (!NT_SUCCESS(status))
        return status;
    memcpy((*device)->DeviceExtension, attributes->MajorFunctions, sizeof(struct control));
    device_object_from(*device)->host = &registration_kind;
    (*device)->Flags &= ~DO_DEVICE_INITIALIZING;
    if (attributes->SymbolicName &&
        !NT_SUCCESS(status =
                        IoCreateSymbolicLink(attributes->SymbolicName, attributes->DeviceName)))
        IoDeleteDevice(*device);
    return status;
}

static void delete_device(PDEVICE_OBJECT device, PUNICODE_STRING link)
{
    if (link->Length)
        IoDeleteSymbolicLink(link);
    IoDeleteDevice(device);
}

static NTSTATUS register_device(PDRIVER_OBJECT driver,
                                const NDIS_DEVICE_OBJECT_ATTRIBUTES *attributes,
                                PDEVICE_OBJECT *device)
{
    USHORT link_size = attributes->SymbolicName ? attributes->SymbolicName->Length : 0;
    struct registration *registration =
        ledger_new(&registration_kind, sizeof *registration + link_size);
    NTSTATUS status;

    if (!registration)
        return NDIS_STATUS_RESOURCES;
    registration->link = (UNICODE_STRING){link_size, link_size, registration->link_text};
    if (link_size)
        memcpy(registration->link_text, attributes->SymbolicName->Buffer, link_size);
    {
        AS_PARTS();
        status = create_device(driver, attributes, device);
    }
    if (NT_SUCCESS(status) && !ledger_open(&registration->row, *device, 0)) {
        delete_device(*device, &registration->link);
        status = NDIS_STATUS_RESOURCES;
    }
    if (!NT_SUCCESS(status))
        free(registration);
    return status;
}

NDIS_STATUS NdisRegisterDeviceEx(NDIS_HANDLE NdisHandle,
                                 PNDIS_DEVICE_OBJECT_ATTRIBUTES DeviceObjectAttributes,
                                 PDEVICE_OBJECT *pDeviceObject, PNDIS_HANDLE NdisDeviceHandle)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct ndis_client *client = client_require(NdisHandle);
    PDEVICE_OBJECT device;

    if (!client || !require_attributes(DeviceObjectAttributes) || !REQUIRE_POINTER(pDeviceObject) ||
        !REQUIRE_POINTER(NdisDeviceHandle))
        return NDIS_STATUS_INVALID_PARAMETER;
    *NdisDeviceHandle = *pDeviceObject = NULL;
    if (!client_driver(client))
        return NDIS_STATUS_NOT_SUPPORTED;

    NTSTATUS status = fault_injected() ? NDIS_STATUS_RESOURCES
                                       : register_device(client_driver(client)->object,
                                                         DeviceObjectAttributes, &device);
    if (NT_SUCCESS(status))
        *NdisDeviceHandle = *pDeviceObject = device;
    return status;
}

VOID NdisDeregisterDeviceEx(NDIS_HANDLE NdisDeviceHandle)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct registration *registration = ledger_require(&registration_kind, NdisDeviceHandle);

    if (!registration)
        return;
    delete_device(NdisDeviceHandle, &registration->link);
    ledger_close(&registration->row);
}

PVOID NdisGetDeviceReservedExtension(PDEVICE_OBJECT DeviceObject)
{
    KERNEL_CALL(HIGH_LEVEL);
    struct control *control = device_object_require(DeviceObject) ? control_of(DeviceObject) : NULL;

    return control ? control->drivers_extension : NULL;
}
