/* The plug-and-play IRPs that ask about a device, and the settings that answer them. */
#include "io/irp/irp.h"
#include "wdf/device/interface.h"
#include "wdf/device/resources.h"
#include "wdf/pnp/pnp.h"

/* What a driver leaves at its default changes nothing, either in the settings or in the answer. */
#define OVERRIDE(to, from, unset) ((to) = (from) != (unset) ? (from) : (to))

/* The flags that have the same names in the framework's structures and in WDM's. */
#define PNP_FLAGS(EACH)                                                                            \
    EACH(LockSupported), EACH(EjectSupported), EACH(Removable), EACH(DockDevice), EACH(UniqueID),  \
        EACH(SilentInstall), EACH(SurpriseRemovalOK), EACH(HardwareDisabled), EACH(NoDisplayInUI)
#define POWER_FLAGS(EACH)                                                                          \
    EACH(DeviceD1), EACH(DeviceD2), EACH(WakeFromD0), EACH(WakeFromD1), EACH(WakeFromD2),          \
        EACH(WakeFromD3)
#define OVERRIDE_FLAG(name) OVERRIDE(to->name, from->name, WdfUseDefault)

/* Each serves two types of `to`. */
#define OVERRIDE_PNP()                                                                             \
    (PNP_FLAGS(OVERRIDE_FLAG), OVERRIDE(to->Address, from->Address, MAXULONG),                     \
     OVERRIDE(to->UINumber, from->UINumber, MAXULONG))
#define OVERRIDE_POWER()                                                                           \
    do {                                                                                           \
        POWER_FLAGS(OVERRIDE_FLAG);                                                                \
        for (int state = 0; state < PowerSystemMaximum; state++)                                   \
            OVERRIDE(to->DeviceState[state], from->DeviceState[state], PowerDeviceMaximum);        \
        OVERRIDE(to->DeviceWake, from->DeviceWake, PowerDeviceMaximum);                            \
        OVERRIDE(to->SystemWake, from->SystemWake, PowerSystemMaximum);                            \
        OVERRIDE(to->D1Latency, from->D1Latency, MAXULONG);                                        \
        OVERRIDE(to->D2Latency, from->D2Latency, MAXULONG);                                        \
        OVERRIDE(to->D3Latency, from->D3Latency, MAXULONG);                                        \
    } while (0)

VOID WdfDeviceSetPnpCapabilities(WDFDEVICE Device, PWDF_DEVICE_PNP_CAPABILITIES PnpCapabilities)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_device *device = wdf_device_require_pnp(Device);

    if (!device || !WDF_SIZED(PnpCapabilities))
        return;

    const WDF_DEVICE_PNP_CAPABILITIES *from = PnpCapabilities;
    WDF_DEVICE_PNP_CAPABILITIES *to = &device->capabilities;
    OVERRIDE_PNP();
}

VOID WdfDeviceSetPowerCapabilities(WDFDEVICE Device,
                                   PWDF_DEVICE_POWER_CAPABILITIES PowerCapabilities)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_device *device = wdf_device_require_pnp(Device);

    if (!device || !WDF_SIZED(PowerCapabilities))
        return;

    const WDF_DEVICE_POWER_CAPABILITIES *from = PowerCapabilities;
    WDF_DEVICE_POWER_CAPABILITIES *to = &device->power.capabilities;
    OVERRIDE_POWER();
    OVERRIDE(to->IdealDxStateForSx, from->IdealDxStateForSx, PowerDeviceMaximum);
}

static void apply_pnp(const WDF_DEVICE_PNP_CAPABILITIES *from, PDEVICE_CAPABILITIES to)
{
    OVERRIDE_PNP();
}

static void apply_power(const WDF_DEVICE_POWER_CAPABILITIES *from, PDEVICE_CAPABILITIES to)
{
    OVERRIDE_POWER();
}

static NTSTATUS answer_capabilities(const struct wdf_device *device, PIRP irp)
{
    PDEVICE_CAPABILITIES to =
        IoGetCurrentIrpStackLocation(irp)->Parameters.DeviceCapabilities.Capabilities;

    RETURN_IF_FAILED(wdf_call_down(device, irp));
    if (device->settings.role == WDF_PDO) {
        to->RawDeviceOK = device->settings.is_raw;
        for (int state = PowerSystemWorking; state < PowerSystemMaximum; state++)
            to->DeviceState[state] = state == PowerSystemWorking ? PowerDeviceD0 : PowerDeviceD3;
    }
    apply_pnp(&device->capabilities, to);
    apply_power(&device->power.capabilities, to);
    return STATUS_SUCCESS;
}

