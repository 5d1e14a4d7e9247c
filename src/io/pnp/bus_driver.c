/* The bus driver, which ends the plug-and-play and power IRPs that come down a stack. */
#include "io/interrupt/interrupt.h"
#include "io/interrupt/messages.h"
#include "io/pnp/pnp.h"
#include "ke/deferred.h"
#include "machine/gate.h"
#include "verify/fault.h"

struct late_completion {
    struct ke_deferred work;
    PIRP irp;
};

static NTSTATUS complete(PIRP irp, NTSTATUS status)
{
    irp->IoStatus.Status = status;
    IoCompleteRequest(irp, IO_NO_INCREMENT);
    return status;
}

static void complete_late(struct ke_deferred *work)
{
    PIRP irp = ((struct late_completion *)work)->irp;

    free(work);
    IoCompleteRequest(irp, IO_NO_INCREMENT);
}

static NTSTATUS complete_or_pend(PIRP irp, NTSTATUS status)
{
    struct late_completion *late =
        machine_settings->completion == COMPLETION_LATE ? malloc(sizeof *late) : NULL;

    if (!late)
        return complete(irp, status);
    *late = (struct late_completion){{.run = complete_late}, irp};
    irp->IoStatus.Status = status;
    IoMarkIrpPending(irp);
    deferred_queue(&late->work);
    return STATUS_PENDING;
}

static NTSTATUS give_capabilities(const struct pnp_node *node, PDEVICE_CAPABILITIES Capabilities)
{
    if (!REQUIRE_POINTER(Capabilities) || Capabilities->Version != 1)
        return STATUS_UNSUCCESSFUL;
    Capabilities->Address = pci_address(node->device);
    for (int state = PowerSystemWorking; state < PowerSystemMaximum; state++)
        Capabilities->DeviceState[state] =
            state == PowerSystemWorking ? PowerDeviceD0 : PowerDeviceD3;
    return STATUS_SUCCESS;
}

static NTSTATUS move_config(const struct pnp_node *node, PIRP irp)
{
    const IO_STACK_LOCATION *request = IoGetCurrentIrpStackLocation(irp);

    irp->IoStatus.Information = bus_move_config(
        node->device, request->MinorFunction == IRP_MN_WRITE_CONFIG,
        request->Parameters.ReadWriteConfig.WhichSpace, request->Parameters.ReadWriteConfig.Buffer,
        request->Parameters.ReadWriteConfig.Offset, request->Parameters.ReadWriteConfig.Length);
    return irp->IoStatus.Information ? STATUS_SUCCESS : STATUS_INVALID_PARAMETER;
}

static NTSTATUS change_state(struct pnp_node *node, UCHAR minor)
{
    if (minor == IRP_MN_START_DEVICE && fault_injected())
        return STATUS_INSUFFICIENT_RESOURCES;
    if (minor == IRP_MN_START_DEVICE)
        messages_reset(node->device);
    if (minor == IRP_MN_START_DEVICE || minor == IRP_MN_STOP_DEVICE ||
        minor == IRP_MN_REMOVE_DEVICE)
        gate_enable(node->device, minor == IRP_MN_START_DEVICE);
    return STATUS_SUCCESS;
}

NTSTATUS bus_dispatch_pnp(PDEVICE_OBJECT pdo, PIRP irp)
{
    const IO_STACK_LOCATION *request = IoGetCurrentIrpStackLocation(irp);
    struct pnp_node *node = node_require(pdo);

    switch (request->MinorFunction) {
    case IRP_MN_START_DEVICE:
        return complete_or_pend(irp, change_state(node, IRP_MN_START_DEVICE));
    case IRP_MN_QUERY_STOP_DEVICE:
    case IRP_MN_CANCEL_STOP_DEVICE:
    case IRP_MN_STOP_DEVICE:
    case IRP_MN_QUERY_REMOVE_DEVICE:
    case IRP_MN_CANCEL_REMOVE_DEVICE:
    case IRP_MN_SURPRISE_REMOVAL:
    case IRP_MN_REMOVE_DEVICE:
        return complete(irp, change_state(node, request->MinorFunction));
    case IRP_MN_QUERY_CAPABILITIES:
        return complete(
            irp, give_capabilities(node, request->Parameters.DeviceCapabilities.Capabilities));
    case IRP_MN_QUERY_INTERFACE:
        return complete(irp, bus_query_interface(node, irp));
    case IRP_MN_READ_CONFIG:
    case IRP_MN_WRITE_CONFIG:
        return complete(irp, move_config(node, irp));
    default:
        return complete(irp, irp->IoStatus.Status);
    }
}

NTSTATUS bus_dispatch_power(PDEVICE_OBJECT pdo, PIRP irp)
{
    const IO_STACK_LOCATION *request = IoGetCurrentIrpStackLocation(irp);
    struct machine_device *device = device_of(pdo);
    UCHAR minor = request->MinorFunction;

    if (minor == IRP_MN_SET_POWER && request->Parameters.Power.Type == DevicePowerState) {
        gate_set_power(device, request->Parameters.Power.State.DeviceState);
        interrupts_resume(device);
    }
    if (minor == IRP_MN_SET_POWER || minor == IRP_MN_QUERY_POWER)
        return complete_or_pend(irp, STATUS_SUCCESS);
    return complete(irp, minor == IRP_MN_WAIT_WAKE ? STATUS_NOT_SUPPORTED : irp->IoStatus.Status);
}
