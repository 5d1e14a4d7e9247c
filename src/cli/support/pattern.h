/* Finding lines in a program's output. */
#pragma once

#include <regex.h>
#include <stdbool.h>

enum {
    MAX_GROUPS = 4
};

struct line_pattern {
    const char *hint;   /* only lines that contain it are tried, since output can be long */
    const char *source; /* an extended regular expression, compiled at its first use */
    bool compiled;
    regex_t regex;
};

struct line_match {
    const char *start; /* of the line */
    const char *end;
    char groups[MAX_GROUPS][1024]; /* from the first parenthesis on; cut short if need be */
};

/* Finds the first line of `text` that matches. */
bool pattern_find(struct line_pattern *pattern, const char *text, struct line_match *match);
