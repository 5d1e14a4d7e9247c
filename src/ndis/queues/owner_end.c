#include "ndis/queues/owner_end.h"

#include <stdlib.h>
#include <utlist.h>

#include "ndis/queues/receive.h"
#include "ndis/queues/shared_memory.h"

void owner_check_closed(struct ndis_adapter *adapter, struct ndis_memory_owner *owner,
                        const struct stack *where)
{
    owner_require_stopped(owner, where, "the queue was freed");
    received_check_owner(adapter, owner, where);
    blocks_report_outliving(owner, where);
}

void owner_end(struct ndis_adapter *adapter, struct ndis_memory_owner *owner)
{
    blocks_report_outliving(owner, stack_here());
    LL_DELETE(adapter->default_queue.next, owner);
    free(owner);
}
