/* IRP_MN_QUERY_DEVICE_RELATIONS. */
#include "io/device_object.h"
#include "wdf/device/resources.h"
#include "wdf/pnp/children.h"
#include "wdf/pnp/pnp.h"

struct removal_relation {
    struct wdf_object object;
    PDEVICE_OBJECT pdo;
};

static const struct wdf_type relation_type = {"removal relation", sizeof(struct removal_relation)};

NTSTATUS wdf_relations_add(PIRP irp, PDEVICE_OBJECT object)
{
    PDEVICE_RELATIONS old = (PDEVICE_RELATIONS)irp->IoStatus.Information;
    ULONG count = old ? old->Count : 0;
    PDEVICE_RELATIONS relations = wdf_allocate_answer(sizeof *relations + count * sizeof object);

    if (!relations)
        return STATUS_INSUFFICIENT_RESOURCES;

    PDEVICE_OBJECT *objects = relations->Objects;
    if (old) {
        memcpy(objects, old->Objects, count * sizeof object);
        ExFreePool(old);
    }
    if (object) {
        ObReferenceObject(object);
        objects[count++] = object;
    }
    relations->Count = count;
    irp->IoStatus = (IO_STATUS_BLOCK){.Information = (ULONG_PTR)relations};
    return STATUS_SUCCESS;
}

static NTSTATUS add_removal_relations(struct wdf_device *device, PIRP irp)
{
    const struct removal_relation *relation;

    EACH_MEMBER (relation, device, &relation_type)
        RETURN_IF_FAILED(wdf_relations_add(irp, relation->pdo));
    return STATUS_SUCCESS;
}

NTSTATUS wdf_relations_answer(struct wdf_device *device, PIRP irp)
{
    DEVICE_RELATION_TYPE type =
        IoGetCurrentIrpStackLocation(irp)->Parameters.QueryDeviceRelations.Type;
    NTSTATUS status = STATUS_SUCCESS;

    if (type != TargetDeviceRelation)
        TELL_DEVICE(device, EvtDeviceRelationsQuery, type);
    if (type == BusRelations)
        status = wdf_children_report(device, irp);
    else if (type == RemovalRelations)
        status = add_removal_relations(device, irp);
    else if (type == TargetDeviceRelation && device->settings.role == WDF_PDO)
        status = wdf_relations_add(irp, device->wdm);
    return NT_SUCCESS(status) ? wdf_pass_down(device, irp) : wdf_complete_irp(irp, status);
}

NTSTATUS WdfDeviceAddRemovalRelationsPhysicalDevice(WDFDEVICE Device, PDEVICE_OBJECT PhysicalDevice)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_device *device = wdf_device_require_pnp(Device);
    struct removal_relation *relation;

    if (!device || !device_object_require(PhysicalDevice))
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(wdf_create(&relation_type, NULL, device, &relation));
    relation->pdo = PhysicalDevice;
    wdf_join_device(relation);
    return STATUS_SUCCESS;
}

/* With NULL, all of them. */
static void remove_relations(struct wdf_device *device, const DEVICE_OBJECT *pdo)
{
    struct removal_relation *relation;

    if (!device)
        return;
    EACH_MEMBER (relation, device, &relation_type) {
        if (!pdo || relation->pdo == pdo)
            wdf_delete(relation);
    }
}

VOID WdfDeviceRemoveRemovalRelationsPhysicalDevice(WDFDEVICE Device, PDEVICE_OBJECT PhysicalDevice)
{
    WDF_CALL(DISPATCH_LEVEL);
    if (wdf_require_pointer(PhysicalDevice, 0, "PhysicalDevice"))
        remove_relations(wdf_device_require_pnp(Device), PhysicalDevice);
}

VOID WdfDeviceClearRemovalRelationsDevices(WDFDEVICE Device)
{
    WDF_CALL(DISPATCH_LEVEL);
    remove_relations(wdf_device_require_pnp(Device), NULL);
}
