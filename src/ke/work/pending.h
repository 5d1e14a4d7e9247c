/* What the kernel has been asked to do later, with objects that lie in the driver's memory. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

#include "ke/chain.h"
#include "ke/sync/lock_order.h"

struct ke_extent {
    const void *start;
    size_t length;
};

static inline bool extent_holds(struct ke_extent extent, const void *address)
{
    return (size_t)((const char *)address - (const char *)extent.start) < extent.length;
}

/* False, and a finding, unless the DPC has been initialised. */
bool require_dpc(const KDPC *Dpc);

/* Queues a DPC for the kernel's own thread. False if it was queued already. */
bool dpc_queue_elsewhere(PKDPC dpc, struct callback_chain chain, PVOID argument1, PVOID argument2);

/* Waits for the DPCs that the kernel's own thread has now. */
void dpcs_flush_elsewhere(void);

bool timer_is_set(const KTIMER *timer);

/* Each reports and cancels what lies in memory that is about to be freed. */
void timers_check_freed(struct ke_extent memory);
void dpcs_check_freed(struct ke_extent memory);
void work_items_check_freed(struct ke_extent memory);

/* All of those, and the locks there are forgotten. Hold no lock. */
static inline void pending_check_freed(const void *start, size_t length)
{
    lock_order_forget(start, length);
    timers_check_freed((struct ke_extent){start, length});
    dpcs_check_freed((struct ke_extent){start, length});
    work_items_check_freed((struct ke_extent){start, length});
}

/* These forget what is left at shutdown. */
void timers_stop(void);
void work_items_stop(void);
