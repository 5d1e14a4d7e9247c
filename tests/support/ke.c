#include "support/ke.h"

#include <stdlib.h>
#include <string.h>

NTSTATUS wait_on(PVOID object)
{
    return KeWaitForSingleObject(object, Executive, KernelMode, FALSE, NULL);
}

NTSTATUS wait_ms(PVOID object, LONG milliseconds)
{
    return KeWaitForSingleObject(object, Executive, KernelMode, FALSE, &AFTER_MS(milliseconds));
}

void sleep_ms(LONG milliseconds)
{
    KeDelayExecutionThread(KernelMode, FALSE, &AFTER_MS(milliseconds));
}

PVOID start_thread(PKSTART_ROUTINE routine, PVOID context)
{
    HANDLE handle;
    PVOID thread;

    assert_success(
        PsCreateSystemThread(&handle, THREAD_ALL_ACCESS, NULL, NULL, NULL, routine, context));
    assert_success(ObReferenceObjectByHandle(handle, 0, *PsThreadType, KernelMode, &thread, NULL));
    assert_success(ZwClose(handle));
    return thread;
}

void join_thread(PVOID thread)
{
    assert_success(wait_on(thread));
    ObDereferenceObject(thread);
}

void race(PKSTART_ROUTINE routine, PVOID context)
{
    PVOID threads[RACERS];

    for (size_t i = 0; i < RACERS; i++)
        threads[i] = start_thread(routine, context);
    for (size_t i = 0; i < RACERS; i++)
        join_thread(threads[i]);
}

static void (*fatal_body)(void);

static void boot_and_run(void)
{
    pinion_boot("default");
    fatal_body();
}

const char *assert_stops(void (*body)(void), const char *rule)
{
    static const char label[] = "guilty line ";
    char expected[64];
    int status;

    if (strcmp(rule, "deadlock") == 0)
        skip_unless_deadlocks_show();
    fatal_body = body;
    const char *output = run_in_child(boot_and_run, &status);
    assert_int_not_equal(status, 0);
    snprintf(expected, sizeof expected, "[%s", rule);
    assert_contains(output, expected);

    const char *mark = strstr(output, label);
    if (mark) {
        snprintf(expected, sizeof expected,
                 "_test.c:%ld: error: ", strtol(mark + strlen(label), NULL, 10));
        assert_contains(output, expected);
    }
    return output;
}
