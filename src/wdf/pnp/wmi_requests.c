/* WMI's IRPs, as calls to the instances that they are for. */
#include <wmilib.h>
#include <wmistr.h>

#include "io/device_object.h"
#include "wdf/object/context.h"
#include "wdf/pnp/wmi.h"

static struct wdf_device *device_from(PDEVICE_OBJECT wdm)
{
    return (struct wdf_device *)device_object_from(wdm)->host;
}

static NTSTATUS give_registration(PDEVICE_OBJECT wdm, PULONG flags, PUNICODE_STRING base_name,
                                  PUNICODE_STRING *path, PUNICODE_STRING resource,
                                  PDEVICE_OBJECT *pdo)
{
    const struct wdf_device *device = device_from(wdm);
    struct wdf_driver *driver = wdf_root_of(device->object.driver);

    (void)base_name;
    *flags = WMIREG_FLAG_INSTANCE_PDO;
    *path = &driver->registry_path;
    *resource = device->settings.texts[WDF_TEXT_MOF];
    *pdo = device->settings.pdo;
    return STATUS_SUCCESS;
}

#define ASK_INSTANCE(instance, event, missing, ...)                                                \
    (!(instance) ? STATUS_WMI_INSTANCE_NOT_FOUND                                                   \
     : !(instance)->config.event                                                                   \
         ? (missing)                                                                               \
         : CALL_ROUTINE(&(instance)->object, #event, (instance)->config.event,                     \
                        HANDLE_OF(instance), __VA_ARGS__))

static NTSTATUS query_one(struct wdf_wmi_instance *instance, ULONG room, void *buffer, PULONG used)
{
    size_t size = 0;
    const void *context = instance ? wdf_contexts_first(&instance->object, &size) : NULL;
    bool uses_context = context && instance->config.UseContextForQuery;

    *used = uses_context ? (ULONG)size
            : instance   ? instance->provider->config.MinInstanceBufferSize
                         : 0;
    if (room < *used)
        return STATUS_BUFFER_TOO_SMALL;
    if (!uses_context)
        return ASK_INSTANCE(instance, EvtWmiInstanceQueryInstance, STATUS_INVALID_DEVICE_REQUEST,
                            room, buffer, used);
    if (*used)
        memcpy(buffer, context, *used);
    return STATUS_SUCCESS;
}

/* Once the buffer is full, the other instances are only asked how much they need. */
static NTSTATUS query(PDEVICE_OBJECT wdm, PIRP irp, ULONG block, ULONG first, ULONG count,
                      PULONG lengths, ULONG room, PUCHAR buffer)
{
    const struct wdf_wmi_provider *provider = wdf_wmi_provider_at(device_from(wdm), block);
    NTSTATUS result = lengths ? STATUS_SUCCESS : STATUS_BUFFER_TOO_SMALL;
    ULONG end = 0;

    for (ULONG i = 0; i < count && (NT_SUCCESS(result) || result == STATUS_BUFFER_TOO_SMALL); i++) {
        ULONG start = (ULONG)ALIGN_UP_BY(end, sizeof(ULONG64));
        ULONG left = NT_SUCCESS(result) && start < room ? room - start : 0;
        ULONG used;
        NTSTATUS status = query_one(wdf_wmi_instance_at(provider, first + i), left,
                                    left ? buffer + start : NULL, &used);

        result = NT_SUCCESS(status) ? result : status;
        if (NT_SUCCESS(result))
            lengths[i] = used;
        end = start + used;
    }
    return WmiCompleteRequest(wdm, irp, result, end, IO_NO_INCREMENT);
}

static NTSTATUS set_block(PDEVICE_OBJECT wdm, PIRP irp, ULONG block, ULONG index, ULONG size,
                          PUCHAR buffer)
{
    const struct wdf_wmi_provider *provider = wdf_wmi_provider_at(device_from(wdm), block);
    struct wdf_wmi_instance *instance = wdf_wmi_instance_at(provider, index);
    NTSTATUS status =
        size < provider->config.MinInstanceBufferSize
            ? STATUS_WMI_SET_FAILURE
            : ASK_INSTANCE(instance, EvtWmiInstanceSetInstance, STATUS_WMI_READ_ONLY, size, buffer);

    return WmiCompleteRequest(wdm, irp, status, 0, IO_NO_INCREMENT);
}

