#include "cli/dialect/last_arrays.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support/text_table.h"

static const char *skip_directives(const struct source_text *file, const char *at)
{
    while (*at == '#')
        at = skip_spaces(end_of_line(file, at));
    return at;
}

/* A member of a union is as much the last as any other. */
static bool is_in_union(const struct source_text *file, const char *at)
{
    for (int depth = 0; at > file->code && depth >= 0;) {
        at--;
        depth += (*at == '}') - (*at == '{');
    }
    for (int words = 0; words < 2; words++) {
        at = start_of_word(file, end_of_previous(file, at));
        if (is_word(at, "union"))
            return true;
    }
    return false;
}

static bool follows_a_type(const struct source_text *file, const char *name)
{
    const char *end = end_of_previous(file, name);

    if (end == file->code || starts_with(end - 2 + (end - 1 == file->code), "->"))
        return false;
    return strchr("*>,}", end[-1]) ||
           (is_word_character(end[-1]) && !is_word(start_of_word(file, end), "return"));
}

static bool is_bounds_checked(const char *open)
{
    const char *size = next_token(open);

    return *size != ']' &&
           !(IS_ANY_WORD(size, "0", "1", "ANYSIZE_ARRAY") && *next_token(size) == ']');
}

/* `name[size];` before a closing brace. */
static void find_in_file(struct translation_unit *unit, const struct source_text *file)
{
    for (const char *open = file->code; (open = strchr(open, '[')); open++) {
        const char *name = start_of_word(file, end_of_previous(file, open));
        const char *end = skip_spaces(skip_brackets(open));

        while (*end == '[')
            end = skip_spaces(skip_brackets(end));
        if (*end != ';' || !word_length(name) || !is_bounds_checked(open) ||
            !follows_a_type(file, name) ||
            (*skip_directives(file, next_token(end)) != '}' && !is_in_union(file, name)))
            continue;

        char *word = word_at(name);
        *text_table_slot(&unit->last_arrays, word) = unit;
        free(word);
    }
}

void find_last_arrays(struct translation_unit *unit)
{
    for (const struct unit_file *file = unit->files; file; file = file->next)
        find_in_file(unit, file->text);
}

/* The match of the bracket that ends at `end`. */
static const char *back_over_brackets(const struct source_text *file, const char *end)
{
    char closing = end[-1], opening = (char)(closing == ')' ? '(' : closing == ']' ? '[' : '<');
    int depth = 0;

    do {
        end--;
        depth += (*end == closing) - (*end == opening);
    } while (depth && end > file->code);
    return end;
}

/* The word that ends at `end`, if it can be called or indexed. Else NULL. */
static const char *operand_before(const struct source_text *file, const char *end)
{
    const char *word = start_of_word(file, end);
    const char *previous = start_of_word(file, end_of_previous(file, word));

    if (word == end || is_word(previous, "define") ||
        IS_ANY_WORD(word, "return", "sizeof", "else", "do", "case", "if", "while", "for", "switch"))
        return NULL;
    /* The last word of a directive is no part of the next line. */
    return directive_around(file, word) && end == end_of_previous(file, end_of_line(file, word))
               ? NULL
               : word;
}

/* Where an operand such as `name`, `name(x)[i]` or `(x)` starts, given its end. NULL if unsure. */
static const char *start_of_operand(const struct source_text *file, const char *end)
{
    while (end > file->code && end[-1] == ']')
        end = end_of_previous(file, back_over_brackets(file, end));
    if (end == file->code || end[-1] != ')')
        return operand_before(file, end);

    const char *open = back_over_brackets(file, end);
    const char *before = end_of_previous(file, open);
    if (before > file->code && before == open && before[-1] == '>')
        return operand_before(file, back_over_brackets(file, before));

    const char *function = operand_before(file, before);
    return function ? function : open;
}

/* The `->`, `.` or `::` before `at`, or NULL. */
static const char *selector_before(const struct source_text *file, const char *at)
{
    const char *end = end_of_previous(file, at);

    if (end - file->code >= 2 && (starts_with(end - 2, "->") || starts_with(end - 2, "::")))
        return end - 2;
    return end > file->code && end[-1] == '.' ? end - 1 : NULL;
}

static const char *start_of_chain(const struct source_text *file, const char *selector)
{
    const char *start = NULL;

    for (; selector; selector = start ? selector_before(file, start) : NULL)
        start = start_of_operand(file, end_of_previous(file, selector));
    return start;
}

/* The `->` in `pointer->inner.name`, or NULL if the object is not reached through a pointer. */
static const char *arrow_before(const struct source_text *file, const char *name)
{
    const char *selector = selector_before(file, name);

    while (selector && *selector == '.')
        selector = selector_before(file, start_of_word(file, end_of_previous(file, selector)));
    return selector && *selector == '-' ? selector : NULL;
}

void let_last_arrays_run_on(struct text_edits *edits, const struct translation_unit *unit)
{
    const struct source_text *file = edits->file;

    for (const char *open = file->code; (open = strchr(open, '[')); open++) {
        const char *end = end_of_previous(file, open), *name = start_of_word(file, end);
        char *word = word_at(name);
        const char *arrow =
            text_table_find(unit->last_arrays, word) ? arrow_before(file, name) : NULL;
        const char *start = arrow ? start_of_chain(file, arrow) : NULL;

        free(word);
        if (!start || start == file->code || starts_with(start - 1, "#") ||
            is_word(next_token(open), "0"))
            continue;
        edits_insert(edits, start, "PINION_RUNS_ON((");
        edits_replace(edits, arrow, strlen("->"), "), ");
        edits_insert(edits, end, ")");
    }
}
