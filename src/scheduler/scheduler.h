/*
 * The scheduler: a back end of base/threads.h under which one thread runs at a time, and time is
 * virtual. It takes over as a program starts, if the command linked it and set $PINION_SCHEDULE.
 * This is what the floors above see of it. Each routine does nothing while the host has the
 * threads.
 */
#pragma once

#include "base/threads.h"

/* What the kernel says of a thread, each time that it stops. Processors are bits. */
struct scheduler_view {
    const char *callback; /* the driver's routine that it is in, such as "DPC"; or NULL */
    uint64_t occupies;    /* the processor that it has to itself, or 0 */
    uint64_t needs;       /* it runs only while one of these is unoccupied; 0 if it needs none */
};

struct scheduler_kernel {
    struct scheduler_view (*view)(void);
    /* Every thread is blocked for good. Returns only if none is in a wait of the kernel's. */
    void (*stop_deadlocked)(void);
};

void scheduler_attach(const struct scheduler_kernel *kernel);

/*
 * Gives the threads and the clock to the host for the rest of the process. With a `cause`, the run
 * counts as uncontrolled.
 */
void scheduler_abandon(const char *cause);

/*
 * Time passes while a thread is held back, but only for a quarter of any other thread's timeout,
 * since a test that times out has found nothing. This moves that limit for the caller's next wait;
 * NEVER lets the wait expire, and 0 takes it back.
 */
void scheduler_allow_holds_until(uint64_t time);

/* The usual limit, for a timeout that begins now. */
uint64_t scheduler_hold_limit_for(uint64_t deadline);

/* The caller found nothing new, or stalls: lets other threads run, for at least this long. */
void scheduler_poll(uint64_t nanoseconds);

/*
 * Blocks until the deadline, or until `is_over`, which is asked on any thread while the others are
 * stopped. It may end for no reason. False, with no wait, if the host has the threads.
 */
bool scheduler_await(bool (*is_over)(const void *object), const void *object, uint64_t deadline);

/* The program prints a message, which takes the host far longer than other calls. */
void scheduler_note_message(void);

/* The program reads the clock. */
void scheduler_note_clock_read(void);

/*
 * The program compares two integers. The gap between them, the shorter way round, shows whether a
 * loop is coming to its end: see loops.h. `site` is the instruction, or a case of a `switch`.
 */
extern atomic_bool scheduler_sees_comparisons;
void step_compare(const void *site, uint64_t gap);

static inline void scheduler_note_comparison(const void *site, uint64_t gap_up, uint64_t gap_down)
{
    atomic_store_explicit(&scheduler_sees_comparisons, true, memory_order_relaxed);
    if (thread_is_followed)
        step_compare(site, gap_up < gap_down ? gap_up : gap_down);
}

/* The caller has cancelled a timer of the driver's, which was to expire at `due`. */
void scheduler_note_cancelled_timer(uint64_t due);

/* The program has a whole driver, which must cope with any delay of its DPCs and work items. */
void scheduler_note_driver(void);

/* Whether this run's order is holding some thread back. */
bool scheduler_is_holding(void);

/* The thread begins work that another thread might as well be doing; or, for NULL, other work. */
void scheduler_note_task(const void *task);

/* The calling thread has taken a lock of the program's, or released it. */
void scheduler_note_lock(const void *lock, bool is_taken);
