#include "verify/run_rules.h"

#include <string.h>

const struct rule_row run_rules[RUN_RULE_COUNT] = {
    [RUN_SANITIZER_REPORT] = {"sanitizer-report", "", SEVERITY_ERROR,
                              "A sanitizer stopped the program, as for a bad free or a stack "
                              "overflow.",
                              "Run the replay line to see the sanitizer's whole report."},
    [RUN_UNDEFINED_BEHAVIOR] = {"undefined-behavior", "", SEVERITY_ERROR,
                                "UndefinedBehaviorSanitizer saw an operation that C leaves "
                                "undefined.",
                                "Check the index, divisor or shift count before using it."},
    [RUN_FATAL_SIGNAL] = {"fatal-signal", "", SEVERITY_ERROR, "A signal ended the program.",
                          "Add --gdb to the replay line, and look at the stack."},
    [RUN_TEST_FAILED] = {"test-failed", "", SEVERITY_ERROR,
                         "The program aborted or exited with a failure, and no call had been made "
                         "to fail.",
                         "The notes name what the machine refused. Fall back, or exit with 77 to "
                         "decline the machine."},
    [RUN_DECLINED] = {"declined", "", SEVERITY_WARNING,
                      "The program gave up cleanly on this machine. It is a fault only under "
                      "--strict.",
                      "If the driver must work there, ask for less: smaller blocks, or scattered "
                      "pages."},
};

const struct rule_row *rule_named(const char *name)
{
    for (enum rule rule = RULE_NONE + 1; rule < RULE_COUNT; rule++) {
        if (strcmp(rule_table[rule].name, name) == 0)
            return &rule_table[rule];
    }
    for (enum run_rule rule = 0; rule < RUN_RULE_COUNT; rule++) {
        if (strcmp(run_rules[rule].name, name) == 0)
            return &run_rules[rule];
    }
    return NULL;
}
