#include "ndis/owner.h"

#include <stdio.h>
#include <stdlib.h>

#include "ndis/adapter.h"

struct ndis_owner_text owner_text(struct ndis_owner_id id)
{
    struct ndis_owner_text name = {"the default queue"};

    if (id.vport)
        snprintf(name.text, sizeof name.text, "VPort %u", id.vport);
    else if (id.queue)
        snprintf(name.text, sizeof name.text, "receive queue %u", id.queue);
    return name;
}

struct ndis_memory_owner *owner_find(struct ndis_adapter *adapter, struct ndis_owner_id id)
{
    struct ndis_memory_owner *owner = &adapter->default_queue;

    while (owner && !is_same_owner(owner->id, id))
        owner = owner->next;
    return owner;
}

struct ndis_memory_owner *owner_require(struct ndis_adapter *adapter, struct ndis_owner_id id)
{
    struct ndis_memory_owner *owner = owner_find(adapter, id);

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

void owner_require_stopped(struct ndis_memory_owner *owner, const struct stack *where,
                           const char *what)
{
    if (!owner->id.queue || !owner->is_closing || owner->has_stopped_dma)
        return;
    report_at(RULE_NDIS_QUEUE_NOT_STOPPED, where,
              "%s before the indication that DMA has stopped on receive queue %u", what,
              owner->id.queue);
    owner->has_stopped_dma = true;
}

void owners_forget(struct ndis_adapter *adapter)
{
    for (struct ndis_memory_owner *owner; (owner = adapter->default_queue.next); free(owner))
        adapter->default_queue.next = owner->next;
    for (struct ndis_receive_filter *filter; (filter = adapter->filters); free(filter))
        adapter->filters = filter->next;
}
