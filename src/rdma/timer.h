/* Work that an engine does later, under its lock. So once it is cancelled, it is not running. */
#pragma once

#include <bsd/sys/tree.h>

#include "ke/deferred.h"

enum {
    MICROSECOND = 1000,
    MILLISECOND = 1000 * MICROSECOND
};

struct nic;

/* Zero it before its first use. */
struct timer {
    void (*expire)(struct timer *timer); /* NULL unless it is set */
    uint64_t due;
    uint64_t serial;
    RB_ENTRY(timer) by_due;
};

struct timers {
    RB_HEAD(timer_tree, timer) set;
    uint64_t last_serial;
    struct deferred work;
};

/* Replaces any earlier setting. With no delay it is deferred work, for which a drain waits. */
void timer_set(struct nic *nic, struct timer *timer, uint64_t nanoseconds,
               void (*expire)(struct timer *timer));
void timer_cancel(struct nic *nic, struct timer *timer);

static inline bool timer_is_set(const struct timer *timer)
{
    return timer->expire;
}
