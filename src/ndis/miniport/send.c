#include "ndis/miniport/send.h"

#include <stdlib.h>
#include <utlist.h>

#include "ndis/buffers/buffer.h"

enum {
    MAC_HEADER_SIZE = 14,
    BACKFILL = 34
};

/* It is known by its list. As a protocol's may, the header lies apart, behind unused space. */
struct send {
    struct ledger_row row;
    struct ndis_adapter *adapter;
    struct ndis_buffer_list *list;
    struct ndis_data_piece header, payload;
    bool is_awaited;
    struct send *prev, *next;
};

static const struct ledger_kind send_kind = {
    .name = "sent NET_BUFFER_LIST",
    .opened = "sent",
    .closed = "completed",
    .unknown_rule = RULE_NDIS_BAD_COMPLETION,
    .stale_rule = RULE_NDIS_BAD_COMPLETION,
};

static void free_frame(struct send *send)
{
    if (send->list)
        buffer_list_end(send->list);
    piece_free(&send->header);
    piece_free(&send->payload);
}

static bool build_frame(struct send *send, const char *bytes, ULONG length)
{
    ULONG head = min(length, MAC_HEADER_SIZE);
    ULONG offset = BACKFILL + min(send->adapter->attributes.general.DataBackFillSize, MAXUSHORT);

    send->list = buffer_list_create(NULL, true);
    if (!send->list || !piece_allocate(&send->header, offset + head) ||
        (length > head && !piece_allocate(&send->payload, length - head)))
        return false;
    send->header.mdl->Next = send->payload.mdl;
    list_of(send->list)->SourceHandle = send->adapter->binding;

    PNET_BUFFER buffer = buffer_of(send->list->own_buffer);
    buffer->MdlChain = send->header.mdl;
    buffer->DataOffset = offset;
    buffer->DataLength = length;
    return seek_data(buffer) && range_write(data_of(buffer), bytes);
}

static PNET_BUFFER_LIST open_send(struct ndis_adapter *adapter, const void *bytes, ULONG length)
{
    LOCKED(&memory_lock);
    struct send *send = ledger_new(&send_kind, sizeof *send);

    if (!send)
        return NULL;
    send->adapter = adapter;
    if (!build_frame(send, bytes, length) || !ledger_open(&send->row, list_of(send->list), 0)) {
        free_frame(send);
        free(send);
        return NULL;
    }
    send->is_awaited = true;
    DL_APPEND(adapter->sends, send);
    adapter->sends_pending++;
    return list_of(send->list);
}

NDIS_STATUS send_frame(struct ndis_adapter *adapter, const void *bytes, ULONG length)
{
    if (adapter->state != ADAPTER_RUNNING)
        return NDIS_STATUS_PAUSED;

    PNET_BUFFER_LIST list = open_send(adapter, bytes, length);
    if (!list)
        return NDIS_STATUS_RESOURCES;

    MINIPORT_SEND_NET_BUFFER_LISTS *handler = handlers_of(adapter)->SendNetBufferListsHandler;
    bool is_raised = machine_settings->completion == COMPLETION_LATE;
    SCOPED(KIRQL, restore_irql) = irql_raise(is_raised ? DISPATCH_LEVEL : current_thread.irql);
    MINIPORT_ROUTINE(adapter, "MiniportSendNetBufferLists", handler);
    handler(context_of(adapter), list, NDIS_DEFAULT_PORT_NUMBER,
            is_raised ? NDIS_SEND_FLAGS_DISPATCH_LEVEL : 0);
    return NDIS_STATUS_SUCCESS;
}

static void stop_awaiting(struct send *send)
{
    if (!send->is_awaited)
        return;
    send->is_awaited = false;
    DL_DELETE(send->adapter->sends, send);
    count_down(&send->adapter->sends_pending);
}

/* Returns the next list of the chain. */
static PNET_BUFFER_LIST complete(const struct ndis_adapter *adapter, PNET_BUFFER_LIST list)
{
    struct send *send = ledger_require(&send_kind, list);

    if (!send)
        return NULL;
    if (send->adapter != adapter)
        report_about(RULE_NDIS_BAD_COMPLETION, &send->row,
                     "%s got a list that was sent to another adapter", current_routine());
    else if (list->Status == NDIS_STATUS_PENDING)
        report_about(RULE_NDIS_BAD_COMPLETION, &send->row,
                     "%s got a list whose Status is NDIS_STATUS_PENDING", current_routine());
    if (send->adapter->send_status == NDIS_STATUS_SUCCESS)
        send->adapter->send_status = list->Status;

    PNET_BUFFER_LIST next = list->Next;
    free_frame(send);
    stop_awaiting(send);
    ledger_close(&send->row);
    return next;
}

VOID NdisMSendNetBufferListsComplete(NDIS_HANDLE MiniportAdapterHandle,
                                     PNET_BUFFER_LIST NetBufferList, ULONG SendCompleteFlags)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    const struct ndis_adapter *adapter = ndis_adapter_require(MiniportAdapterHandle);
    PNET_BUFFER_LIST list = NetBufferList;

    if (SendCompleteFlags & NDIS_SEND_COMPLETE_FLAGS_DISPATCH_LEVEL)
        require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_TOO_LOW);
    while (adapter && (list = complete(adapter, list)))
        continue;
}

/* The miniport may still complete them, but nothing waits for that any more. */
static void give_up(struct ndis_adapter *adapter, enum rule rule, const struct stack *where,
                    const char *what)
{
    struct finding finding;

    if (!adapter->sends)
        return;
    finding_begin(&finding, rule, "%s with %u of the sends not completed", what,
                  (unsigned)adapter->sends_pending);
    finding.stack = where;
    ledger_add_notes(&finding, &adapter->sends->row);
    finding_submit(&finding);
    while (adapter->sends)
        stop_awaiting(adapter->sends);
    adapter->send_status = NDIS_STATUS_FAILURE;
}

NDIS_STATUS sends_await(struct ndis_adapter *adapter)
{
    bool have_ended = await_zero(&adapter->sends_pending, "a miniport to complete its sends");

    LOCKED(&memory_lock);
    if (!have_ended)
        give_up(adapter, RULE_NDIS_NEVER_COMPLETED,
                stack_of_routine(handlers_of(adapter)->SendNetBufferListsHandler),
                "the time ran out");

    NDIS_STATUS status = adapter->send_status;
    adapter->send_status = NDIS_STATUS_SUCCESS;
    return status;
}

void sends_check_none(struct ndis_adapter *adapter, const struct stack *where)
{
    give_up(adapter, RULE_NDIS_FRAMES_OUTSTANDING, where, "the pause ended");
}
