#include "verify/suppression.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "settings/nearest.h"
#include "verify/run_rules.h"

static bool is_run_rule(const char *name, struct nearest_word *nearest)
{
    for (enum run_rule rule = 0; rule < RUN_RULE_COUNT; rule++) {
        if (strcasecmp(run_rules[rule].name, name) == 0)
            return true;
        nearest_offer(nearest, run_rules[rule].name);
    }
    return false;
}

bool suppressions_check(const struct settings *settings, struct settings_error *error)
{
    for (size_t i = 0; i < settings->suppression_count; i++) {
        const struct rule_suppression *known = &settings->suppressions[i];
        const char *library_rule = rule_misspelt(known->rule);
        struct nearest_word nearest = {.typed = known->rule};

        if (!library_rule || is_run_rule(known->rule, &nearest))
            continue;
        nearest_offer(&nearest, library_rule);
        return settings_fail(error, known->origin, "unknown rule '%s'; the nearest is '%s'",
                             known->rule, nearest.best);
    }
    return true;
}

static bool names_rule(const char *pattern, const char *name)
{
    for (enum rule rule = RULE_NONE + 1; rule < RULE_COUNT; rule++) {
        if (strcmp(rule_table[rule].name, name) == 0)
            return rule_matches(rule, pattern);
    }
    return strcasecmp(pattern, name) == 0;
}

/* A C++ symbol's own name: "Create" in _ZN4Ring6CreateEv, but "Make" in _Z4Make4Ring. */
static const char *unmangled(const char *symbol, size_t *length)
{
    const char *name = symbol + strlen("_Z");
    bool is_nested = *name == 'N';

    *length = 0;
    for (const char *at = name + strspn(name, "NKL"); isdigit((unsigned char)*at);) {
        char *letters;
        size_t claimed = strtoul(at, &letters, 10);

        name = letters;
        *length = strnlen(name, claimed);
        at = name + *length + (name[*length] == 'L');
        if (!is_nested)
            break;
    }
    return name;
}

static bool names_function(const char *function, const char *symbol)
{
    /* A compiler's copies of a function have suffixes, such as .part.0 or <int>. */
    size_t length = strcspn(symbol, ".<");

    if (strncmp(symbol, "_Z", 2) == 0)
        symbol = unmangled(symbol, &length);
    return strlen(function) == length && strncmp(function, symbol, length) == 0;
}

const struct rule_suppression *suppression_find(const struct settings *settings, const char *rule,
                                                const char *symbol)
{
    for (size_t i = 0; i < settings->suppression_count; i++) {
        const struct rule_suppression *known = &settings->suppressions[i];

        if (names_function(known->function, symbol) && names_rule(known->rule, rule))
            return known;
    }
    return NULL;
}
