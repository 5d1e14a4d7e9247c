/* What the tests of kernel services share. */
#pragma once

#include <stdio.h>

#include "support/test.h"

/* A timeout or due time, counted from now. */
#define AFTER_MS(milliseconds) ((LARGE_INTEGER){.QuadPart = -10000LL * (milliseconds)})

NTSTATUS wait_on(PVOID object);
NTSTATUS wait_ms(PVOID object, LONG milliseconds);
void sleep_ms(LONG milliseconds);

/* A system thread, with a reference that joining drops. */
PVOID start_thread(PKSTART_ROUTINE routine, PVOID context);
void join_thread(PVOID thread);

/* Runs `routine` on several system threads at once, to its end. */
enum {
    RACERS = 4
};
void race(PKSTART_ROUTINE routine, PVOID context);

/* The statement makes one finding, of this rule. */
#define assert_reports(rule, statement)                                                            \
    do {                                                                                           \
        assert_no_findings();                                                                      \
        statement;                                                                                 \
        assert_finding(rule);                                                                      \
        assert_no_findings();                                                                      \
    } while (0)

/* Marks the line at which assert_stops expects the finding. */
#define GUILTY(statement) (fprintf(stderr, "guilty line %d\n", __LINE__), statement)

/* Boots and runs `body` in a child, which a finding of `rule` must end. Returns its output. */
const char *assert_stops(void (*body)(void), const char *rule);
