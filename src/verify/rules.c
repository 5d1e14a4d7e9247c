#include "verify/rules.h"

#include <string.h>

#include "settings/nearest.h"
#include "verify/suppression.h"

const struct rule_row rule_table[RULE_COUNT] = {
#define RULE(id, name, codes, severity, meaning, fix)                                              \
    [RULE_##id] = {name, codes, SEVERITY_##severity, meaning, fix},
#include "verify/rules/all.def"
#undef RULE
};

bool rule_matches(enum rule rule, const char *pattern)
{
    size_t length = strlen(pattern);

    if (strcasecmp(rule_table[rule].name, pattern) == 0)
        return true;
    for (const char *code = rule_table[rule].codes; length && *code; code += strspn(code, " ")) {
        if (strncasecmp(code, pattern, length) == 0 && strchr(" /.", code[length]))
            return true;
        code += strcspn(code, " ");
    }
    return false;
}

const char *rule_misspelt(const char *pattern)
{
    struct nearest_word nearest = {.typed = pattern};

    for (enum rule rule = RULE_NONE + 1; rule < RULE_COUNT; rule++) {
        if (rule_matches(rule, pattern))
            return NULL;
        nearest_offer(&nearest, rule_table[rule].name);
    }
    return nearest.best;
}

bool rules_configure(const struct settings *settings, enum rule_severity severities[RULE_COUNT],
                     struct settings_error *error)
{
    for (enum rule rule = RULE_NONE; rule < RULE_COUNT; rule++)
        severities[rule] = rule_table[rule].severity;
    for (size_t i = 0; i < settings->rule_count; i++) {
        const struct rule_setting *setting = &settings->rules[i];
        const char *nearest = rule_misspelt(setting->name);

        if (nearest)
            return settings_fail(error, setting->origin, "unknown rule '%s'; the nearest is '%s'",
                                 setting->name, nearest);
        for (enum rule rule = RULE_NONE + 1; rule < RULE_COUNT; rule++) {
            if (rule_matches(rule, setting->name))
                severities[rule] = (enum rule_severity)setting->severity;
        }
    }
    return suppressions_check(settings, error);
}
