#include "cli/sweep/frameworks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/support/pattern.h"
#include "verify/debug_info.h"

#define SHUTDOWN "pinion_shutdown"

enum {
    LINES_ABOUT_SHUTDOWN = 3 /* an assertion may span lines, or test a variable set just above */
};

/* The first two groups are the file and the line, where the framework prints them. */
static struct assertion_form {
    const char *framework;
    struct line_pattern pattern;
    bool ends_process;
} forms[] = {
    {"cmocka", {"Failure!", "\\[   LINE   \\] --- ([^:]+):([0-9]+): error: Failure!"}},
    {"GoogleTest", {": Failure", "^(.+):([0-9]+): Failure$"}},
    {"Unity", {":FAIL", "^(.+):([0-9]+):[^:]+:FAIL"}},
    {"Catch2", {": FAILED:", "^(.+):([0-9]+): FAILED:"}},
    {"doctest", {"ERROR: ", "^(.+):([0-9]+): (FATAL )?ERROR: "}},
    {"Check", {":F:", "^(.+):([0-9]+):F:"}},
    {"Criterion", {"[----] ", "^\\[----\\] (.+):([0-9]+): Assertion [Ff]ailed"}},
    {"TAP", {"not ok", "^ *not ok( |$)"}},
    {"assert", {": Assertion ", "^[^:]*: ([^:]+):([0-9]+): .*Assertion .* failed"}, true},
};

static int line_of(const struct line_match *match)
{
    return (int)strtol(match->groups[1], NULL, 10);
}

struct result_frame *failed_assertion_place(const char *output)
{
    struct result_frame *place = NULL;
    struct line_match match;

    for (size_t i = 0; i < COUNT_OF(forms) && !place; i++) {
        if (pattern_find(&forms[i].pattern, output, &match) && line_of(&match))
            stack_add(&place, short_path(match.groups[0]), line_of(&match), "?");
    }
    return place;
}

static bool follows_shutdown_in_source(const char *path, int line)
{
    FILE *file = line ? fopen(path, "re") : NULL;
    char *text = NULL;
    size_t size = 0;
    bool found = false;

    if (!file)
        return false;
    for (int number = 1; number <= line && getline(&text, &size, file) > 0; number++)
        found |= number > line - LINES_ABOUT_SHUTDOWN && strstr(text, SHUTDOWN);
    free(text);
    fclose(file);
    return found;
}

/* Frameworks buffer what they print, so its order says little. The assertion's text says more. */
static bool is_about_shutdown(const struct line_match *match)
{
    return memmem(match->start, (size_t)(match->end - match->start), SHUTDOWN, strlen(SHUTDOWN)) ||
           follows_shutdown_in_source(match->groups[0], line_of(match));
}

bool assertion_explains_leak(const char *output, const struct result_problem *leak)
{
    const char *leak_printed = strstr(output, leak->message);
    struct line_match match;

    for (struct assertion_form *form = forms; form < forms + COUNT_OF(forms); form++) {
        for (const char *text = output; pattern_find(&form->pattern, text, &match);) {
            if (form->ends_process ? leak_printed && match.start < leak_printed
                                   : !is_about_shutdown(&match))
                return true;
            text = match.end;
        }
    }
    return false;
}

char *signal_caught_by_framework(const char *output)
{
    static struct line_pattern cmocka = {"with exception", "Test failed with exception: ([^(]+)"};
    struct line_match match;

    return pattern_find(&cmocka, output, &match) ? text_copy(match.groups[0]) : NULL;
}
