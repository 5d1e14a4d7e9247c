/* The callbacks that state, filter and take back a device's resources. */
#include "wdf/device/resources.h"
#include "wdf/pnp/pnp.h"

static void delete_list(struct wdf_list **list)
{
    if (*list)
        wdf_delete(*list);
}

#define SCOPED_LIST __attribute__((cleanup(delete_list))) struct wdf_list *

/* Has `routine` edit the requirements, which may be NULL, and makes the result the IRP's answer. */
static NTSTATUS edit(struct wdf_device *device, PIRP irp,
                     const IO_RESOURCE_REQUIREMENTS_LIST *given, const char *event,
                     PFN_WDF_DEVICE_FILTER_RESOURCE_REQUIREMENTS routine)
{
    PIO_RESOURCE_REQUIREMENTS_LIST edited;
    SCOPED_LIST list = NULL;

    RETURN_IF_FAILED(wdf_requirements_import(device, given, &list));
    RETURN_IF_FAILED(
        CALL_ROUTINE(&device->object, event, routine, HANDLE_OF(device), HANDLE_OF(list)));
    RETURN_IF_FAILED(wdf_requirements_export(list, &edited));
    if (irp->IoStatus.Information)
        ExFreePool((PVOID)irp->IoStatus.Information);
    irp->IoStatus.Information = (ULONG_PTR)edited;
    return irp->IoStatus.Status = STATUS_SUCCESS;
}

static NTSTATUS filter_with(struct wdf_device *device, PIRP irp, const char *event,
                            PFN_WDF_DEVICE_FILTER_RESOURCE_REQUIREMENTS routine)
{
    return routine ? edit(device, irp, (PVOID)irp->IoStatus.Information, event, routine)
                   : STATUS_SUCCESS;
}

static NTSTATUS filter(struct wdf_device *device, PIRP irp)
{
    const WDF_FDO_EVENT_CALLBACKS *callbacks = &device->settings.fdo;

    RETURN_IF_FAILED(filter_with(device, irp, "EvtDeviceFilterRemoveResourceRequirements",
                                 callbacks->EvtDeviceFilterRemoveResourceRequirements));

    NTSTATUS status = wdf_call_down(device, irp);
    RETURN_IF_FAILED(status == STATUS_NOT_SUPPORTED ? STATUS_SUCCESS : status);
    RETURN_IF_FAILED(filter_with(device, irp, "EvtDeviceFilterAddResourceRequirements",
                                 callbacks->EvtDeviceFilterAddResourceRequirements));
    return irp->IoStatus.Status;
}

NTSTATUS wdf_requirements_filter(struct wdf_device *device, PIRP irp)
{
    return device->settings.fdo.Size ? wdf_complete_irp(irp, filter(device, irp))
                                     : wdf_pass_down(device, irp);
}

NTSTATUS wdf_requirements_answer(struct wdf_device *device, PIRP irp)
{
    const __auto_type routine = device->settings.child.EvtDeviceResourceRequirementsQuery;

    return routine ? edit(device, irp, NULL, "EvtDeviceResourceRequirementsQuery", routine)
                   : irp->IoStatus.Status;
}

NTSTATUS wdf_resources_answer(struct wdf_device *device, PIRP irp)
{
    SCOPED_LIST list = NULL;

    if (!device->settings.child.EvtDeviceResourcesQuery)
        return irp->IoStatus.Status;
    RETURN_IF_FAILED(wdf_resources_import(device, NULL, &list));
    RETURN_IF_FAILED(ASK_DRIVER(&device->object, device->settings.child, EvtDeviceResourcesQuery,
                                HANDLE_OF(device), HANDLE_OF(list)));
    return wdf_resources_export(list, (PCM_RESOURCE_LIST *)&irp->IoStatus.Information);
}

static NTSTATUS start_with_own_lists(struct wdf_device *device, PIRP irp,
                                     const struct wdf_list *raw, const struct wdf_list *translated)
{
    __auto_type lists = &IoGetCurrentIrpStackLocation(irp)->Parameters.StartDevice;
    const __auto_type given = *lists;

    *lists = (typeof(*lists)){0};

    NTSTATUS status = wdf_resources_export(raw, &lists->AllocatedResources);
    if (NT_SUCCESS(status))
        status = wdf_resources_export(translated, &lists->AllocatedResourcesTranslated);
    if (NT_SUCCESS(status))
        status = wdf_call_down(device, irp);
    if (lists->AllocatedResources)
        ExFreePool(lists->AllocatedResources);
    if (lists->AllocatedResourcesTranslated)
        ExFreePool(lists->AllocatedResourcesTranslated);
    *lists = given;
    return status;
}

NTSTATUS wdf_resources_start_lower(struct wdf_device *device, PIRP irp)
{
    const __auto_type given = IoGetCurrentIrpStackLocation(irp)->Parameters.StartDevice;
    SCOPED_LIST raw = NULL;
    SCOPED_LIST translated = NULL;

    if (device->lower && wdf_step_fails("IRP_MN_START_DEVICE"))
        return STATUS_INSUFFICIENT_RESOURCES;
    if (!device->settings.fdo.EvtDeviceRemoveAddedResources)
        return wdf_call_down(device, irp);
    RETURN_IF_FAILED(wdf_resources_import(device, given.AllocatedResources, &raw));
    RETURN_IF_FAILED(wdf_resources_import(device, given.AllocatedResourcesTranslated, &translated));
    RETURN_IF_FAILED(ASK_DRIVER(&device->object, device->settings.fdo,
                                EvtDeviceRemoveAddedResources, HANDLE_OF(device), HANDLE_OF(raw),
                                HANDLE_OF(translated)));
    return start_with_own_lists(device, irp, raw, translated);
}
