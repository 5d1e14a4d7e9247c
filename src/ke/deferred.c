#include "ke/deferred.h"

#include <stdatomic.h>
#include <utlist.h>

#include "ke/call.h"

enum {
    LATE_NANOSECONDS = 20 * MILLISECOND
};

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_changed = PTHREAD_COND_INITIALIZER;
static pthread_cond_t went_idle = PTHREAD_COND_INITIALIZER;

static struct ke_deferred *ready; /* in order of arrival */
static struct timer_queue timed;
static atomic_bool may_hold_work;
static unsigned waiting_threads;
static uint64_t runs_begun;
static bool running;
static bool stopping;
static bool started;
static pthread_t worker;

static struct ke_deferred *work_of(struct timer_entry *entry)
{
    return CONTAINING_RECORD(entry, struct ke_deferred, timer);
}

static void unqueue(struct ke_deferred *work)
{
    if (work->state == DEFERRED_TIMED)
        timer_queue_remove(&timed, &work->timer);
    else
        DL_DELETE(ready, work);
    work->state = DEFERRED_IDLE;
}

static void append_ready(struct ke_deferred *work, uint64_t held_until)
{
    work->held_until = held_until;
    work->state = DEFERRED_READY;
    DL_APPEND(ready, work);
}

static struct ke_deferred *await_work(void)
{
    while (!stopping) {
        uint64_t now = monotonic_nanoseconds();

        for (struct timer_entry *due; (due = timer_queue_first_due(&timed, now));) {
            unqueue(work_of(due));
            append_ready(work_of(due), 0);
        }
        if (ready && (waiting_threads || ready->held_until <= now))
            return ready;
        if (!ready)
            wake_all(&went_idle);

        const struct timer_entry *next = timer_queue_first(&timed);
        wait_until(&work_changed, &queue_lock,
                   min(ready ? ready->held_until : NEVER, next ? next->due : NEVER));
    }
    return NULL;
}

static void *work_until_stopped(void *unused)
{
    LOCKED(&queue_lock);
    current_thread.processor = 1;
    current_thread.in_system_process = true;
    for (struct ke_deferred *work; (work = await_work());) {
        void (*run)(struct ke_deferred *) = work->run;

        unqueue(work);
        runs_begun++;
        running = true;
        pthread_mutex_unlock(&queue_lock);
        irql_raise(DISPATCH_LEVEL);
        run(work);
        irql_lower(PASSIVE_LEVEL);
        mutex_lock(&queue_lock);
        running = false;
    }
    return unused;
}

/* Started on demand, since most boots never need it. */
static void wake_worker(void)
{
    if (!started && thread_start(&worker, work_until_stopped, NULL, "the DPC thread") != 0)
        stop_exhausted("the thread that runs deferred work");
    started = true;
    wake_one(&work_changed);
}

static bool is_worker(void)
{
    return started && pthread_equal(worker, pthread_self());
}

static void enqueue(struct ke_deferred *work, bool is_late)
{
    LOCKED(&queue_lock);
    /* What the worker queues for itself is late already. */
    bool hold = is_late && !is_worker();

    if (work->state != DEFERRED_IDLE || stopping)
        return;
    append_ready(work, hold ? monotonic_nanoseconds() + LATE_NANOSECONDS : 0);
    if (hold)
        may_hold_work = true;
    wake_worker();
}

void deferred_queue(struct ke_deferred *work)
{
    enqueue(work, machine_settings->completion == COMPLETION_LATE);
}

static void pass(struct ke_deferred *work)
{
    (void)work;
}

void deferred_hold_back(void)
{
    static struct ke_deferred barrier = {.run = pass};

    enqueue(&barrier, true);
}

void deferred_queue_at(struct ke_deferred *work, uint64_t due)
{
    LOCKED(&queue_lock);
    if (work->state != DEFERRED_IDLE || stopping)
        return;
    work->state = DEFERRED_TIMED;
    timer_queue_add(&timed, &work->timer, due);
    wake_worker();
}

void deferred_queue_after(struct ke_deferred *work, uint64_t nanoseconds)
{
    deferred_queue_at(work, deadline_after(nanoseconds));
}

bool deferred_cancel(struct ke_deferred *work)
{
    LOCKED(&queue_lock);
    if (work->state == DEFERRED_IDLE)
        return false;
    unqueue(work);
    wake_one(&work_changed);
    return true;
}

void deferred_hurry(void)
{
    struct ke_deferred *work;

    if (!atomic_load_explicit(&may_hold_work, memory_order_relaxed))
        return;

    LOCKED(&queue_lock);
    may_hold_work = false;
    DL_FOREACH (ready, work)
        work->held_until = 0;
    wake_one(&work_changed);
}

void deferred_wait_begin(void)
{
    LOCKED(&queue_lock);
    waiting_threads++;
    if (ready)
        wake_one(&work_changed);
}

bool deferred_has_waiters(void)
{
    LOCKED(&queue_lock);
    return waiting_threads;
}

void deferred_wait_end(void)
{
    LOCKED(&queue_lock);
    waiting_threads--;
}

void deferred_drain(void)
{
    LOCKED(&queue_lock);
    if (is_worker())
        return;
    waiting_threads++;
    wake_one(&work_changed);
    while (started && (ready || running))
        wait_until(&went_idle, &queue_lock, NEVER);
    waiting_threads--;
}

uint64_t deferred_idle_spell(void)
{
    LOCKED(&queue_lock);
    bool has_work = running || ready || timer_queue_first(&timed);

    return started && !stopping && !has_work ? runs_begun + 1 : 0;
}

void deferred_stop(void)
{
    mutex_lock(&queue_lock);
    stopping = true;
    wake_one(&work_changed);
    pthread_mutex_unlock(&queue_lock);
    if (started)
        thread_join(worker);

    LOCKED(&queue_lock);
    while (ready)
        unqueue(ready);
    for (struct timer_entry *entry; (entry = timer_queue_first(&timed));)
        unqueue(work_of(entry));
    started = false;
}

void deferred_start(void)
{
    LOCKED(&queue_lock);
    waiting_threads = 0;
    stopping = false;
}
