#include "cli/dialect/prototypes.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/files.h"
#include "cli/support/installation.h"

#define CONFLICT "error: conflicting types for '"
#define PREFIX   "pinion_defined_"

static bool is_inline_word(const char *at)
{
    char *word = text_format("%.*s", (int)word_length(at), at);
    bool is_inline = is_one_of(word, (const char *[]){"inline", "_inline", "__inline",
                                                      "__forceinline", "FORCEINLINE", NULL});

    free(word);
    return is_inline;
}

char *with_bare_inlines(const struct source_text *file)
{
    const size_t length = strlen("extern");
    char *text = NULL;

    for (const char *at = file->code; (at = find_word(file, at, "extern")); at += length) {
        if (!is_inline_word(skip_spaces(at + length)))
            continue;
        text = text ? text : text_copy(file->text);
        memset(text + (at - file->code), ' ', length);
    }
    return text;
}

/* Whether clang says that `name`, at `line` of the source, conflicts with the user's own words. */
static bool conflicts(const char *output, const struct translation_unit *unit, int line,
                      const char *name)
{
    char *place = text_format("%s:%d:", unit->path, line);
    char *error = text_format(CONFLICT "%s'", name);
    const char *at = strstr(output, error);
    const char *note = at ? strstr(at, "note: previous declaration") : NULL;
    bool is_found = false;

    if (note) {
        while (at > output && at[-1] != '\n')
            at--;
        while (note[-1] != '\n')
            note--;
        is_found = starts_with(at, place) && !starts_with(note, header_folder());
    }
    free(place);
    free(error);
    return is_found;
}

static bool is_definition(const char *name_end)
{
    const char *open = skip_spaces(name_end);

    return *open == '(' && *skip_spaces(skip_parentheses(open)) == '{';
}

char *with_lenient_prototypes(const struct translation_unit *unit, const char *output)
{
    const struct source_text *file = unit->source;
    struct text_stream source;
    struct word_list names = {0};
    size_t copied = 0;

    if (unit->is_cxx || !unit->is_driver || !strstr(output, CONFLICT))
        return NULL;

    char *mended = with_bare_inlines(file);
    const char *original = mended ? mended : file->text;
    text_begin(&source);
    for (const char *at = file->code; *at; at += word_length(at) ? word_length(at) : 1) {
        if (!word_length(at) || !is_definition(at + word_length(at)))
            continue;

        char *name = text_format("%.*s", (int)word_length(at), at);
        size_t offset = (size_t)(at - file->code);
        if (!conflicts(output, unit, line_number(file, at), name)) {
            free(name);
            continue;
        }
        complain("warning: %s:%d: %s is defined with other types than it was declared with",
                 unit->path, line_number(file, at), name);
        fprintf(source.to, "%.*s" PREFIX, (int)(offset - copied), original + copied);
        copied = offset;
        words_add(&names, name);
    }
    fprintf(source.to, "%s\n", original + copied);
    for (size_t i = 0; i < names.count; i++)
        fprintf(source.to,
                "extern __typeof__(%1$s) %1$s __attribute__((alias(\"" PREFIX "%1$s\")));\n",
                names.items[i]);

    char *text = text_end(&source);
    free(mended);
    if (names.count)
        return text;
    free(text);
    return NULL;
}
