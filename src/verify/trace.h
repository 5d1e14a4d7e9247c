/*
 * The program's own calls around an injected failure, by which the command tells a driver's leak
 * from what a test had no chance to release. A stack cannot tell two calls from one line apart, so
 * the compiler reports each entry and return. Only a run with a failure to inject follows them.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A point in one thread's run. */
struct trace_moment {
    const void *thread;
    uint64_t time;
};

/* In the other runs, it hears of each function of the program's that is entered. */
extern void (*_Atomic trace_entry_hook)(void);

extern bool is_tracing;
struct trace_moment trace_tick(void);

static inline struct trace_moment trace_now(void)
{
    return is_tracing ? trace_tick() : (struct trace_moment){0};
}

/* A failure is being injected on this thread. It takes the place of any earlier one. */
void trace_mark_failure(void);
bool trace_has_failure(void);

/* An exception is leaving calls on this thread. To raise one is a driver's other way to return. */
void trace_mark_exception(void);

/*
 * The innermost call that was in progress both at `moment` and at the failure, and has returned.
 * The record's `during` lines are numbered from 1, outermost first; 0 means that there is none.
 */
unsigned trace_failing_call(struct trace_moment moment);

/* Writes the `during` and `later` lines. */
void trace_record(void);
