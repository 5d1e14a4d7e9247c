/*
 * The program's own calls, by which the command tells a driver's leak from what a test had no
 * chance to release. A stack cannot tell two calls from one line apart, so the compiler reports
 * each entry and return. A run with a failure to inject follows the calls around it, and a plain
 * run of `check` those that acquire or release something.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A point in one thread's run. */
struct trace_moment {
    const void *thread;
    uint64_t time;
};

/* It hears of each function of the program's that is entered. */
extern void (*_Atomic trace_entry_hook)(void);

extern enum trace_mode {
    TRACE_OFF,
    TRACE_PLAIN,
    TRACE_FAILURE
} trace_mode;

/* Has the calls in progress kept in any mode, for trace_is_in_progress. */
extern bool trace_keeps_calls;

/* Whether the function with this frame, on the calling thread, told of its entry. */
bool trace_is_in_progress(const void *frame);

struct trace_moment trace_tick(void);

/* This thread acquires something, or is at a place where that could fail. */
static inline struct trace_moment trace_mark_acquisition(void)
{
    return trace_mode ? trace_tick() : (struct trace_moment){0};
}

/*
 * This thread releases what was acquired at `moment`. Returns the function of the innermost call
 * that has been in progress since then, or NULL.
 */
const void *trace_mark_release(struct trace_moment moment);

/* A failure is being injected on this thread. It takes the place of any earlier one. */
void trace_mark_failure(void);
bool trace_has_failure(void);

/* An exception is leaving calls on this thread. To raise one is a driver's other way to return. */
void trace_mark_exception(void);

/*
 * The innermost call that was in progress both at `moment` and at the failure, and has ended.
 * The record's `during` lines are numbered from 1, outermost first; 0 means that there is none.
 */
unsigned trace_failing_call(struct trace_moment moment);

/* Writes the `during` and `later` lines. */
void trace_record_failure(void);

/* Writes the `called` lines of a plain run, for the calls that have returned since the last time.
 */
void trace_record_plain(void);
