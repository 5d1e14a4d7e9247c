#include "wdf/io/file.h"

#include "wdf/io/entry.h"

const struct wdf_type wdf_file_type = {"WDFFILEOBJECT", sizeof(struct wdf_file),
                                       .takes_level = true, .takes_scope = true};

NTSTATUS wdf_files_configure(struct wdf_device *device)
{
    const WDF_OBJECT_ATTRIBUTES *attributes =
        wdf_kept_attributes(&device->settings.file_attributes);

    RETURN_IF_FAILED(wdf_check_attributes(&wdf_file_type, attributes));
    if (!attributes)
        return STATUS_SUCCESS;

    WDF_SYNCHRONIZATION_SCOPE scope = attributes->SynchronizationScope;
    if (scope == WdfSynchronizationScopeInheritFromParent)
        scope = device->object.scope;
    if (scope == WdfSynchronizationScopeNone)
        return STATUS_SUCCESS;
    if (scope == WdfSynchronizationScopeQueue || !device->lock.is_passive)
        return wdf_refuse(STATUS_INVALID_DEVICE_REQUEST,
                          "can serialise file callbacks only with a passive device's own lock");
    device->file_lock = &device->lock;
    return STATUS_SUCCESS;
}

struct wdf_file *wdf_file_find(struct wdf_device *device, const FILE_OBJECT *wdm)
{
    LOCKED(&framework_lock);
    for (struct wdf_object *at = device->object.members; at; at = at->next_member) {
        if (at->type == &wdf_file_type && ((struct wdf_file *)at)->wdm == wdm)
            return (struct wdf_file *)at;
    }
    return NULL;
}

static void end_file(struct wdf_device *device, struct wdf_file *file)
{
    device->open_files--;
    if (file)
        wdf_delete(file);
}

void wdf_file_created(struct wdf_device *device, struct wdf_file *file, NTSTATUS status)
{
    if (!NT_SUCCESS(status))
        end_file(device, file);
}

static NTSTATUS make_file(struct wdf_device *device, PFILE_OBJECT wdm, struct wdf_file **made)
{
    const struct wdf_device_settings *settings = &device->settings;
    ULONG class = settings->files.FileObjectClass & ~WdfFileObjectCanBeOptional;

    if (!wdm || class <= WdfFileObjectNotRequired)
        return STATUS_SUCCESS;
    RETURN_IF_FAILED(
        wdf_make(&wdf_file_type, wdf_kept_attributes(&settings->file_attributes), device, made));
    (*made)->object.is_frameworks = true;
    (*made)->wdm = wdm;
    if (class == WdfFileObjectWdfCanUseFsContext)
        wdm->FsContext = *made;
    if (class == WdfFileObjectWdfCanUseFsContext2)
        wdm->FsContext2 = *made;
    wdf_join_device(*made);
    return STATUS_SUCCESS;
}

static bool forwards(const struct wdf_device *device)
{
    const WDF_FILEOBJECT_CONFIG *config = &device->settings.files;

    return config->Size && config->AutoForwardCleanupClose != WdfUseDefault
               ? config->AutoForwardCleanupClose && device->lower
               : device->settings.is_filter;
}

static NTSTATUS ask_driver(struct wdf_device *device, PIRP irp, struct wdf_file *file)
{
    struct wdf_queue *queue = wdf_queue_for(device, IRP_MJ_CREATE);
    struct wdf_request *request;
    NTSTATUS status = wdf_request_wrap(device, irp, &request);

    if (!NT_SUCCESS(status)) {
        end_file(device, file);
        return wdf_complete_irp(irp, status);
    }
    IoMarkIrpPending(irp);
    if (queue) {
        wdf_request_enqueue_new(queue, request);
        return STATUS_PENDING;
    }

    SERIALISED(device->file_lock);
    request->handler = (void *)device->settings.files.EvtDeviceFileCreate;
    TELL_DRIVER(&device->object, device->settings.files, EvtDeviceFileCreate, HANDLE_OF(device),
                HANDLE_OF(request), HANDLE_OF(file));
    return STATUS_PENDING;
}

NTSTATUS wdf_file_dispatch_create(struct wdf_device *device, PIRP irp)
{
    struct wdf_file *file = NULL;
    NTSTATUS status = device->open_files++ && device->settings.is_exclusive
                          ? STATUS_ACCESS_DENIED
                          : make_file(device, IoGetCurrentIrpStackLocation(irp)->FileObject, &file);

    if (NT_SUCCESS(status) &&
        (device->settings.files.EvtDeviceFileCreate || wdf_queue_for(device, IRP_MJ_CREATE)))
        return ask_driver(device, irp, file);
    if (NT_SUCCESS(status) && forwards(device))
        status = wdf_call_down(device, irp);
    wdf_file_created(device, file, status);
    return wdf_complete_irp(irp, status);
}

static NTSTATUS finish(const struct wdf_device *device, PIRP irp)
{
    return forwards(device) ? wdf_pass_down(device, irp) : wdf_complete_irp(irp, STATUS_SUCCESS);
}

NTSTATUS wdf_file_dispatch_cleanup(struct wdf_device *device, PIRP irp)
{
    struct wdf_file *file = wdf_file_find(device, IoGetCurrentIrpStackLocation(irp)->FileObject);
    struct wdf_queue *queue;

    {
        SERIALISED(device->file_lock);
        TELL_DRIVER(&device->object, device->settings.files, EvtFileCleanup, HANDLE_OF(file));
    }
    EACH_MEMBER (queue, device, &wdf_queue_type) {
        if (file)
            wdf_queue_cancel_waiting_of(queue, file);
    }
    return finish(device, irp);
}

NTSTATUS wdf_file_dispatch_close(struct wdf_device *device, PIRP irp)
{
    struct wdf_file *file = wdf_file_find(device, IoGetCurrentIrpStackLocation(irp)->FileObject);

    {
        SERIALISED(device->file_lock);
        TELL_DRIVER(&device->object, device->settings.files, EvtFileClose, HANDLE_OF(file));
    }
    end_file(device, file);
    return finish(device, irp);
}

WDFFILEOBJECT WdfDeviceGetFileObject(WDFDEVICE Device, PFILE_OBJECT FileObject)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_device *device = wdf_device_require(Device);

    return device ? HANDLE_OF(wdf_file_find(device, FileObject)) : NULL;
}

WDFDEVICE WdfFileObjectGetDevice(WDFFILEOBJECT FileObject)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_file *file = wdf_require(&wdf_file_type, FileObject);

    return file ? HANDLE_OF(file->object.device) : NULL;
}

PFILE_OBJECT WdfFileObjectWdmGetFileObject(WDFFILEOBJECT FileObject)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_file *file = wdf_require(&wdf_file_type, FileObject);

    return file ? file->wdm : NULL;
}

PUNICODE_STRING WdfFileObjectGetFileName(WDFFILEOBJECT FileObject)
{
    WDF_CALL(PASSIVE_LEVEL);
    const struct wdf_file *file = wdf_require(&wdf_file_type, FileObject);

    return file ? &file->wdm->FileName : NULL;
}

ULONG WdfFileObjectGetFlags(WDFFILEOBJECT FileObject)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_file *file = wdf_require(&wdf_file_type, FileObject);

    return file ? file->wdm->Flags : 0;
}
