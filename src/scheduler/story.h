/* What an order did, for the report: who was held back where, and what the others did meanwhile. */
#pragma once

#include "scheduler/thread.h"

void story_held(const struct scheduler_thread *self, const struct stack *where);
void story_resumed(const struct scheduler_thread *self, const struct stack *where);

/* These tell nothing unless another thread is held back. */
void story_runs(const struct scheduler_thread *self);
void story_called(const struct scheduler_thread *self, const void *routine);
void story_wrote(const struct scheduler_thread *self, const void *address);
void story_released(const struct scheduler_thread *self, const void *start, size_t length,
                    const char *what);

void record_uncontrolled(const char *cause);
