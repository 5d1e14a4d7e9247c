/* Pausing, restarting and resetting an adapter. */
#include "ndis/miniport/life.h"
#include "ndis/miniport/request.h"
#include "ndis/miniport/send.h"
#include "ndis/queues/receive.h"
#include "ndis/services/status.h"

/* `where` is the line that declared the pause complete. */
static void check_paused(struct ndis_adapter *adapter, const struct stack *where)
{
    LOCKED(&memory_lock);
    adapter->state = ADAPTER_PAUSED;
    sends_check_none(adapter, where);
    received_check_none(adapter, where);
}

static NDIS_STATUS call_pause(struct ndis_adapter *adapter, ULONG reason)
{
    NDIS_MINIPORT_PAUSE_PARAMETERS parameters = {{NDIS_OBJECT_TYPE_DEFAULT, 1, sizeof parameters},
                                                 .PauseReason = reason};
    MINIPORT_ROUTINE(adapter, "MiniportPause", handlers_of(adapter)->PauseHandler);

    return handlers_of(adapter)->PauseHandler(context_of(adapter), &parameters);
}

NDIS_STATUS adapter_pause(struct ndis_adapter *adapter, ULONG reason)
{
    const void *handler = handlers_of(adapter)->PauseHandler;

    if (adapter->state != ADAPTER_RUNNING)
        return NDIS_STATUS_INVALID_STATE;
    if (adapter->upper)
        adapter->upper->events->pause(adapter->upper, reason);
    adapter->state = ADAPTER_PAUSING;
    operation_begin(&adapter->pause, "MiniportPause", handler);
    received_return_later(adapter);

    NDIS_STATUS status = call_pause(adapter, reason);
    if (status != NDIS_STATUS_PENDING && adapter->state == ADAPTER_PAUSING)
        check_paused(adapter, stack_of_routine(handler));
    if (status != NDIS_STATUS_PENDING && status != NDIS_STATUS_SUCCESS)
        report_handler(RULE_NDIS_BAD_COMPLETION, handler,
                       "MiniportPause returned 0x%08X, but cannot fail", status);
    received_return_now(adapter);
    status = operation_end(&adapter->pause, status);
    adapter->state = ADAPTER_PAUSED;
    return status == NDIS_STATUS_PENDING ? NDIS_STATUS_FAILURE : status;
}

VOID NdisMPauseComplete(NDIS_HANDLE MiniportAdapterHandle)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndis_adapter *adapter = ndis_adapter_require(MiniportAdapterHandle);

    if (!adapter)
        return;
    if (adapter->state == ADAPTER_PAUSING)
        check_paused(adapter, stack_here());
    operation_finish(&adapter->pause, NDIS_STATUS_SUCCESS);
}

static NDIS_STATUS call_restart(struct ndis_adapter *adapter,
                                PNDIS_MINIPORT_RESTART_PARAMETERS parameters)
{
    MINIPORT_ROUTINE(adapter, "MiniportRestart", handlers_of(adapter)->RestartHandler);
    return handlers_of(adapter)->RestartHandler(context_of(adapter), parameters);
}

NDIS_STATUS adapter_restart(struct ndis_adapter *adapter)
{
    NDIS_MINIPORT_RESTART_PARAMETERS parameters = {
        {NDIS_OBJECT_TYPE_DEFAULT, 1, sizeof parameters}};

    if (adapter->state != ADAPTER_PAUSED)
        return NDIS_STATUS_INVALID_STATE;
    adapter->state = ADAPTER_RESTARTING;
    operation_begin(&adapter->restart, "MiniportRestart", handlers_of(adapter)->RestartHandler);

    NDIS_STATUS status = operation_end(&adapter->restart, call_restart(adapter, &parameters));
    adapter->state = status == NDIS_STATUS_SUCCESS ? ADAPTER_RUNNING : ADAPTER_PAUSED;
    if (adapter->upper && status == NDIS_STATUS_SUCCESS)
        adapter->upper->events->restart(adapter->upper);
    return status == NDIS_STATUS_PENDING ? NDIS_STATUS_FAILURE : status;
}

VOID NdisMRestartComplete(NDIS_HANDLE MiniportAdapterHandle, NDIS_STATUS Status)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndis_adapter *adapter = ndis_adapter_require(MiniportAdapterHandle);

    if (adapter)
        operation_finish(&adapter->restart, Status);
}

static NDIS_STATUS call_reset(struct ndis_adapter *adapter, BOOLEAN *addressing_reset)
{
    MINIPORT_ROUTINE(adapter, "MiniportResetEx", handlers_of(adapter)->ResetHandlerEx);
    return handlers_of(adapter)->ResetHandlerEx(context_of(adapter), addressing_reset);
}

NDIS_STATUS adapter_reset(struct ndis_adapter *adapter)
{
    BOOLEAN addressing_reset = FALSE;

    if (!adapter_is_up(adapter))
        return NDIS_STATUS_INVALID_STATE;
    if (!handlers_of(adapter)->ResetHandlerEx)
        return NDIS_STATUS_NOT_SUPPORTED;
    status_record(adapter, NDIS_STATUS_RESET_START, NULL, 0);
    adapter->addressing_reset = false;
    operation_begin(&adapter->reset, "MiniportResetEx", handlers_of(adapter)->ResetHandlerEx);

    NDIS_STATUS status = operation_end(&adapter->reset, call_reset(adapter, &addressing_reset));
    if (status == NDIS_STATUS_SUCCESS && (addressing_reset || adapter->addressing_reset))
        request_packet_filter(adapter, adapter->packet_filter);
    status_record(adapter, NDIS_STATUS_RESET_END, &status, sizeof status);
    return status == NDIS_STATUS_PENDING ? NDIS_STATUS_FAILURE : status;
}

VOID NdisMResetComplete(NDIS_HANDLE MiniportAdapterHandle, NDIS_STATUS Status,
                        BOOLEAN AddressingReset)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndis_adapter *adapter = ndis_adapter_require(MiniportAdapterHandle);

    if (!adapter)
        return;
    adapter->addressing_reset = AddressingReset;
    operation_finish(&adapter->reset, Status);
}

static void reset_on_worker(struct ke_work *work)
{
    struct ndis_adapter *adapter = CONTAINING_RECORD(work, struct ndis_adapter, reset_later);

    IN_TURN(&adapter->changing);
    adapter_reset(adapter);
}

VOID NdisMResetMiniport(NDIS_HANDLE MiniportAdapterHandle)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_adapter *adapter = ndis_adapter_require_active(MiniportAdapterHandle);

    if (!adapter || !adapter->driver)
        return;
    if (!adapter->reset_later.run)
        adapter->reset_later.run = reset_on_worker;
    work_queue(&adapter->reset_later);
}

bool adapter_is_hung(struct ndis_adapter *adapter)
{
    MINIPORT_CHECK_FOR_HANG *handler = handlers_of(adapter)->CheckForHangHandlerEx;

    if (!handler || !adapter_is_up(adapter))
        return false;

    MINIPORT_ROUTINE(adapter, "MiniportCheckForHangEx", handler);
    return handler(context_of(adapter));
}
