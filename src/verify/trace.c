#include "verify/trace.h"

#include <pinion/instrument.h>
#include <stdatomic.h>

#include "base/hash.h"
#include "base/scope.h"
#include "verify/record.h"

enum {
    TRACE_DEPTH = 128
};

struct traced_call {
    const void *function;
    const void *site;
};

struct open_call {
    struct traced_call call;
    uint64_t began;
    uint64_t ended; /* 0 until it has returned */
    bool is_rerun;  /* of a call that met the failure, or inside one: the next test, most likely */
};

struct call_stack {
    size_t depth; /* it counts the calls that found no room too */
    struct open_call calls[TRACE_DEPTH];
};

struct later_call {
    UT_hash_handle hh;
    struct traced_call call;
};

bool is_tracing;
static _Atomic uint64_t ticks;
static pthread_key_t stack_key;
static _Thread_local struct call_stack *own_calls;

/* The lock guards the rest. */
static struct quick_lock failure_lock;
static _Atomic(const void *) failed_thread;
static struct call_stack at_failure;
static struct later_call *later_calls;

static void end_thread(void *stack)
{
    own_calls = NULL;
    free(stack);
}

__attribute__((constructor)) static void start_tracing(void)
{
    is_tracing = getenv(FAULT_VARIABLE) && pthread_key_create(&stack_key, end_thread) == 0;
}

struct trace_moment trace_tick(void)
{
    return (struct trace_moment){&own_calls, ++ticks};
}

static bool met_failure(const void *function)
{
    for (size_t i = 0; i < at_failure.depth; i++) {
        if (at_failure.calls[i].call.function == function)
            return true;
    }
    return false;
}

static void note_later_call(struct open_call *open, bool is_in_rerun)
{
    struct later_call *later;

    LOCKED(&failure_lock);
    open->is_rerun = is_in_rerun || met_failure(open->call.function);
    HASH_FIND(hh, later_calls, &open->call, sizeof open->call, later);
    if (is_in_rerun || later || !(later = malloc(sizeof *later)))
        return;
    later->call = open->call;
    HASH_ADD(hh, later_calls, call, sizeof later->call, later);
    if (!HASH_ADDED(later))
        free(later);
}

VOID __cyg_profile_func_enter(PVOID function, PVOID call_site)
{
    if (!is_tracing)
        return;
    if (!own_calls && (own_calls = calloc(1, sizeof *own_calls)))
        pthread_setspecific(stack_key, own_calls);
    if (!own_calls || own_calls->depth++ >= TRACE_DEPTH)
        return;

    struct open_call *open = &own_calls->calls[own_calls->depth - 1];
    *open = (struct open_call){{function, call_site}, ++ticks};
    if (failed_thread)
        note_later_call(open, open > own_calls->calls && open[-1].is_rerun);
}

static void note_return(size_t index)
{
    LOCKED(&failure_lock);
    if (index < at_failure.depth && at_failure.calls[index].began == own_calls->calls[index].began)
        at_failure.calls[index].ended = ++ticks;
}

VOID __cyg_profile_func_exit(PVOID function, PVOID call_site)
{
    (void)call_site;
    if (!own_calls)
        return;
    if (own_calls->depth > TRACE_DEPTH) {
        own_calls->depth--;
        return;
    }
    /* The calls above it were left by longjmp or an exception, and so never return. */
    for (size_t i = own_calls->depth; i-- > 0;) {
        if (own_calls->calls[i].call.function != function)
            continue;
        if (failed_thread == &own_calls)
            note_return(i);
        own_calls->depth = i;
        return;
    }
}

void trace_mark_failure(void)
{
    size_t depth = 0;

    LOCKED(&failure_lock);
    /* What a routine that Pinion called leaves behind is judged when its driver unloads. */
    for (; own_calls && depth < own_calls->depth && depth < TRACE_DEPTH; depth++) {
        if (is_own_code(own_calls->calls[depth].call.site))
            break;
        own_calls->calls[depth].is_rerun = false;
        at_failure.calls[depth] = own_calls->calls[depth];
    }
    at_failure.depth = depth;
    failed_thread = &own_calls;
}

bool trace_has_failure(void)
{
    return failed_thread;
}

unsigned trace_failing_call(struct trace_moment moment)
{
    LOCKED(&failure_lock);
    unsigned number = moment.thread == failed_thread ? (unsigned)at_failure.depth : 0;

    while (number && !(at_failure.calls[number - 1].began < moment.time &&
                       moment.time < at_failure.calls[number - 1].ended))
        number--;
    return number;
}

static void record_call(const char *keyword, const struct traced_call *call)
{
    record_line(keyword, NULL);
    record_addresses(stack_of_routine(call->function));
    record_line("from", NULL);
    record_addresses(stack_of_routine((const char *)call->site - 1));
}

void trace_record(void)
{
    record_begin();
    {
        LOCKED(&failure_lock);
        record_line("trace", NULL);
        for (size_t i = 0; i < at_failure.depth; i++)
            record_call("during", &at_failure.calls[i].call);
        for (const struct later_call *later = later_calls; later; later = later->hh.next)
            record_call("later", &later->call);
    }
    record_end();
}
