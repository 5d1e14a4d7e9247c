#include "cli/dialect/casts.h"

static bool is_type_word(const char *at)
{
    return IS_ANY_WORD(at, "unsigned", "signed", "char", "short", "int", "long", "__int8",
                       "__int16", "__int32", "__int64");
}

void join_type_words(struct text_edits *edits)
{
    const struct source_text *file = edits->file;

    for (const char *at = skip_spaces(file->code); *at; at = next_token(at)) {
        if (!is_type_word(at))
            continue;

        const char *first = at, *line_end = end_of_line(file, at);
        while (next_token(at) < line_end && is_type_word(next_token(at)))
            at = next_token(at);

        /* A macro for `long long` alone may be used after `unsigned`. */
        bool ends_macro = next_token(at) >= line_end && directive_around(file, first) &&
                          IS_ANY_WORD(first, "unsigned", "signed");
        if (at != first && (ends_macro || *next_token(at) == '(')) {
            edits_insert(edits, first, "__typeof__(");
            edits_insert(edits, at + word_length(at), ")");
        }
    }
}
