/* Recognising what common test frameworks print. */
#pragma once

#include "cli/sweep/results.h"

/* The line of a failed assertion, or NULL if the output names none. */
struct result_frame *failed_assertion_place(const char *output);

/*
 * Whether an assertion stopped the test before it could release what `leak` reports. One that
 * fails because pinion_shutdown found the leak does not count.
 */
bool assertion_explains_leak(const char *output, const struct result_problem *leak);

/* The description of a fatal signal that the framework caught and survived, or NULL. */
char *signal_caught_by_framework(const char *output);
