/* Finding, checking and ending queues and VPorts. */
#include <stdio.h>
#include <stdlib.h>
#include <utlist.h>

#include "ndis/receive.h"
#include "ndis/request.h"
#include "ndis/shared_memory.h"

struct owner_text owner_text(struct owner_id id)
{
    struct owner_text name = {"the default queue"};

    if (id.vport)
        snprintf(name.text, sizeof name.text, "VPort %u", id.vport);
    else if (id.queue)
        snprintf(name.text, sizeof name.text, "receive queue %u", id.queue);
    return name;
}

struct memory_owner *owner_find(struct ndis_adapter *adapter, struct owner_id id)
{
    struct memory_owner *owner = &adapter->default_queue;

    while (owner && !is_same_owner(owner->id, id))
        owner = owner->next;
    return owner;
}

struct memory_owner *owner_require(struct ndis_adapter *adapter, struct owner_id id)
{
    struct memory_owner *owner = owner_find(adapter, id);

    if (id.queue && id.vport)
        report(RULE_NDIS_WRONG_OWNER, "VPort %u goes with the default queue, but QueueId is %u",
               id.vport, id.queue);
    else if (!owner)
        report(RULE_NDIS_WRONG_OWNER, "the adapter has no %s", owner_text(id).text);
    else if (owner->is_on_vf)
        report(RULE_NDIS_WRONG_OWNER, "VPort %u is attached to a virtual function", id.vport);
    else if (owner->is_inactive)
        report(RULE_NDIS_WRONG_OWNER, "VPort %u has not been activated", id.vport);
    else
        return owner;
    return NULL;
}

void owner_require_stopped(struct memory_owner *owner, const struct stack *where, const char *what)
{
    if (!owner->id.queue || !owner->is_closing || owner->has_stopped_dma)
        return;
    report_at(RULE_NDIS_QUEUE_NOT_STOPPED, where,
              "%s before the indication that DMA has stopped on receive queue %u", what,
              owner->id.queue);
    owner->has_stopped_dma = true;
}

void owner_check_closed(struct ndis_adapter *adapter, struct memory_owner *owner,
                        const struct stack *where)
{
    owner_require_stopped(owner, where, "the queue was freed");
    received_check_owner(adapter, owner, where);
    blocks_report_outliving(owner, where);
}

void owner_end(struct ndis_adapter *adapter, struct memory_owner *owner)
{
    blocks_report_outliving(owner, stack_here());
    LL_DELETE(adapter->default_queue.next, owner);
    free(owner);
}

void owners_forget(struct ndis_adapter *adapter)
{
    for (struct memory_owner *owner; (owner = adapter->default_queue.next); free(owner))
        adapter->default_queue.next = owner->next;
    for (struct receive_filter *filter; (filter = adapter->filters); free(filter))
        adapter->filters = filter->next;
}

/* The owner's filter with the lowest id above `*id`. */
static bool next_filter(const struct ndis_adapter *adapter, struct owner_id owner,
                        NDIS_RECEIVE_FILTER_ID *id)
{
    NDIS_RECEIVE_FILTER_ID after = *id;
    const struct receive_filter *filter;

    LOCKED(&memory_lock);
    LL_FOREACH(adapter->filters, filter)
    {
        if (is_same_owner(filter->owner, owner) && filter->id > after &&
            (*id == after || filter->id < *id))
            *id = filter->id;
    }
    return *id != after;
}

static void clear_filters(struct ndis_adapter *adapter, struct owner_id owner)
{
    NDIS_RECEIVE_FILTER_CLEAR_PARAMETERS clear = {{NDIS_OBJECT_TYPE_DEFAULT, 1, sizeof clear},
                                                  .QueueId = owner.queue};

    while (next_filter(adapter, owner, &clear.FilterId))
        request_set(adapter, OID_RECEIVE_FILTER_CLEAR_FILTER, &clear, sizeof clear);
}

void filters_clear_before(struct ndis_adapter *adapter, const NDIS_OID_REQUEST *request)
{
    struct owner_id id;

    if (request_closes(request, &id) && !is_default_owner(id))
        clear_filters(adapter, id);
}

NDIS_STATUS owner_close(struct ndis_adapter *adapter, struct owner_id id)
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
    for (struct memory_owner *owner; (owner = adapter->default_queue.next);) {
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
