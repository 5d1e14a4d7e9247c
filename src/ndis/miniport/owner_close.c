/* Ending queues and VPorts as a protocol does: by OID requests, their filters first. */
#include <utlist.h>

#include "ndis/miniport/owner_requests.h"
#include "ndis/miniport/request.h"
#include "ndis/queues/shared_memory.h"

/* The owner's filter with the lowest id above `*id`. */
static bool next_filter(const struct ndis_adapter *adapter, struct ndis_owner_id owner,
                        NDIS_RECEIVE_FILTER_ID *id)
{
    NDIS_RECEIVE_FILTER_ID after = *id;
    const struct ndis_receive_filter *filter;

    LOCKED(&memory_lock);
    LL_FOREACH(adapter->filters, filter)
    {
        if (is_same_owner(filter->owner, owner) && filter->id > after &&
            (*id == after || filter->id < *id))
            *id = filter->id;
    }
    return *id != after;
}

static void clear_filters(struct ndis_adapter *adapter, struct ndis_owner_id owner)
{
    NDIS_RECEIVE_FILTER_CLEAR_PARAMETERS clear = {{NDIS_OBJECT_TYPE_DEFAULT, 1, sizeof clear},
                                                  .QueueId = owner.queue};

    while (next_filter(adapter, owner, &clear.FilterId))
        request_set(adapter, OID_RECEIVE_FILTER_CLEAR_FILTER, &clear, sizeof clear);
}

void filters_clear_before(struct ndis_adapter *adapter, const NDIS_OID_REQUEST *request)
{
    struct ndis_owner_id id;

    if (request_closes(request, &id) && !is_default_owner(id))
        clear_filters(adapter, id);
}

NDIS_STATUS owner_close(struct ndis_adapter *adapter, struct ndis_owner_id id)
{
    NDIS_RECEIVE_QUEUE_FREE_PARAMETERS queue = {{NDIS_OBJECT_TYPE_DEFAULT, 1, sizeof queue},
                                                .QueueId = id.queue};
    NDIS_NIC_SWITCH_DELETE_VPORT_PARAMETERS vport = {{NDIS_OBJECT_TYPE_DEFAULT, 1, sizeof vport},
                                                     .VPortId = id.vport};

    return id.vport ? request_set(adapter, OID_NIC_SWITCH_DELETE_VPORT, &vport, sizeof vport)
                    : request_set(adapter, OID_RECEIVE_FILTER_FREE_QUEUE, &queue, sizeof queue);
}

void owners_close(struct ndis_adapter *adapter)
{
    for (struct ndis_memory_owner *owner; (owner = adapter->default_queue.next);) {
        if (owner_close(adapter, owner->id) == NDIS_STATUS_SUCCESS)
            continue;

        /* The miniport has refused, and may still free the memory when it halts. */
        LOCKED(&memory_lock);
        blocks_transfer(owner, &adapter->default_queue);
        owner_end(adapter, owner);
    }
    clear_filters(adapter, adapter->default_queue.id);

    LOCKED(&memory_lock);
    owners_forget(adapter);
}
