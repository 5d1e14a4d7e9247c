#include "rdma/timer.h"

#include "base/scope.h"
#include "rdma/nic.h"

static int compare_timers(const struct rdma_timer *a, const struct rdma_timer *b)
{
    if (a->due != b->due)
        return a->due < b->due ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

RB_GENERATE_INTERNAL(timer_tree, rdma_timer, by_due, compare_timers, __attribute__((unused)) static)

static void wake_for(struct rdma_timers *timers, const struct rdma_timer *first, uint64_t now)
{
    deferred_cancel(&timers->work);
    if (first->due <= now)
        deferred_queue(&timers->work);
    else
        deferred_queue_after(&timers->work, first->due - now);
}

static void expire_due(struct ke_deferred *work)
{
    struct rdma_nic *nic = CONTAINING_RECORD(work, struct rdma_nic, timers.work);
    uint64_t now = monotonic_nanoseconds();
    struct rdma_timer *first;

    LOCKED(nic->lock);
    while ((first = RB_MIN(timer_tree, &nic->timers.set)) && first->due <= now) {
        void (*expire)(struct rdma_timer *) = first->expire;

        timer_cancel(nic, first);
        expire(first);
    }
    if (first)
        wake_for(&nic->timers, first, now);
}

void timer_set(struct rdma_nic *nic, struct rdma_timer *timer, uint64_t nanoseconds,
               void (*expire)(struct rdma_timer *timer))
{
    struct rdma_timers *timers = &nic->timers;
    uint64_t now = nanoseconds ? monotonic_nanoseconds() : 0;

    timer_cancel(nic, timer);
    timer->expire = expire;
    timer->due = now + nanoseconds;
    timer->serial = ++timers->last_serial;
    RB_INSERT(timer_tree, &timers->set, timer);
    if (!timers->work.run)
        timers->work.run = expire_due;
    if (RB_MIN(timer_tree, &timers->set) == timer)
        wake_for(timers, timer, now);
}

void timer_cancel(struct rdma_nic *nic, struct rdma_timer *timer)
{
    if (timer_is_set(timer))
        RB_REMOVE(timer_tree, &nic->timers.set, timer);
    timer->expire = NULL;
}
