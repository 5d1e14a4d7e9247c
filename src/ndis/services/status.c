#include "ndis/services/status.h"

#include <stdlib.h>
#include <utlist.h>

#include "ke/object/process.h"
#include "ndis/header.h"

void status_record(struct ndis_adapter *adapter, NDIS_STATUS code, const void *buffer, ULONG size)
{
    struct ndis_status *status = malloc(sizeof *status + size);

    if (!status)
        stop_exhausted("a status indication");
    status->code = code;
    status->size = size;
    if (size)
        memcpy(status->bytes, buffer, size);

    LOCKED(&memory_lock);
    DL_APPEND(adapter->statuses, status);
}

bool status_take(struct ndis_adapter *adapter, NDIS_STATUS code, void *buffer, size_t size)
{
    struct ndis_status *status;

    LOCKED(&memory_lock);
    DL_SEARCH_SCALAR(adapter->statuses, status, code, code);
    if (!status)
        return false;
    if (size)
        memcpy(buffer, status->bytes, min(size, status->size));
    DL_DELETE(adapter->statuses, status);
    free(status);
    return true;
}

static bool note_queue_state(struct ndis_adapter *adapter, const NDIS_STATUS_INDICATION *indication)
{
    const NDIS_RECEIVE_QUEUE_STATE *state = indication->StatusBuffer;

    if (indication->StatusBufferSize < sizeof *state) {
        report(RULE_NDIS_BAD_PARAMETERS,
               "NDIS_STATUS_RECEIVE_QUEUE_STATE has a StatusBufferSize of %u, but needs %zu",
               indication->StatusBufferSize, sizeof *state);
        return false;
    }

    /* The queue may be gone: a miniport is free to tidy up what a failed request has left. */
    struct ndis_memory_owner *owner = owner_find(adapter, (struct ndis_owner_id){state->QueueId});
    if (owner)
        owner->has_stopped_dma = state->QueueState == NdisReceiveQueueOperationalStateDmaStopped;
    return true;
}

/* NDIS itself follows the link and the offloads. */
static void note_change(struct ndis_adapter_attributes *attributes,
                        const NDIS_STATUS_INDICATION *indication)
{
    const NDIS_LINK_STATE *link = indication->StatusBuffer;

    if (indication->StatusCode == NDIS_STATUS_LINK_STATE &&
        indication->StatusBufferSize >= sizeof *link)
        attributes->general.MediaConnectState = link->MediaConnectState;
    if (indication->StatusCode == NDIS_STATUS_TASK_OFFLOAD_CURRENT_CONFIG &&
        indication->StatusBufferSize)
        memcpy(&attributes->offload, indication->StatusBuffer,
               min(indication->StatusBufferSize, sizeof attributes->offload));
}

static bool take_status(struct ndis_adapter *adapter, const NDIS_STATUS_INDICATION *indication)
{
    static const struct ndis_versioned_type type = {
        "NDIS_STATUS_INDICATION",
        NDIS_OBJECT_TYPE_STATUS_INDICATION,
        {0, NDIS_SIZEOF_STATUS_INDICATION_REVISION_1},
    };

    LOCKED(&memory_lock);
    if (!header_require(indication, &type) ||
        (indication->StatusBufferSize &&
         !require_pointer(indication->StatusBuffer, indication->StatusBufferSize, "StatusBuffer")))
        return false;
    if (indication->StatusCode == NDIS_STATUS_RECEIVE_QUEUE_STATE &&
        !note_queue_state(adapter, indication))
        return false;
    note_change(&adapter->attributes, indication);
    status_record(adapter, indication->StatusCode, indication->StatusBuffer,
                  indication->StatusBufferSize);
    return true;
}

VOID NdisMIndicateStatusEx(NDIS_HANDLE MiniportAdapterHandle,
                           PNDIS_STATUS_INDICATION StatusIndication)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct ndis_adapter *adapter = ndis_adapter_require_active(MiniportAdapterHandle);
    struct ndis_binding *upper =
        adapter && take_status(adapter, StatusIndication) ? adapter_hold_upper(adapter) : NULL;

    if (!upper)
        return;
    upper->events->status(upper, StatusIndication);
    count_down(&adapter->upper_calls);
}
