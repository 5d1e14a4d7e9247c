/*
 * Once the driver has accepted another request than the test made, the test's expectations are
 * void. What then goes wrong in the test itself is nobody's fault.
 */
#pragma once

#include <stdbool.h>

extern _Atomic bool test_is_misled;

/* The default `main` expects nothing, so it cannot be misled. */
extern bool test_is_absent;

void test_mislead(void);

/* Ends the run, with no verdict on it, if the test is misled and its main thread is in its code. */
void test_stop_if_stuck(void);

/* Ends it in any case. */
_Noreturn void test_stop(void);
