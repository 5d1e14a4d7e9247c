#include "scheduler/life.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#include "scheduler/posix.h"
#include "scheduler/protocol.h"
#include "scheduler/watchdog.h"
#include "verify/trace.h"

/* The linker defines it along with --wrap: see cmake/wrapped.cmake. */
extern const char pinion_is_schedulable[] __attribute__((weak, visibility("default")));

struct birth {
    struct scheduler_thread *thread;
    thread_routine *routine;
    void *context;
    atomic_int is_complete; /* a futex */
};

static struct scheduler_thread main_thread;
static bool are_children_scheduled;
static pthread_key_t ending;
static unsigned last_number;
static _Thread_local bool is_known;

bool is_foreign_thread(void)
{
    return !is_known && !helper_threads;
}

bool has_foreign_threads(void)
{
    unsigned long known = watchdog_is_running();

    EACH_THREAD(thread)
    known++;
    return host_thread_count() > known;
}

bool has_child_process(void)
{
    int error = errno;
    bool has_one = waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;

    errno = error;
    return has_one;
}

static void adopt(struct scheduler_thread *self)
{
    is_known = true;
    self->pthread = pthread_self();
    self->id = gettid();
    pthread_setspecific(ending, self);
}

static void enlist(struct scheduler_thread *thread, const char *role)
{
    thread->number = ++last_number;
    thread->role = role;
    thread->is_model = role == programs_thread;
    DL_APPEND(scheduler.threads, thread);
    thread_line_up(thread);
}

bool is_tests_thread(const struct scheduler_thread *thread)
{
    return thread == &main_thread || thread->role == programs_thread;
}

/* A key's destructor, so that pthread_exit comes here too. It lets the program's own go first. */
static void end(void *thread)
{
    static _Thread_local bool has_let_others_go;
    struct scheduler_thread *self = thread;

    if (!has_let_others_go) {
        has_let_others_go = true;
        pthread_setspecific(ending, self);
        return;
    }
    running_thread = NULL;
    pthread_mutex_lock(&scheduler_lock);
    DL_DELETE(scheduler.threads, self);
    scheduler.current = NULL;
    if (!scheduler.threads)
        abandon_locked(NULL);
    threads_wake(self, self, true);
    turn_hand_on(self);
    if (self != &main_thread)
        free(self);
}

static void *run(void *context)
{
    struct birth *birth = context;
    struct scheduler_thread *const self = birth->thread;
    thread_routine *routine = birth->routine;
    void *argument = birth->context;

    adopt(self);
    birth->is_complete = true;
    host_threads.wake_word(&birth->is_complete);
    turn_first(self);
    scheduler_leave(&self);
    return routine(argument);
}

/* The creator waits, since a thread that sets itself up maps memory, which moves later addresses.
 */
int life_start(pthread_t *pthread, const pthread_attr_t *attributes, thread_routine *routine,
               void *context, const char *role)
{
    IN_SCHEDULER(self);
    if (!self)
        return host_threads.start(pthread, attributes, routine, context, role);

    struct birth birth = {calloc(1, sizeof *birth.thread), routine, context};
    if (!birth.thread)
        return EAGAIN;
    birth.thread->is_parked = true;

    int error = watchdog_start();
    if (error || (error = host_threads.start(pthread, attributes, run, &birth, role))) {
        free(birth.thread);
        return error;
    }
    while (!birth.is_complete)
        host_threads.wait_on_word(&birth.is_complete, false);
    enlist(birth.thread, role);
    survey_order(self, birth.thread);
    return 0;
}

bool life_await_end(pthread_t pthread, uint64_t deadline)
{
    IN_SCHEDULER(self);
    if (!self)
        return false;
    EACH_THREAD(thread)
    {
        if (thread != self && pthread_equal(thread->pthread, pthread)) {
            turn_await(self, (struct scheduler_wait){thread, NULL, deadline,
                                                     scheduler_hold_limit_for(deadline)});
            break;
        }
    }
    return threads_are_scheduled;
}

int life_join(pthread_t pthread, void **result)
{
    life_await_end(pthread, NEVER);
    return host_threads.join(pthread, result);
}

struct scheduler_thread *joined_by(const struct scheduler_thread *thread)
{
    EACH_THREAD(other)
    {
        if (thread->is_blocked && thread->wait.object == other)
            return other;
    }
    return NULL;
}

static void prepare_to_fork(void)
{
    are_children_scheduled |= threads_are_scheduled;
}

/* The parent waits for its child, which takes the host's time. */
static void leave_parent_to_host(void)
{
    scheduler_abandon(NULL);
}

static void begin_alone(void)
{
    scheduler_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    main_thread = (struct scheduler_thread){.has_turn = true};
    scheduler.threads = NULL;
    last_number = 0;
    watchdog_forget();
    adopt(&main_thread);
    enlist(&main_thread, "the main thread");
    running_thread = scheduler.current = &main_thread;
    thread_backend = &scheduled_threads;
    threads_are_scheduled = true;
}

/* Test frameworks run each test in a child, where only the thread that forked goes on. */
static void begin_child(void)
{
    if (are_children_scheduled)
        begin_alone();
}

__attribute__((constructor)) static void take_over(void)
{
    const char *id = getenv(SCHEDULE_VARIABLE);

    if (!id || !pinion_is_schedulable || pthread_key_create(&ending, end) != 0)
        return;
    scheduler.now = FIRST_INSTANT;
    is_surveying = getenv(SURVEY_VARIABLE);
    trace_keeps_calls = true; /* for a loop that takes no steps: see owner.c */
    holds_start(id);
    begin_alone();
    pthread_atfork(prepare_to_fork, leave_parent_to_host, begin_child);
}
