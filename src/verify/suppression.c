#include "verify/suppression.h"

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

/* A C++ function's own name: it starts at "Create" in "void* Ring<a::b>::Create<int>". */
static const char *unqualified(const char *function)
{
    const char *name = function;
    int depth = 0;

    for (const char *at = function; *at; at++) {
        depth += (*at == '<' || *at == '[') - (*at == '>' || *at == ']');
        if (depth == 0 && strchr(": ~", *at))
            name = at + 1;
    }
    return name;
}

static bool names_function(const char *name, const char *function)
{
    const char *own = unqualified(function);
    /* A compiler's copies of a function have suffixes, such as .part.0, <int> or [abi:cxx11]. */
    size_t length = strcspn(own, ".<[");

    return strlen(name) == length && strncmp(name, own, length) == 0;
}

const struct rule_suppression *suppression_find(const struct settings *settings, const char *rule,
                                                const char *function)
{
    for (size_t i = 0; i < settings->suppression_count; i++) {
        const struct rule_suppression *known = &settings->suppressions[i];

        if (names_function(known->function, function) && names_rule(known->rule, rule))
            return known;
    }
    return NULL;
}
