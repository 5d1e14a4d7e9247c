#include "scheduler/line.h"

#include <sys/param.h>

#include "scheduler/rut.h"
#include "scheduler/stuck.h"

void thread_line_up(struct scheduler_thread *thread)
{
    static uint64_t last_place;

    thread->is_blocked = false;
    thread->place_in_line = ++last_place;
}

static bool is_ahead(const struct scheduler_thread *thread, const struct scheduler_thread *other)
{
    return !other || thread->place_in_line < other->place_in_line;
}

static struct scheduler_thread *oldest_waiter(const void *object)
{
    struct scheduler_thread *oldest = NULL;

    EACH_THREAD(thread)
    {
        if (thread->is_blocked && thread->wait.object == object && is_ahead(thread, oldest))
            oldest = thread;
    }
    return oldest;
}

void threads_wake(struct scheduler_thread *self, const void *object, bool all)
{
    for (struct scheduler_thread *waiter; (waiter = oldest_waiter(object));) {
        survey_order(self, waiter);
        loop_forget(waiter);
        thread_line_up(waiter);
        if (!all)
            break;
    }
}

static bool is_wait_over(const struct scheduler_wait *wait)
{
    return wait->deadline <= scheduler.now || (wait->is_over && wait->is_over(wait->object));
}

bool has_company(const struct scheduler_thread *self)
{
    EACH_THREAD(thread)
    {
        if (thread != self &&
            (!thread->is_blocked || thread->wait.deadline != NEVER || is_wait_over(&thread->wait)))
            return true;
    }
    return false;
}

uint64_t line_hold_limit(void)
{
    uint64_t limit = NEVER;

    EACH_THREAD(thread)
    {
        if (thread->is_blocked)
            limit = MIN(limit, thread->wait.holds_until);
    }
    return limit;
}

/* A thread that waits for a lock does not count: its holder must be able to go on somewhere. */
static uint64_t occupied_processors(void)
{
    uint64_t occupied = 0;

    EACH_THREAD(thread)
    {
        if (!thread->is_blocked || thread->wait.deadline != NEVER)
            occupied |= thread->view.occupies;
    }
    return occupied;
}

static struct scheduler_thread *first_ready(void)
{
    uint64_t occupied = occupied_processors();
    struct scheduler_thread *first = NULL;

    EACH_THREAD(thread)
    {
        bool has_processor = !thread->view.needs || thread->view.needs & ~occupied;

        if (!thread->is_blocked && !thread->hold.kind && has_processor && is_ahead(thread, first))
            first = thread;
    }
    scheduler.occupied = first ? occupied & ~first->view.occupies : 0;
    return first;
}

/* Returns the earliest deadline of those that go on. */
static uint64_t end_waits(void)
{
    uint64_t earliest = NEVER;

    EACH_THREAD(thread)
    {
        if (thread->is_blocked && is_wait_over(&thread->wait))
            thread_line_up(thread);
        else if (thread->is_blocked)
            earliest = MIN(earliest, thread->wait.deadline);
    }
    return earliest;
}

struct scheduler_thread *line_next(void)
{
    /* The current thread keeps this place while it waits, so that wakes go to the oldest wait. */
    struct scheduler_thread *self = scheduler.current;
    bool is_blocked = self && self->is_blocked;

    rut_review();
    stop_if_stalled();
    holds_expire();
    end_waits();
    if (self) {
        thread_line_up(self);
        self->is_blocked = is_blocked;
    }
    for (;;) {
        uint64_t deadline = end_waits();
        struct scheduler_thread *next = first_ready();

        if (next)
            return next;
        if (holds_end_before(deadline))
            continue;
        if (deadline == NEVER)
            break;
        scheduler.now = deadline;
        stop_if_stalled();
    }
    stop_if_deadlocked();
    abandon_locked("every thread waits for something that the scheduler cannot see");
    return NULL;
}
