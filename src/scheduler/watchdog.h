/*
 * A thread that has the turn may block or spin where the scheduler cannot see it, as in read(2).
 * The watchdog then gives all threads to the host. It alone looks at the wall clock.
 */
#pragma once

#include <stdbool.h>

/* Starts it, unless it runs already. 0, or an error number. */
int watchdog_start(void);
bool watchdog_is_running(void);

/* For the child of a fork. */
void watchdog_forget(void);