DEVICE_CAPABILITIES wdf_query_capabilities(struct wdf_device *device)
{
    DEVICE_CAPABILITIES capabilities = {sizeof capabilities, 1, .Address = MAXULONG,
                                        .UINumber = MAXULONG};
    struct io_irp *packet = packet_for(device->wdm, IRP_MJ_PNP, KernelMode);

    if (packet) {
        PIO_STACK_LOCATION next = IoGetNextIrpStackLocation(packet->irp);

        next->MinorFunction = IRP_MN_QUERY_CAPABILITIES;
        next->Parameters.DeviceCapabilities.Capabilities = &capabilities;
        packet->irp->IoStatus.Status = STATUS_NOT_SUPPORTED;
        packet_send_and_wait(packet, device_object_from(device->wdm));
    }
    return capabilities;
}

VOID WdfDeviceGetDeviceState(WDFDEVICE Device, PWDF_DEVICE_STATE DeviceState)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_device *device = wdf_device_require_pnp(Device);

    if (device && WDF_SIZED(DeviceState))
        *DeviceState = device->reported_state;
}

VOID WdfDeviceSetDeviceState(WDFDEVICE Device, PWDF_DEVICE_STATE DeviceState)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_device *device = wdf_device_require_pnp(Device);

    if (!device || !WDF_SIZED(DeviceState))
        return;

    const WDF_DEVICE_STATE *from = DeviceState;
    WDF_DEVICE_STATE *to = &device->reported_state;
    OVERRIDE_FLAG(Disabled), OVERRIDE_FLAG(DontDisplayInUI), OVERRIDE_FLAG(Failed);
    OVERRIDE_FLAG(NotDisableable), OVERRIDE_FLAG(Removed), OVERRIDE_FLAG(ResourcesChanged);
    OVERRIDE_FLAG(AssignedToGuest);
    wdf_pnp_invalidate_state(device);
}

static void apply_state(ULONG_PTR *state, WDF_TRI_STATE value, ULONG_PTR flag)
{
    if (value != WdfUseDefault)
        *state = value ? *state | flag : *state & ~flag;
}

static NTSTATUS answer_state(struct wdf_device *device, PIRP irp)
{
    WDF_DEVICE_STATE *own = &device->reported_state;
    ULONG_PTR *state = &irp->IoStatus.Information;

    wdf_call_down(device, irp);
    apply_state(state, own->Disabled, PNP_DEVICE_DISABLED);
    apply_state(state, own->DontDisplayInUI, PNP_DEVICE_DONT_DISPLAY_IN_UI);
    apply_state(state, own->Failed, PNP_DEVICE_FAILED);
    apply_state(state, own->NotDisableable, PNP_DEVICE_NOT_DISABLEABLE);
    apply_state(state, own->Removed, PNP_DEVICE_REMOVED);
    apply_state(state, own->ResourcesChanged, PNP_DEVICE_RESOURCE_REQUIREMENTS_CHANGED);
    own->ResourcesChanged = WdfUseDefault;
    return STATUS_SUCCESS;
}

VOID WdfDeviceSetSpecialFileSupport(WDFDEVICE Device, WDF_SPECIAL_FILE_TYPE FileType,
                                    BOOLEAN FileTypeIsSupported)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_device *device = wdf_device_require_pnp(Device);

    if (device && ((FileType && FileType < WdfSpecialFileMax) ||
                   wdf_misuse(false, "got an unknown type of file")))
        device->supports_file[FileType] = FileTypeIsSupported;
}

