/*
 * Recognising a thread that polls. Now and then a thread that pauses again and again is watched for
 * a few thousand steps. If those keep to a few instructions, it is in a loop; and if its memory
 * comes back to the same values, the loop is idle: only another thread can end it.
 */
#pragma once

#include "base/threads.h"

enum {
    LOOP_SET_WORDS = 64
};

struct scheduler_thread;

struct scheduler_loop {
    uint64_t
        pauses; /* sleeps, polls, timeouts and used-up slices, since it last did anything new */
    uint64_t sleeps; /* those of them that it asked for */
    uint64_t since;
    unsigned steps_to_watch;
    bool is_known; /* then `instructions` are all that it has */
    bool is_tight; /* they are too few to do any work */
    bool is_idle;
    bool has_changed;
    bool has_accesses;
    uint64_t instructions[LOOP_SET_WORDS]; /* sets of bits, by hash */
    uint64_t states[LOOP_SET_WORDS];
};

void loop_note_pause(struct scheduler_thread *self, bool is_sleep);

/* For each step while the thread is watched, or in a known loop. `size` is 0 but for a store. */
void loop_note_step(struct scheduler_thread *self, const void *pc, const void *address,
                    size_t size);

/* While it is watched, for the basic block at `pc`, from which the caller was called. */
void loop_note_frame(struct scheduler_thread *self, const void *pc);

/* Up to 8 bytes of the program's memory, or something new each time if they cannot be read. */
uint64_t peek_memory(const void *address, size_t size);

/* The thread has been woken, or has left its loop. */
void loop_forget(struct scheduler_thread *thread);

/* It seems idle, but in code whose accesses are not seen, where it might count in a global. */
bool is_blind_spin(const struct scheduler_loop *loop);

/* How long a thread may as well sleep, in place of polling: a share of what it has waited. */
uint64_t loop_backoff(const struct scheduler_thread *self);
