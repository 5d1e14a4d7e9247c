/* Power IRPs, and what the owner of a device's power policy asks for. */
#include "base/threads.h"
#include "wdf/io/queue.h"
#include "wdf/pnp/pnp.h"

struct power_answer {
    KEVENT has_come;
    NTSTATUS status;
};

static VOID take_answer(PDEVICE_OBJECT object, UCHAR minor, POWER_STATE state, PVOID context,
                        PIO_STATUS_BLOCK result)
{
    struct power_answer *answer = context;

    (void)object, (void)minor, (void)state;
    answer->status = result->Status;
    KeSetEvent(&answer->has_come, IO_NO_INCREMENT, FALSE);
}

/* The IRP goes through the whole stack, and comes to wdf_power_dispatch on another thread. */
static NTSTATUS ask_for_state(struct wdf_device *device, DEVICE_POWER_STATE state)
{
    struct power_answer answer = {.status = STATUS_INSUFFICIENT_RESOURCES};

    KeInitializeEvent(&answer.has_come, NotificationEvent, FALSE);
    device->power.expects_irp = true;
    if (NT_SUCCESS(PoRequestPowerIrp(device->wdm, IRP_MN_SET_POWER,
                                     (POWER_STATE){.DeviceState = state}, take_answer, &answer,
                                     NULL)))
        KeWaitForSingleObject(&answer.has_come, Executive, KernelMode, FALSE, NULL);
    device->power.expects_irp = false;
    return answer.status;
}

NTSTATUS wdf_policy_wake(struct wdf_device *device)
{
    if (is_in_d0(device) || device->pnp_state != WdfDevStatePnpStarted)
        return STATUS_SUCCESS;
    return ask_for_state(device, PowerDeviceD0);
}

/* PowerDeviceMaximum stands for the deepest state from which the device can wake. */
static void lower_power(struct wdf_device *device, DEVICE_POWER_STATE state, enum wdf_arming arming)
{
    if (state == PowerDeviceMaximum)
        state = wdf_query_capabilities(device).DeviceWake;
    device->power.wanted_arming = arming;
    ask_for_state(device, state > PowerDeviceD0 && state < PowerDeviceD3 ? state : PowerDeviceD3);
}

static bool is_wanted(const struct wdf_power *power)
{
    LOCKED(&framework_lock);
    return power->users || power->was_signalled || power->idle.Enabled == WdfFalse;
}

/* From here on a new request waits in its queue, and so cannot hold up the way down. */
static bool begin_idling(struct wdf_device *device)
{
    LOCKED(&framework_lock);
    if (is_wanted(&device->power) || monotonic_nanoseconds() < device->power.idle_at)
        return false;
    device->power.is_idle = true;
    wdf_queues_set_paused(device, true);
    return true;
}

void wdf_policy_reconsider(void *object)
{
    struct wdf_device *device = object;
    struct wdf_power *power = &device->power;

    IN_TRANSITION(device);
    if (device->pnp_state != WdfDevStatePnpStarted || power->is_asleep || !wdf_owns_policy(device))
        return;
    if (is_in_d0(device) && begin_idling(device))
        lower_power(device, power->idle.DxState,
                    power->idle.IdleCaps == IdleCanWakeFromS0 ? WDF_ARMED_FROM_S0 : WDF_UNARMED);
    if (is_in_d0(device) && power->is_idle)
        wdf_queues_resume(device); /* the IRP did not come */
    if (is_wanted(power))
        wdf_policy_wake(device);
}

static DEVICE_POWER_STATE state_for_sleep(struct wdf_device *device, SYSTEM_POWER_STATE system)
{
    DEVICE_POWER_STATE ideal = device->power.capabilities.IdealDxStateForSx;

    if (ideal == PowerDeviceMaximum)
        return PowerDeviceD3;
    return max(ideal, wdf_query_capabilities(device).DeviceState[system]);
}

static void go_to_sleep(struct wdf_device *device, SYSTEM_POWER_STATE system)
{
    struct wdf_power *power = &device->power;
    bool arms =
        power->wake.Size && power->wake.Enabled != WdfFalse && system != PowerSystemShutdown;

    /* An idle device comes back first only if it must be armed in another way. */
    if (arms || power->arming)
        wdf_policy_wake(device);
    power->is_asleep = true;
    if (is_in_d0(device))
        lower_power(device, arms ? power->wake.DxState : state_for_sleep(device, system),
                    arms ? WDF_ARMED_FROM_SX : WDF_UNARMED);
}

static void wake_with_system(struct wdf_device *device)
{
    struct wdf_power *power = &device->power;

    power->is_asleep = false;
    if (!power->is_idle || is_wanted(power) || power->idle.PowerUpIdleDeviceOnSystemWake == WdfTrue)
        wdf_policy_wake(device);
    power->action = PowerActionNone;
}

static NTSTATUS set_system_state(struct wdf_device *device, PIRP irp)
{
    const __auto_type wanted = IoGetCurrentIrpStackLocation(irp)->Parameters.Power;
    bool is_waking = wanted.State.SystemState == PowerSystemWorking;
    NTSTATUS status = wdf_call_down(device, irp);

    if (!is_waking)
        device->power.action = wanted.ShutdownType;
    if (wdf_owns_policy(device)) {
        IN_TRANSITION(device);
        if (is_waking)
            wake_with_system(device);
        else
            go_to_sleep(device, wanted.State.SystemState);
    }
    return wdf_complete_irp(irp, status);
}

static NTSTATUS change_device_state(struct wdf_device *device, PIRP irp, DEVICE_POWER_STATE state)
{
    bool is_final = device->power.action >= PowerActionShutdown && device->power.is_asleep;
    bool runs = device->pnp_state == WdfDevStatePnpStarted;

    if (state != PowerDeviceD0 &&
        !NT_SUCCESS(wdf_power_down(device, is_final ? WdfPowerDeviceD3Final
                                                    : (WDF_POWER_DEVICE_STATE)state)))
        wdf_pnp_fail_device(device);

    NTSTATUS status = wdf_call_down(device, irp);
    if (state == PowerDeviceD0 && runs && !is_in_d0(device) && !NT_SUCCESS(wdf_power_up(device)))
        wdf_pnp_fail_device(device);
    return status;
}

/* The thread that has asked for the IRP is in the transition already, and waits. */
static NTSTATUS set_device_state(struct wdf_device *device, PIRP irp)
{
    DEVICE_POWER_STATE state =
        IoGetCurrentIrpStackLocation(irp)->Parameters.Power.State.DeviceState;

    if (atomic_exchange(&device->power.expects_irp, false))
        return change_device_state(device, irp, state);
    if (wdf_owns_policy(device)) {
        report_about(RULE_WDF_POWER_OWNERS, &device->object.row,
                     "the owner of this device's power policy got an IRP for D%d from elsewhere",
                     state - PowerDeviceD0);
        return wdf_call_down(device, irp);
    }

    IN_TRANSITION(device);
    return change_device_state(device, irp, state);
}

NTSTATUS wdf_power_dispatch(struct wdf_device *device, PIRP irp)
{
    const IO_STACK_LOCATION *location = IoGetCurrentIrpStackLocation(irp);

    if (location->MinorFunction == IRP_MN_QUERY_POWER ||
        location->MinorFunction == IRP_MN_SET_POWER)
        irp->IoStatus.Status = STATUS_SUCCESS;
    if (location->MinorFunction != IRP_MN_SET_POWER)
        return wdf_pass_down(device, irp);
    return location->Parameters.Power.Type == SystemPowerState
               ? set_system_state(device, irp)
               : wdf_complete_irp(irp, set_device_state(device, irp));
}
