#include "rdma/timer.h"

#include "base/scope.h"
#include "rdma/nic.h"

static void wake_for(struct rdma_timers *timers, const struct timer_entry *first, uint64_t now)
{
    deferred_cancel(&timers->work);
    if (first->due <= now)
        deferred_queue(&timers->work);
    else
        deferred_queue_at(&timers->work, first->due);
}

static void expire_due(struct ke_deferred *work)
{
    struct rdma_nic *nic = CONTAINING_RECORD(work, struct rdma_nic, timers.work);
    uint64_t now = monotonic_nanoseconds();
    struct timer_entry *first;

    LOCKED(nic->lock);
    while ((first = timer_queue_first(&nic->timers.set)) && first->due <= now) {
        struct rdma_timer *timer = CONTAINING_RECORD(first, struct rdma_timer, entry);
        void (*expire)(struct rdma_timer *) = timer->expire;

        timer_cancel(nic, timer);
        expire(timer);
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
    timer_queue_add(&timers->set, &timer->entry, now + nanoseconds);
    if (!timers->work.run)
        timers->work.run = expire_due;
    if (timer_queue_first(&timers->set) == &timer->entry)
        wake_for(timers, &timer->entry, now);
}

void timer_cancel(struct rdma_nic *nic, struct rdma_timer *timer)
{
    if (timer_is_set(timer))
        timer_queue_remove(&nic->timers.set, &timer->entry);
    timer->expire = NULL;
}
