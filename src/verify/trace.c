#include "verify/trace.h"

#include <pinion/instrument.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "base/hash.h"
#include "base/scope.h"
#include "verify/call.h"
#include "verify/record.h"
#include "verify/result_catcher.h"
#include "verify/tally.h"

enum {
    TRACE_DEPTH = 128,
    RECENT_CALLS = 64,
    RESULTS_KEPT = 3 /* of the first, the second and the last call, as places are failed */
};

struct traced_call {
    const void *function;
    const void *site;
};

struct open_call {
    struct traced_call call;
    const void *frame;
    uint64_t began;
    bool is_callback; /* Pinion made the call, and not as the start of one of the test's threads */
    /* What it has released, by whether that was acquired before the first failure. */
    bool has_released_older;
    bool has_released_newer;
};

struct thread_calls {
    size_t depth;         /* it counts the calls that found no room too */
    size_t watched_depth; /* the returns of this many, from the outermost, are to be noted */
    /* Later calls that need no noting again. A test's loop may make millions. */
    struct traced_call recent[RECENT_CALLS];
    struct open_call calls[TRACE_DEPTH];
};

struct failing_call {
    struct traced_call call;
    uint64_t began;
    uint64_t ended; /* 0 until it has returned or raised */
    struct caught_result result;
};

/* All calls of one function from one site: a plain run's watched ones, or those after a failure. */
struct noted_call {
    UT_hash_handle hh;
    struct traced_call call;
    uint64_t count;
    uint64_t count_for_newer; /* those that released only what was acquired after the failure */
    struct caught_result results[RESULTS_KEPT];
};

void (*_Atomic trace_entry_hook)(void);
enum trace_mode trace_mode;
bool trace_keeps_calls;
static _Atomic uint64_t ticks;
static pthread_key_t calls_key;
static bool has_key;
static _Thread_local struct thread_calls *own_calls;

/* The lock guards the rest. */
static struct quick_lock trace_lock;
static _Atomic(const void *) failed_thread;
static _Atomic uint64_t first_failed_at = UINT64_MAX;
static struct failing_call failing_calls[TRACE_DEPTH];
static size_t failing_count;
static struct noted_call *noted_calls;

static void end_thread(void *calls)
{
    own_calls = NULL;
    free(calls);
}

__attribute__((constructor)) static void start_tracing(void)
{
    enum trace_mode wanted = getenv(FAULT_VARIABLE) ? TRACE_FAILURE
                             : tally_is_plain()     ? TRACE_PLAIN
                                                    : TRACE_OFF;

    has_key = pthread_key_create(&calls_key, end_thread) == 0;
    if (has_key)
        trace_mode = wanted;
}

static size_t own_depth(void)
{
    return own_calls ? MIN(own_calls->depth, TRACE_DEPTH) : 0;
}

bool trace_is_in_progress(const void *frame)
{
    size_t index = own_depth();

    while (index && own_calls->calls[index - 1].frame != frame)
        index--;
    return index;
}

/* Returns how many. What a routine that Pinion called leaves is judged when its driver unloads. */
static size_t watch_own_calls(void)
{
    size_t count = 0;

    while (count < own_depth() && !own_calls->calls[count].is_callback)
        count++;
    if (own_calls)
        own_calls->watched_depth = count;
    return count;
}

struct trace_moment trace_tick(void)
{
    if (trace_mode == TRACE_PLAIN)
        watch_own_calls();
    return (struct trace_moment){&own_calls, ++ticks};
}

const void *trace_mark_release(struct trace_moment moment)
{
    const void *within = NULL;

    if (trace_mode == TRACE_PLAIN)
        watch_own_calls();
    for (size_t i = 0; i < own_depth(); i++) {
        struct open_call *open = &own_calls->calls[i];

        open->has_released_older |= moment.time < first_failed_at;
        open->has_released_newer |= moment.time > first_failed_at;
        if (moment.thread == &own_calls && open->began < moment.time)
            within = open->call.function;
    }
    return within;
}

/* Whether longjmp or an exception has left `open`. An inlined function shares frame and site. */
static bool is_left(const struct open_call *open, const struct open_call *next)
{
    if (open->frame == next->frame)
        return open->call.site != next->call.site || open->call.function == next->call.function;
    return (uintptr_t)open->frame < (uintptr_t)next->frame && is_on_own_stack(next->frame);
}

static void push_call(struct open_call *next)
{
    if (!own_calls && has_key && (own_calls = calloc(1, sizeof *own_calls)))
        pthread_setspecific(calls_key, own_calls);
    if (!own_calls)
        return;
    while (own_calls->depth && is_left(&own_calls->calls[own_depth() - 1], next))
        own_calls->depth = own_depth() - 1;
    own_calls->watched_depth = MIN(own_calls->watched_depth, own_calls->depth);
    next->is_callback = is_own_code(next->call.site) && (own_calls->depth || latest_callback);
    if (own_calls->depth < TRACE_DEPTH)
        own_calls->calls[own_calls->depth] = *next;
    own_calls->depth++;
}

__attribute__((no_sanitize("address", "thread"))) static const void **caller_of(void *frame)
{
    return *(const void ***)frame;
}

