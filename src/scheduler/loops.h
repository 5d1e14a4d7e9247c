/*
 * Recognising a thread that polls. Now and then a thread that pauses again and again is watched for
 * a few thousand steps. If those keep to a few instructions, it is in a loop; and if its memory
 * comes back to the same values, the loop is idle: only another thread can end it.
 *
 * A loop that counts is never idle. But a count can end a loop only through a comparison whose two
 * sides draw nearer, so one with no such comparison seems to count in vain. That is a guess, since
 * it may test a bit of its count. It is good enough to let time pass, and rut.h judges the loop.
 */
#pragma once

#include "scheduler/owner.h"

enum {
    LOOP_SET_WORDS = 64,
    LOOP_MOST_COMPARISONS = 32
};

/* What the latest watch has seen. The sets are of bits, by hash. */
struct loop_watch {
    bool has_changed;
    bool has_moved; /* on to other addresses */
    bool has_neared;
    bool has_accesses;
    const void *outermost_frame;
    /* By the second half, since the first may have begun before the loop. */
    struct loop_owner owner;
    struct loop_round {
        const void *head;
        unsigned count;
        uint64_t registers;
    } round;
    uint64_t instructions[LOOP_SET_WORDS];
    uint64_t addresses[LOOP_SET_WORDS];
    uint64_t states[LOOP_SET_WORDS];
    struct loop_comparison {
        const void *site;
        uint64_t least_gap;
    } comparisons[LOOP_MOST_COMPARISONS];
};

struct scheduler_loop {
    /* In a row. A watch costs a system call for each store, so a busy thread gets fewer. */
    unsigned busy_watches;
    /* Sleeps, polls, timeouts and used-up slices, since it last did anything new. */
    uint64_t pauses;
    uint64_t sleeps; /* those of them that it asked for */
    uint64_t since;
    uint64_t nearer_at; /* when a comparison last had its sides nearer than ever */
    unsigned steps_to_watch;
    bool is_known; /* then the watch's `instructions` are all that it has */
    bool is_tight; /* they are too few to do any work */
    bool is_idle;
    bool is_followed; /* it stays at the same addresses, and no count has been nearing its end */
    struct loop_watch watch;
};

void loop_note_pause(struct scheduler_thread *self, bool is_sleep);

/* For each step while the thread is watched, or in a known loop. */
void loop_note_step(struct scheduler_thread *self, const struct program_step *step);

void loop_note_comparison(struct scheduler_loop *loop, const void *site, uint64_t gap);

/* The thread does something by which it may count, in comparisons that have no hook. */
void loop_note_unseen_count(struct scheduler_loop *loop);

/* Up to 8 bytes of the program's memory, or something new each time if they cannot be read. */
uint64_t peek_memory(const void *address, size_t size);

bool is_readable(const void *address);

/* The thread has been woken, or has left its loop. */
void loop_forget(struct scheduler_thread *thread);

/* Whether the function that has a known loop was compiled with the hooks. */
bool loop_shows_comparisons(const struct scheduler_loop *loop);

/* For how long the loop has counted in vain; or 0. */
uint64_t loop_time_in_vain(const struct scheduler_loop *loop);

/* How long a thread may as well sleep, in place of polling: a share of what it has waited. */
uint64_t loop_backoff(const struct scheduler_thread *self);
