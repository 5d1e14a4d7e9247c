/* What only the command can see of a run. No machine can turn these off, and no test take them. */
#pragma once

#include "verify/rules.h"

enum run_rule {
    RUN_SANITIZER_REPORT,
    RUN_UNDEFINED_BEHAVIOR,
    RUN_FATAL_SIGNAL,
    RUN_TEST_FAILED,
    RUN_DECLINED,
    RUN_RULE_COUNT
};

extern const struct rule_row run_rules[RUN_RULE_COUNT];

/* The row with this name, in either table, or NULL. */
const struct rule_row *rule_named(const char *name);