static NTSTATUS set_item(PDEVICE_OBJECT wdm, PIRP irp, ULONG block, ULONG index, ULONG item,
                         ULONG size, PUCHAR buffer)
{
    struct wdf_wmi_instance *instance =
        wdf_wmi_instance_at(wdf_wmi_provider_at(device_from(wdm), block), index);
    NTSTATUS status =
        ASK_INSTANCE(instance, EvtWmiInstanceSetItem, STATUS_WMI_READ_ONLY, item, size, buffer);

    return WmiCompleteRequest(wdm, irp, status, 0, IO_NO_INCREMENT);
}

static NTSTATUS execute(PDEVICE_OBJECT wdm, PIRP irp, ULONG block, ULONG index, ULONG method,
                        ULONG input_size, ULONG room, PUCHAR buffer)
{
    struct wdf_wmi_instance *instance =
        wdf_wmi_instance_at(wdf_wmi_provider_at(device_from(wdm), block), index);
    ULONG used = 0;
    NTSTATUS status =
        ASK_INSTANCE(instance, EvtWmiInstanceExecuteMethod, STATUS_INVALID_DEVICE_REQUEST, method,
                     input_size, room, buffer, &used);

    return WmiCompleteRequest(wdm, irp, status, used, IO_NO_INCREMENT);
}

static NTSTATUS control(PDEVICE_OBJECT wdm, PIRP irp, ULONG block, WMIENABLEDISABLECONTROL function,
                        BOOLEAN enable)
{
    struct wdf_wmi_provider *provider = wdf_wmi_provider_at(device_from(wdm), block);
    WDF_WMI_PROVIDER_CONTROL what =
        function == WmiEventControl ? WdfWmiEventControl : WdfWmiInstanceControl;

    provider->is_enabled[what] = enable;

    NTSTATUS status = ASK_DRIVER(&provider->object, provider->config, EvtWmiProviderFunctionControl,
                                 HANDLE_OF(provider), what, enable);
    return WmiCompleteRequest(wdm, irp, status, 0, IO_NO_INCREMENT);
}

static bool list_blocks(struct wdf_device *device, PWMILIB_CONTEXT library)
{
    while (wdf_wmi_provider_at(device, library->GuidCount))
        library->GuidCount++;
    library->GuidList = calloc(library->GuidCount + 1, sizeof *library->GuidList);
    for (ULONG i = 0; library->GuidList && i < library->GuidCount; i++) {
        const struct wdf_wmi_provider *provider = wdf_wmi_provider_at(device, i);
        ULONG flags = provider->config.Flags;

        library->GuidList[i] =
            (WMIGUIDREGINFO){&provider->config.Guid, wdf_wmi_index_of(provider, NULL),
                             (flags & WdfWmiProviderEventOnly ? WMIREG_FLAG_EVENT_ONLY_GUID : 0) |
                                 (flags & WdfWmiProviderExpensive ? WMIREG_FLAG_EXPENSIVE : 0)};
    }
    return library->GuidList;
}

NTSTATUS wdf_wmi_dispatch(struct wdf_device *device, PIRP irp)
{
    WMILIB_CONTEXT library = {0,         NULL,     give_registration, query,
                              set_block, set_item, execute,           control};
    SYSCTL_IRP_DISPOSITION disposition;

    if (!list_blocks(device, &library))
        return wdf_complete_irp(irp, STATUS_INSUFFICIENT_RESOURCES);

    NTSTATUS status = WmiSystemControl(&library, device->wdm, irp, &disposition);
    free(library.GuidList);
    if (disposition == IrpProcessed)
        return status;
    return disposition == IrpNotCompleted ? wdf_complete_irp(irp, status)
                                          : wdf_pass_down(device, irp);
}
