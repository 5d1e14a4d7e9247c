#include "cli/dialect/integers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/*
 * Unlike `: int`, this may follow the closing brace. There it wraps 0x80000000 round as Microsoft's
 * compiler does, where clang would refuse the value.
 */
#define AS_INT " __attribute((mode(SI)))"

static bool is_specifier(const char *at)
{
    return IS_ANY_WORD(at, "long", "int", "unsigned", "signed", "double", "const", "volatile",
                       "static", "extern", "register", "typedef", "CONST");
}

/* Changes the type at `at` if it says `long` that many times. Returns what follows the type. */
static const char *shorten_type(struct text_edits *edits, const char *at, int longs_wanted)
{
    const char *last_long = NULL;
    const char *line_end = end_of_line(edits->file, at);
    bool has_int = false, has_double = false;
    int longs = 0;

    for (const char *first = at; is_specifier(at); at = next_token(at)) {
        if (at > line_end && directive_around(edits->file, first))
            break;
        has_int |= is_word(at, "int");
        has_double |= is_word(at, "double");
        if (is_word(at, "long")) {
            last_long = at;
            longs++;
        }
    }
    if (longs == longs_wanted && !has_double)
        edits_replace(edits, last_long, strlen("long"), has_int || longs > 1 ? "    " : "int ");
    return at;
}

/* Drops one L from the integer suffix at `at`, if it has that many. */
static void shorten_suffix(struct text_edits *edits, const char *at, size_t ls_wanted)
{
    size_t length = strspn(at, "uUlL"), before = strspn(at, "uU");

    if (length != word_length(at) || length > 3 || strspn(at + before, "lL") != ls_wanted)
        return;
    edits_replace(edits, at + before, 1, "");
    edits_insert(edits, at + length, " ");
}

static void shorten_number(struct text_edits *edits, const char *at, size_t ls_wanted)
{
    const char *code = edits->file->code;
    const char *digits =
        strncasecmp(at, "0x", 2) == 0 ? "0123456789abcdefABCDEFxX'" : "0123456789bB'";
    const char *suffix = at + strspn(at, digits);
    const char *before = at > code && strchr("+-", at[-1]) ? at - 1 : NULL;
    const char *mantissa = before ? start_of_word(edits->file, before) : NULL;
    bool is_exponent = mantissa && isdigit((unsigned char)*mantissa) && strchr("eEpP", before[-1]);

    if ((at > code && at[-1] == '.') || is_exponent)
        return;
    shorten_suffix(edits, suffix, ls_wanted);
    suffix += strspn(suffix, "uU");
    if (ls_wanted == 2 && IS_ANY_WORD(suffix, "i64", "I64"))
        edits_replace(edits, suffix, strlen("i64"), "L  ");
}

/* Whether the word at `at` is a parameter of the #define that it stands in. */
static bool is_macro_parameter(const struct source_text *file, const char *at)
{
    const char *hash = directive_around(file, at);
    const char *name = hash ? next_token(next_token(hash)) : "";
    const char *open = name + word_length(name);

    if (*open != '(' || !word_length(at))
        return false;

    char *word = word_at(at);
    const char *first = find_word(file, open, word);
    free(word);
    return first && first < skip_brackets(open);
}

/* As in `#define TO_LONG(n) n##L`. An L that is pasted on to something else makes wide text. */
static void shorten_paste(struct text_edits *edits, const char *paste, size_t ls_wanted)
{
    const struct source_text *file = edits->file;
    const char *stem = start_of_word(file, end_of_previous(file, paste));
    const char *suffix = skip_spaces(paste + 2), *end = suffix + word_length(suffix);
    char next = end[strspn(end, " \t")];

    if ((next && strchr("#\"'", next)) || is_macro_parameter(file, suffix) ||
        !(isdigit((unsigned char)*stem) || is_macro_parameter(file, stem)))
        return;
    if (word_length(suffix) > 1)
        shorten_suffix(edits, suffix, ls_wanted);
    else if (ls_wanted == 1 && tolower(*suffix) == 'l')
        edits_replace(edits, paste, (size_t)(end - paste), "");
}

/* As in Linux's `_AC(1, UL)`, where the macro pastes the two. */
static void shorten_argument(struct text_edits *edits, const char *comma, size_t ls_wanted)
{
    const char *word = next_token(comma);

    if (IS_ANY_WORD(word, "UL", "ULL") && *next_token(word) == ')' &&
        !is_macro_parameter(edits->file, word))
        shorten_suffix(edits, word, ls_wanted);
}

static void shorten(struct text_edits *edits, int longs)
{
    for (const char *at = skip_spaces(edits->file->code); *at;) {
        if (*at == '#' && is_word(next_token(at), "include")) {
            at = skip_spaces(end_of_line(edits->file, at));
            continue;
        }
        if (is_specifier(at)) {
            at = shorten_type(edits, at, longs);
            continue;
        }
        if (starts_with(at, "##"))
            shorten_paste(edits, at, (size_t)longs);
        else if (isdigit((unsigned char)*at))
            shorten_number(edits, at, (size_t)longs);
        else if (*at == ',')
            shorten_argument(edits, at, (size_t)longs);
        at = next_token(at);
    }
}

void narrow_long(struct text_edits *edits)
{
    shorten(edits, 1);
}

void rename_long_long(struct text_edits *edits)
{
    shorten(edits, 2);
}

/* What follows the keyword at `at` and its tag, which a macro may paste together. */
static const char *skip_tag(const char *at)
{
    at = next_token(at);
    if (starts_with(at, "_Enum_is_bitflag_"))
        at = next_token(at);
    if (word_length(at))
        at = next_token(at);
    while (starts_with(at, "##"))
        at = next_token(skip_spaces(at + 2));
    return at;
}

static bool has_own_type(const char *keyword)
{
    return IS_ANY_WORD(next_token(keyword), "class", "struct") || *skip_tag(keyword) == ':';
}

/* In C++, other mentions may name a member, or an enumeration that has a type of its own. */
static bool may_declare(const struct source_text *file, const char *keyword, bool is_cxx)
{
    return word_length(next_token(keyword)) &&
           (!is_cxx || *skip_tag(keyword) == ';' ||
            is_word(start_of_word(file, end_of_previous(file, keyword)), "typedef"));
}

void make_enumerations_int(struct text_edits *edits, bool is_cxx)
{
    const struct source_text *file = edits->file;

    for (const char *at = file->code; (at = find_word(file, at, "enum")); at++) {
        const char *open = skip_tag(at);
        const char *end = *open == '{' ? skip_brackets(open) : NULL;

        if (has_own_type(at))
            continue;
        if (end && (!directive_around(file, at) || end <= end_of_line(file, at)))
            edits_insert(edits, end, AS_INT);
        else if (end || may_declare(file, at, is_cxx))
            edits_insert(edits, at + strlen("enum"), AS_INT);
    }
}

const char *find_unsigned_enumeration(const struct source_text *file)
{
    for (const char *at = file->code; (at = find_word(file, at, "enum")); at++) {
        const char *open = skip_tag(at);

        if (*open != '{' || has_own_type(at))
            continue;
        if (open != next_token(at) || *skip_spaces(skip_brackets(open)) != ';')
            return at;
    }
    return NULL;
}
