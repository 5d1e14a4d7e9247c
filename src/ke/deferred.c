#include "ke/deferred.h"

#include <stdatomic.h>
#include <time.h>
#include <utlist.h>

#include "ke/call.h"

enum {
    LATE_NANOSECONDS = 20 * 1000 * 1000,
    NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000
};

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_changed = PTHREAD_COND_INITIALIZER;
static pthread_cond_t went_idle = PTHREAD_COND_INITIALIZER;

static struct ke_deferred *ready; /* in order of arrival; `due` is when holding it back ends */
static struct ke_deferred *timed; /* in order of `due` */
static atomic_bool may_hold_work;
static unsigned waiting_threads;
static uint64_t runs_begun;
static bool running;
static bool stopping;
static bool started;
static pthread_t worker;

uint64_t monotonic_nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline)
{
    struct timespec time = {(time_t)(deadline / NANOSECONDS_PER_SECOND),
                            (long)(deadline % NANOSECONDS_PER_SECOND)};

    if (deadline == NEVER)
        pthread_cond_wait(condition, mutex);
    else
        pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &time);
}

static void unqueue(struct ke_deferred *work)
{
    DL_DELETE(*work->queue, work);
    work->queue = NULL;
}

static void append_ready(struct ke_deferred *work, uint64_t due)
{
    work->due = due;
    work->queue = &ready;
    DL_APPEND(ready, work);
}

static struct ke_deferred *await_work(void)
{
    while (!stopping) {
        uint64_t now = monotonic_nanoseconds();

        for (struct ke_deferred *work; (work = timed) && work->due <= now;) {
            DL_DELETE(timed, work);
            append_ready(work, 0);
        }
        if (ready && (waiting_threads || ready->due <= now))
            return ready;
        if (!ready)
            pthread_cond_broadcast(&went_idle);
        wait_until(&work_changed, &queue_lock,
                   min(ready ? ready->due : NEVER, timed ? timed->due : NEVER));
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
        pthread_mutex_lock(&queue_lock);
        running = false;
    }
    return unused;
}

/* Started on demand, since most boots never need it. */
static void wake_worker(void)
{
    if (!started && pthread_create(&worker, NULL, work_until_stopped, NULL) != 0)
        stop_exhausted("the thread that runs deferred work");
    started = true;
    pthread_cond_signal(&work_changed);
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

    if (work->queue || stopping)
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

void deferred_queue_after(struct ke_deferred *work, uint64_t nanoseconds)
{
    LOCKED(&queue_lock);
    if (work->queue || stopping)
        return;
    if (__builtin_add_overflow(monotonic_nanoseconds(), nanoseconds, &work->due))
        work->due = NEVER;
    work->queue = &timed;

    /* From the end, since most timeouts are equally long. */
    struct ke_deferred *before = timed ? timed->prev : NULL;
    while (before && before->due > work->due)
        before = before == timed ? NULL : before->prev;
    DL_APPEND_ELEM(timed, before, work);
    wake_worker();
}

bool deferred_cancel(struct ke_deferred *work)
{
    LOCKED(&queue_lock);
    if (!work->queue)
        return false;
    unqueue(work);
    pthread_cond_signal(&work_changed);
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
        work->due = 0;
    pthread_cond_signal(&work_changed);
}

void deferred_wait_begin(void)
{
    LOCKED(&queue_lock);
    waiting_threads++;
    if (ready)
        pthread_cond_signal(&work_changed);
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
    pthread_cond_signal(&work_changed);
    while (started && (ready || running))
        pthread_cond_wait(&went_idle, &queue_lock);
    waiting_threads--;
}

uint64_t deferred_idle_spell(void)
{
    LOCKED(&queue_lock);
    return started && !stopping && !running && !ready && !timed ? runs_begun + 1 : 0;
}

static void abandon(struct ke_deferred **queue)
{
    struct ke_deferred *work;

    DL_FOREACH (*queue, work)
        work->queue = NULL;
    *queue = NULL;
}

void deferred_stop(void)
{
    pthread_mutex_lock(&queue_lock);
    stopping = true;
    pthread_cond_signal(&work_changed);
    pthread_mutex_unlock(&queue_lock);
    if (started)
        pthread_join(worker, NULL);

    LOCKED(&queue_lock);
    abandon(&ready);
    abandon(&timed);
    started = false;
}

void deferred_start(void)
{
    LOCKED(&queue_lock);
    waiting_threads = 0;
    stopping = false;
}
