/* The one table of rules, which feeds the reports, `pinion rules` and the docs. */
#pragma once

#include "settings/settings.h"

enum rule {
    RULE_NONE,
#define RULE(id, name, codes, severity, meaning, fix) RULE_##id,
#include "verify/rules/all.def"
#undef RULE
    RULE_COUNT
};

struct rule_row {
    const char *name;
    const char *codes; /* Windows' bug check codes, separated by spaces; reports show the first */
    enum rule_severity severity; /* unless the machine says otherwise */
    const char *meaning;
    const char *fix;
};

/* Indexed by enum rule. The row of RULE_NONE is empty. */
extern const struct rule_row rule_table[RULE_COUNT];

/* Whether `pattern` is the rule's name or one of its codes; "0xE6" covers "0xE6/26". */
bool rule_matches(enum rule rule, const char *pattern);

/* NULL if `pattern` matches some rule, or else the name that is nearest to it. */
const char *rule_misspelt(const char *pattern);

/* Fills in each rule's severity on this machine. False, with `error` set, for an unknown rule. */
bool rules_configure(const struct settings *settings, enum rule_severity severities[RULE_COUNT],
                     struct settings_error *error);