static NTSTATUS note_usage(struct wdf_device *device, PIRP irp)
{
    const __auto_type usage = IoGetCurrentIrpStackLocation(irp)->Parameters.UsageNotification;
    WDF_SPECIAL_FILE_TYPE type = (WDF_SPECIAL_FILE_TYPE)usage.Type;

    if (type >= WdfSpecialFileMax || (!device->settings.is_filter && !device->supports_file[type]))
        return STATUS_NOT_IMPLEMENTED;

    NTSTATUS status = wdf_call_down(device, irp);
    RETURN_IF_FAILED(status == STATUS_NOT_SUPPORTED ? STATUS_SUCCESS : status);
    RETURN_IF_FAILED(ASK_DEVICE(device, EvtDeviceUsageNotificationEx, type, usage.InPath));
    TELL_DEVICE(device, EvtDeviceUsageNotification, type, usage.InPath);
    device->vetoes += usage.InPath ? 1 : -1;
    return STATUS_SUCCESS;
}

/* The answer, which is pool, gets the bytes and a terminator. With none, the IRP stays as it is. */
static NTSTATUS answer_with(PIRP irp, const void *bytes, size_t size)
{
    void *answer = bytes ? wdf_allocate_answer(size + sizeof(WCHAR)) : NULL;

    if (!answer)
        return bytes ? STATUS_INSUFFICIENT_RESOURCES : irp->IoStatus.Status;
    irp->IoStatus.Information = (ULONG_PTR)memcpy(answer, bytes, size);
    return STATUS_SUCCESS;
}

static NTSTATUS answer_with_text(const struct wdf_device *device, PIRP irp, unsigned which)
{
    return answer_with(irp, device->settings.texts[which].Buffer,
                       device->settings.texts[which].Length);
}

static NTSTATUS answer_as_child(struct wdf_device *device, PIRP irp)
{
    const IO_STACK_LOCATION *location = IoGetCurrentIrpStackLocation(irp);
    const __auto_type asked = &location->Parameters;
    const struct wdf_device *bus = device->settings.bus;

    switch (location->MinorFunction) {
    case IRP_MN_QUERY_ID:
        return asked->QueryId.IdType <= BusQueryContainerID
                   ? answer_with_text(device, irp, asked->QueryId.IdType)
                   : irp->IoStatus.Status;
    case IRP_MN_QUERY_DEVICE_TEXT:
        return answer_with_text(device, irp,
                                asked->QueryDeviceText.DeviceTextType == DeviceTextDescription
                                    ? WDF_TEXT_DESCRIPTION
                                    : WDF_TEXT_LOCATION);
    case IRP_MN_QUERY_BUS_INFORMATION:
        return answer_with(irp, bus->has_bus_information ? &bus->bus_information : NULL,
                           sizeof bus->bus_information);
    case IRP_MN_QUERY_RESOURCES:
        return wdf_resources_answer(device, irp);
    case IRP_MN_QUERY_RESOURCE_REQUIREMENTS:
        return wdf_requirements_answer(device, irp);
    case IRP_MN_SET_LOCK:
        return ASK_DRIVER(&device->object, device->settings.child, EvtDeviceSetLock,
                          HANDLE_OF(device), asked->SetLock.Lock);
    case IRP_MN_EJECT:
        RETURN_IF_FAILED(
            ASK_DRIVER(&device->object, device->settings.child, EvtDeviceEject, HANDLE_OF(device)));
        WdfPdoMarkMissing(HANDLE_OF(device));
        return STATUS_SUCCESS;
    default:
        return irp->IoStatus.Status;
    }
}

NTSTATUS wdf_query_dispatch(struct wdf_device *device, PIRP irp)
{
    switch (IoGetCurrentIrpStackLocation(irp)->MinorFunction) {
    case IRP_MN_QUERY_CAPABILITIES:
        return wdf_complete_irp(irp, answer_capabilities(device, irp));
    case IRP_MN_QUERY_PNP_DEVICE_STATE:
        return wdf_complete_irp(irp, answer_state(device, irp));
    case IRP_MN_DEVICE_USAGE_NOTIFICATION:
        return wdf_complete_irp(irp, note_usage(device, irp));
    case IRP_MN_QUERY_INTERFACE:
        return wdf_answer_query_interface(device, irp);
    case IRP_MN_QUERY_DEVICE_RELATIONS:
        return wdf_relations_answer(device, irp);
    case IRP_MN_FILTER_RESOURCE_REQUIREMENTS:
        return wdf_requirements_filter(device, irp);
    default:
        return device->settings.role == WDF_PDO
                   ? wdf_complete_irp(irp, answer_as_child(device, irp))
                   : wdf_pass_down(device, irp);
    }
}
