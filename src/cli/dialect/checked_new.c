#include "cli/dialect/checked_new.h"

#include <string.h>

/* Where noexcept belongs, if `operator` at `at` begins a declaration of `new` that lacks it. */
static const char *place_for_noexcept(const char *at)
{
    const char *name = skip_spaces(at + strlen("operator"));

    if (!starts_with(name, "new"))
        return NULL;

    const char *open = name + strlen("new");
    open += strspn(open, "[] \t\r\n");
    if (*open != '(')
        return NULL;

    const char *end = skip_brackets(open);
    const char *size_type = strcasestr(open, "size_t");
    const char *next = skip_spaces(end);
    bool is_call = !size_type || size_type > end;
    return is_call || starts_with(next, "noexcept") || starts_with(next, "throw") ? NULL : end;
}

void check_each_new(struct text_edits *edits)
{
    const struct source_text *file = edits->file;

    for (const char *at = file->code; (at = find_word(file, at, "operator")); at++) {
        const char *place = place_for_noexcept(at);

        if (place)
            edits_insert(edits, place, " noexcept");
    }
}
