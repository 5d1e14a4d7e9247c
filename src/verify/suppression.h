/* Known findings, which a machine names by rule and function. The command reads them too. */
#pragma once

#include "verify/rules.h"

/* False, with `error` set, if a suppression names no rule. */
bool suppressions_check(const struct settings *settings, struct settings_error *error);

/* The first for this rule and function, or NULL. `function` is as a stack names it. */
const struct rule_suppression *suppression_find(const struct settings *settings, const char *rule,
                                                const char *function);
