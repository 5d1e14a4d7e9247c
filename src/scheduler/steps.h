/* Steps: the moments at which a switch can come. Each makes a little time pass. */
#pragma once

#include "base/threads.h"

/* The table's slots of these names. */
void step_take(enum thread_step step, const void *pc);
void step_touch(const void *address);
void step_release(const void *start, size_t length, const char *what);