VOID __cyg_profile_func_enter(PVOID function, PVOID call_site)
{
    void (*hook)(void) = trace_entry_hook;

    if (trace_mode || trace_keeps_calls)
        push_call(&(struct open_call){
            {function, call_site}, caller_of(__builtin_frame_address(0)), ticks});
    if (hook)
        hook();
    if (thread_is_followed)
        thread_step(STEP_ENTRY, __builtin_return_address(0));
}

/* NULL if the host has no memory. The caller holds the lock. */
static struct noted_call *count_call(const struct traced_call *call)
{
    struct noted_call *noted;

    HASH_FIND(hh, noted_calls, call, sizeof *call, noted);
    if (!noted && (noted = calloc(1, sizeof *noted))) {
        noted->call = *call;
        HASH_ADD(hh, noted_calls, call, sizeof noted->call, noted);
        if (!HASH_ADDED(noted)) {
            free(noted);
            return NULL;
        }
    }
    if (noted)
        noted->count++;
    return noted;
}

static void note_later_call(const struct open_call *open)
{
    struct traced_call *recent = &own_calls->recent[(uintptr_t)open->call.site % RECENT_CALLS];
    bool is_for_newer = open->has_released_newer && !open->has_released_older;

    if (recent->site == open->call.site && recent->function == open->call.function)
        return;
    if (!is_for_newer)
        *recent = open->call;

    LOCKED(&trace_lock);
    struct noted_call *noted = count_call(&open->call);
    if (noted)
        noted->count_for_newer += is_for_newer;
}

static void note_watched_return(size_t index, const void **frame)
{
    const struct open_call *open = &own_calls->calls[index];
    struct caught_result *result = NULL;

    LOCKED(&trace_lock);
    own_calls->watched_depth = index;
    if (trace_mode == TRACE_PLAIN) {
        struct noted_call *noted = count_call(&open->call);

        result = noted ? &noted->results[MIN(noted->count, RESULTS_KEPT) - 1] : NULL;
    } else if (failed_thread == &own_calls) {
        failing_calls[index].ended = ++ticks;
        result = &failing_calls[index].result;
    }
    if (result)
        result_catch(index && open[-1].frame == open->frame ? NULL : frame, open->call.site,
                     result);
}

VOID __cyg_profile_func_exit(PVOID function, PVOID call_site)
{
    size_t index = own_depth();

    (void)call_site;
    if (index && own_calls->depth > TRACE_DEPTH) {
        own_calls->depth--;
        return;
    }
    while (index && own_calls->calls[index - 1].call.function != function)
        index--;
    if (index-- == 0)
        return;
    own_calls->depth = index;
    if (own_calls->calls[index].began >= first_failed_at)
        note_later_call(&own_calls->calls[index]);
    if (index < own_calls->watched_depth)
        note_watched_return(index, caller_of(__builtin_frame_address(0)));
}

void trace_mark_failure(void)
{
    LOCKED(&trace_lock);
    failing_count = watch_own_calls();
    for (size_t i = 0; i < failing_count; i++)
        failing_calls[i] =
            (struct failing_call){own_calls->calls[i].call, own_calls->calls[i].began};
    if (!failed_thread)
        first_failed_at = ++ticks;
    failed_thread = &own_calls;
}

void trace_mark_exception(void)
{
    if (failed_thread != &own_calls || !own_calls)
        return;

    LOCKED(&trace_lock);
    /* The call with the handler, and those around it, get their own times when they return. */
    for (size_t i = 0; failed_thread == &own_calls && i < own_calls->watched_depth; i++)
        failing_calls[i].ended = ++ticks;
}

bool trace_has_failure(void)
{
    return failed_thread;
}

unsigned trace_failing_call(struct trace_moment moment)
{
    LOCKED(&trace_lock);
    unsigned number = moment.thread == failed_thread ? (unsigned)failing_count : 0;

    while (number && !(failing_calls[number - 1].began < moment.time &&
                       moment.time < failing_calls[number - 1].ended))
        number--;
    return number;
}

static void record_call(const char *keyword, uint64_t field, const struct traced_call *call)
{
    record_line(keyword, RECORD_HEX(field), NULL);
    record_addresses(stack_of_routine(call->function));
    record_line("from", NULL);
    record_addresses(stack_of_routine((const char *)call->site - 1));
}

static void record_result(const struct caught_result *result)
{
    if (result->is_caught)
        record_line("returned", RECORD_HEX(result->value), NULL);
}

void trace_record_failure(void)
{
    record_begin();
    {
        LOCKED(&trace_lock);
        record_line("trace", NULL);
        for (size_t i = 0; i < failing_count; i++) {
            record_call("during", failing_calls[i].ended != 0, &failing_calls[i].call);
            record_result(&failing_calls[i].result);
        }
        for (const struct noted_call *each = noted_calls; each; each = each->hh.next)
            record_call("later", each->count_for_newer == each->count, &each->call);
    }
    record_end();
}

/* A test need not shut down. */
__attribute__((destructor)) void trace_record_plain(void)
{
    if (trace_mode != TRACE_PLAIN)
        return;
    record_begin();
    {
        LOCKED(&trace_lock);
        for (struct noted_call *each = noted_calls; each; each = each->hh.next) {
            if (each->count)
                record_call("called", each->count, &each->call);
            for (size_t i = 0; i < MIN(each->count, RESULTS_KEPT); i++)
                record_result(&each->results[i]);
            each->count = 0;
        }
    }
    record_end();
}
