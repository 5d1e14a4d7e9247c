/* Work that an engine does later, under its lock. So once it is cancelled, it is not running. */
#pragma once

#include "ke/deferred.h"

struct rdma_nic;

/* Zero it before its first use. */
struct rdma_timer {
    void (*expire)(struct rdma_timer *timer); /* NULL unless it is set */
    struct timer_entry entry;
};

struct rdma_timers {
    struct timer_queue set;
    struct ke_deferred work;
};

/* Replaces any earlier setting. With no delay it is deferred work, for which a drain waits. */
void timer_set(struct rdma_nic *nic, struct rdma_timer *timer, uint64_t nanoseconds,
               void (*expire)(struct rdma_timer *timer));
void timer_cancel(struct rdma_nic *nic, struct rdma_timer *timer);

static inline bool timer_is_set(const struct rdma_timer *timer)
{
    return timer->expire;
}
