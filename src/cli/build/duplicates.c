#include "cli/build/duplicates.h"

#include <stdlib.h>
#include <string.h>

#include "cli/build/missing.h"
#include "cli/support/pattern.h"
#include "cli/support/source_text.h"

enum {
    PLACE, /* FILE:LINE or, with no debug information, FILE:(SECTION+OFFSET) */
    SYMBOL
};

/* The linker names the function on the line before. */
static bool is_function(const char *output, const struct line_match *match)
{
    char *heading = text_format("in function `%s':\n", match->groups[SYMBOL]);
    size_t length = strlen(heading);
    bool is_found =
        (size_t)(match->start - output) >= length && starts_with(match->start - length, heading);

    free(heading);
    return is_found;
}

/*
 * The linker may name the source for a function of one of its headers. So a C function is taken to
 * be inline unless that file is seen to define it otherwise. C++ merges its own.
 */
static bool is_inline(const struct line_match *match)
{
    const char *place = match->groups[PLACE];
    const char *name = source_name(match->groups[SYMBOL]);
    char *path = text_format("%.*s", (int)(strrchr(place, ':') - place), place);
    const struct source_text *file = source_text_of(path);

    free(path);
    return !strchr(name, '(') &&
           (!file || !defines_function(file, name) || declares_inline(file, name));
}

bool merge_duplicates(struct link_merges *merges, const char *output)
{
    static struct line_pattern duplicate = {"multiple definition of `",
                                            "^(.+:.+): multiple definition of `([^']+)'"};
    bool has_variables = false, has_inlines = false, has_others = false;
    struct line_match match;

    for (const char *at = output; pattern_find(&duplicate, at, &match); at = match.end) {
        if (!is_function(output, &match))
            has_variables = true;
        else if (is_inline(&match))
            has_inlines = true;
        else
            has_others = true;
    }

    /* Variables go first, since allowing duplicates would hide those that are left. */
    bool *needed = has_variables ? &merges->variables : &merges->functions;
    if (has_others || !(has_variables || has_inlines) || *needed)
        return false;
    *needed = true;
    return true;
}
