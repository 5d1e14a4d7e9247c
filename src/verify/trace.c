#include "verify/trace.h"

#include <inttypes.h>
#include <pinion/instrument.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/scope.h"
#include "verify/record.h"
#include "verify/result_catcher.h"

enum {
    TRACE_DEPTH = 128,
    RECENT_CALLS = 64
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
    bool is_in_rerun;
};

struct call_stack {
    size_t depth; /* it counts the calls that found no room too */
    struct open_call calls[TRACE_DEPTH];
};

/* One thread's. A test's loop may make millions of calls, so most of them take no lock. */
struct thread_calls {
    struct call_stack stack;
    size_t failing_depth; /* the calls that met the failure and have not returned */
    struct open_call recent[RECENT_CALLS]; /* noted as later calls, at the time `began` */
};

struct later_call {
    UT_hash_handle hh;
    struct traced_call call;
};

void (*_Atomic trace_entry_hook)(void);
bool is_tracing;
static _Atomic uint64_t ticks;
static pthread_key_t stack_key;
static _Thread_local struct thread_calls *own_calls;

/*
 * The call that returned last, which a loop is likely to make again. Its entry still lies just
 * above the stack's top, so a repeat is only flagged here, and is pushed if more happens inside it.
 */
static _Thread_local struct {
    struct traced_call call;
    uint64_t began;
    bool is_open;
} repeat;

/* The lock guards the rest. */
static struct quick_lock failure_lock;
static _Atomic(const void *) failed_thread;
static _Atomic uint64_t failed_at;
static struct call_stack at_failure;
static struct caught_result results[TRACE_DEPTH]; /* of those calls */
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

static void note_later_call(struct open_call *open)
{
    struct later_call *later;

    LOCKED(&failure_lock);
    open->is_rerun = met_failure(open->call.function);
    HASH_FIND(hh, later_calls, &open->call, sizeof open->call, later);
    if (later || !(later = malloc(sizeof *later)))
        return;
    later->call = open->call;
    HASH_ADD(hh, later_calls, call, sizeof later->call, later);
    if (!HASH_ADDED(later))
        free(later);
}

/* Makes the thread's stack whole. NULL if it has made no call yet. */
static struct call_stack *own_stack(void)
{
    struct call_stack *stack = own_calls ? &own_calls->stack : NULL;

    if (stack)
        stack->depth += repeat.is_open;
    repeat.is_open = false;
    repeat.call.site = NULL;
    return stack;
}

__attribute__((noinline)) static void push_call(const void *function, const void *call_site)
{
    if (!own_stack() && (own_calls = calloc(1, sizeof *own_calls)))
        pthread_setspecific(stack_key, own_calls);
    if (!own_calls || own_calls->stack.depth++ >= TRACE_DEPTH)
        return;

    struct open_call *open = &own_calls->stack.calls[own_calls->stack.depth - 1];
    bool is_in_rerun = open > own_calls->stack.calls && open[-1].is_rerun;
    *open = (struct open_call){{function, call_site}, ticks, 0, is_in_rerun, is_in_rerun};
    if (!failed_thread || is_in_rerun)
        return;

    struct open_call *recent = &own_calls->recent[(uintptr_t)call_site % RECENT_CALLS];
    if (recent->call.site != call_site || recent->call.function != function ||
        recent->began < failed_at) {
        *recent = *open;
        note_later_call(recent);
    }
    open->is_rerun = recent->is_rerun;
}

VOID __cyg_profile_func_enter(PVOID function, PVOID call_site)
{
    void (*hook)(void) = trace_entry_hook;

    if (repeat.call.site == call_site && repeat.call.function == function &&
        repeat.began == ticks && !repeat.is_open)
        repeat.is_open = true;
    else if (is_tracing)
        push_call(function, call_site);
    else if (hook)
        hook();
}

static void note_return(size_t index, void *hook_frame)
{
    struct open_call *open = &at_failure.calls[index];

    LOCKED(&failure_lock);
    own_calls->failing_depth = index;
    if (failed_thread != &own_calls)
        return;
    open->ended = ++ticks;
    /* A function that was inlined has its caller's site, and no return of its own. */
    if (index == 0 || open[-1].call.site != open->call.site)
        result_catch(hook_frame, open->call.site, &results[index]);
}

__attribute__((noinline)) static void pop_call(const void *function, void *hook_frame)
{
    struct call_stack *stack = own_stack();

    if (stack->depth > TRACE_DEPTH) {
        stack->depth--;
        return;
    }
    /* The calls above it were left by longjmp or an exception, and so never return. */
    for (size_t i = stack->depth; i-- > 0;) {
        if (stack->calls[i].call.function != function)
            continue;
        stack->depth = i;
        if (i < own_calls->failing_depth)
            note_return(i, hook_frame);
        repeat.call = stack->calls[i].call;
        repeat.began = stack->calls[i].began;
        return;
    }
}

VOID __cyg_profile_func_exit(PVOID function, PVOID call_site)
{
    (void)call_site;
    if (repeat.is_open && repeat.call.function == function)
        repeat.is_open = false;
    else if (own_calls)
        pop_call(function, __builtin_frame_address(0));
}

void trace_mark_failure(void)
{
    struct call_stack *stack = own_stack();
    size_t depth = 0;

    LOCKED(&failure_lock);
    /* What a routine that Pinion called leaves behind is judged when its driver unloads. */
    for (; stack && depth < stack->depth && depth < TRACE_DEPTH; depth++) {
        if (is_own_code(stack->calls[depth].call.site))
            break;
        stack->calls[depth].is_rerun = false;
        at_failure.calls[depth] = stack->calls[depth];
        results[depth].is_caught = false;
    }
    at_failure.depth = depth;
    if (own_calls)
        own_calls->failing_depth = depth;
    failed_at = ++ticks;
    failed_thread = &own_calls;
}

void trace_mark_exception(void)
{
    if (failed_thread != &own_calls || !own_calls)
        return;

    LOCKED(&failure_lock);
    /* The call with the handler, and those around it, get their own times when they return. */
    for (size_t i = 0; failed_thread == &own_calls && i < own_calls->failing_depth; i++)
        at_failure.calls[i].ended = ++ticks;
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

static void record_result(const struct caught_result *result)
{
    char value[24];

    snprintf(value, sizeof value, "%" PRIx64, result->value);
    if (result->is_caught)
        record_line("returned", value, NULL);
}

void trace_record(void)
{
    record_begin();
    {
        LOCKED(&failure_lock);
        record_line("trace", NULL);
        for (size_t i = 0; i < at_failure.depth; i++) {
            record_call("during", &at_failure.calls[i].call);
            record_result(&results[i]);
        }
        for (const struct later_call *later = later_calls; later; later = later->hh.next)
            record_call("later", &later->call);
    }
    record_end();
}
