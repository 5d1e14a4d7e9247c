#include "harness/requests/misled.h"

#include <stdio.h>
#include <unistd.h>

#include "ke/call.h"
#include "verify/record.h"
#include "verify/variation.h"

_Atomic bool test_is_misled;
bool test_is_absent;

static const void *const *main_threads_entry;

__attribute__((constructor)) static void find_main_thread(void)
{
    main_threads_entry = &current_thread.driver_entry;
}

void test_stop(void)
{
    if (!run_is_checked())
        fputs("pinion: the test cannot go on after the request that was varied\n", stderr);
    record_line("abandoned", NULL);
    _exit(0);
}

void test_stop_if_stuck(void)
{
    if (test_is_misled && !*main_threads_entry)
        test_stop();
}

static bool excuses(const struct finding *finding)
{
    enum rule rule = finding->rule;

    if (rule == RULE_DEADLOCK)
        test_stop_if_stuck();
    if (current_thread.driver_entry)
        return false;
    if (rule == RULE_CRASH || rule == RULE_NULL_DEREFERENCE || rule == RULE_BAD_ACCESS)
        test_stop();
    return rule == RULE_ASSERTION;
}

void test_mislead(void)
{
    if (test_is_absent)
        return;
    variation_excuses = excuses;
    test_is_misled = true;
}
