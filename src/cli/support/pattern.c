#include "cli/support/pattern.h"

#include <stdio.h>
#include <string.h>

#include "cli/support/base.h"

enum {
    MAX_LINE = 4096
};

static bool match_line(struct line_pattern *pattern, const char *start, const char *end,
                       struct line_match *match)
{
    regmatch_t groups[MAX_GROUPS + 1];
    char line[MAX_LINE];

    if (!pattern->compiled && regcomp(&pattern->regex, pattern->source, REG_EXTENDED) != 0)
        die("cannot compile the pattern %s", pattern->source);
    pattern->compiled = true;
    snprintf(line, sizeof line, "%.*s", (int)(end - start), start);
    if (regexec(&pattern->regex, line, COUNT_OF(groups), groups, 0) != 0)
        return false;
    match->start = start;
    match->end = end;
    for (size_t i = 0; i < MAX_GROUPS; i++) {
        const regmatch_t *group = &groups[i + 1];

        snprintf(match->groups[i], sizeof match->groups[i], "%.*s", group->rm_eo - group->rm_so,
                 group->rm_so < 0 ? "" : line + group->rm_so);
    }
    return true;
}

bool pattern_find(struct line_pattern *pattern, const char *text, struct line_match *match)
{
    for (const char *found; (found = strstr(text, pattern->hint));) {
        const char *newline = memrchr(text, '\n', (size_t)(found - text));
        const char *end = strchrnul(found, '\n');

        if (match_line(pattern, newline ? newline + 1 : text, end, match))
            return true;
        text = end;
    }
    return false;
}
