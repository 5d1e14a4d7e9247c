/* Work that an engine does later, under its lock. So once it is cancelled, it is not running. */
#pragma once

#include <bsd/sys/tree.h>

#include "ke/deferred.h"

enum {
    MICROSECOND = 1000,
    MILLISECOND = 1000 * MICROSECOND
};

struct rdma_nic;

/* Zero it before its first use. */
struct rdma_timer {
    void (*expire)(struct rdma_timer *timer); /* NULL unless it is set */
    uint64_t due;
    uint64_t serial;
    RB_ENTRY(rdma_timer) by_due;
};

struct rdma_timers {
    RB_HEAD(timer_tree, rdma_timer) set;
    uint64_t last_serial;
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
