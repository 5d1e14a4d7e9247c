/* Steps: the moments at which a switch can come. Each makes a little time pass. */
#pragma once

#include "scheduler/thread.h"

/* The table's slots of these names. */
void step_take(enum thread_step step, const void *pc);
void step_touch(const void *address);
void step_release(const void *start, size_t length, const char *what);

/* Has the calling thread's hooks tell of each block and comparison, if anything wants those now. */
void step_follow_if_wanted(struct scheduler_thread *self);

/* The thread may be counting in comparisons that have no hook, so its loop may yet end. */
void step_note_unseen_count(struct scheduler_thread *self);
