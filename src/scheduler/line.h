/* Who runs next: threads take turns in the order in which they became ready, unless held back. */
#pragma once

#include "scheduler/thread.h"

/*
 * Lets time pass until some thread can run. If none ever can, it ends the run with a finding; or
 * abandons the scheduler, and returns NULL.
 */
struct scheduler_thread *line_next(void);

/* The earliest `holds_until` of all waits. */
uint64_t line_hold_limit(void);
