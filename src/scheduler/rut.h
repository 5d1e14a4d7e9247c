/*
 * Recognising a run that is in a rut: its threads go round and round, and get nowhere. A loop's
 * watch (loops.h) is quick, but is sure only of a small loop in which nothing changes. This takes
 * seconds of the host's time, and judges any loop.
 *
 * A long run is followed now and then, for as long as it brings little news (news.h).
 * No look at a program can tell for sure that it never ends. So a rut is a long stretch with no
 * news, measured in effort: a count of steps and switches, which is the same on every host.
 */
#pragma once

#include "scheduler/owner.h"

extern bool rut_is_sought; /* the run is being followed */

/*
 * For each pass of the turn, under the scheduler's lock: begins or ends the following when it is
 * time. In a rut it makes the clock run ever faster, so that all that is still due soon comes.
 */
void rut_review(void);

/* The run shows a sign of getting somewhere, which its steps and comparisons do not. */
void rut_note_news(void);

/* These two are for a run that is being followed. */
void rut_note_step(struct scheduler_thread *self, const struct program_step *step);
void rut_note_comparison(const void *site, uint64_t gap);

bool is_in_a_rut(void);

/* Whether the run is in one, and this thread goes round in it. */
bool rut_has(const struct scheduler_thread *thread);
