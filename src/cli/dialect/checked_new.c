#include "cli/dialect/checked_new.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/files.h"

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

    const char *end = skip_parentheses(open);
    const char *size_type = strcasestr(open, "size_t");
    const char *next = skip_spaces(end);
    bool is_call = !size_type || size_type > end;
    return is_call || starts_with(next, "noexcept") || starts_with(next, "throw") ? NULL : end;
}

char *with_checked_new(const struct source_text *file)
{
    struct text_stream copy;
    size_t done = 0;

    text_begin(&copy);
    for (const char *at = file->code; (at = find_word(file, at, "operator")); at++) {
        const char *place = place_for_noexcept(at);

        if (place && place > file->code + done) {
            fwrite(file->text + done, 1, (size_t)(place - file->code) - done, copy.to);
            fputs(" noexcept", copy.to);
            done = (size_t)(place - file->code);
        }
    }
    fputs(file->text + done, copy.to);
    text_end(&copy);
    if (done)
        return copy.text;
    free(copy.text);
    return NULL;
}
