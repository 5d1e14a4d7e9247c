/*
 * Signs that a run which is being followed (rut.h) gets somewhere. Each is something that has not
 * happened since the following began:
 * - a call or a comparison at some place, with some stack;
 * - a comparison whose sides close in to some gap, fast enough to meet;
 * - a pointer or an access to some part of memory, which shows a walk through a list or an array.
 */
#pragma once

#include "scheduler/owner.h"

void news_forget(void);

bool is_new_step(struct scheduler_thread *self, const struct program_step *step);

/* `effort` is the run's so far, and `reach` as much again as any run has time for. */
bool is_new_comparison(const void *site, uint64_t gap, uint64_t effort, uint64_t reach);

/* Whether the program has read on in a file since the last call. No hook sees into libc. */
bool has_read_on(void);
