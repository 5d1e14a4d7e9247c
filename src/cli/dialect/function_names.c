#include "cli/dialect/function_names.h"

#include <string.h>

#include "cli/support/files.h"

#define FUNCTION "__FUNCTION__"

/* Beside a word, or as a macro's first argument, it may be joined once macros are expanded. */
static bool may_join(const struct source_text *file)
{
    for (const char *at = file->code; (at = find_word(file, at, FUNCTION)); at++) {
        const char *before = end_of_previous(file, at);
        char previous = (char)(before > file->code ? before[-1] : ';');
        char next = *skip_spaces(at + strlen(FUNCTION));

        if (strchr("\"(", previous) || is_word_character(previous) || next == '"' ||
            is_word_character(next))
            return true;
    }
    return find_word(file, file->code, "__FUNCTIONW__");
}

struct name {
    const char *start;
    int length;
};

/* The name, qualified or not, that ends before the parenthesis at `open`. */
static struct name name_before(const struct source_text *file, const char *open)
{
    const char *end = end_of_previous(file, open);
    const char *start = end;

    while (start > file->code && (is_word_character(start[-1]) || strchr(":~", start[-1])))
        start--;
    return (struct name){start, (int)(end - start)};
}

/*
 * The brace that closes the body at `open`. Conditionals can unbalance the braces, so in a body
 * that opens in the first column, only a brace in that column counts.
 */
static const char *end_of_body(const char *open)
{
    const char *in_first_column = open[-1] == '\n' ? strstr(open, "\n}") : NULL;
    const char *at = open;

    for (int depth = 0; *at; at++) {
        depth += (*at == '{') - (*at == '}');
        if (!depth)
            break;
    }
    return in_first_column && in_first_column < at ? in_first_column + 1 : at;
}

struct table {
    FILE *to;
    const char *done; /* the start of the first line that has no entry yet */
    int line;
};

static void name_lines_through(struct table *table, const char *last, struct name name)
{
    for (; *table->done && table->done <= last; table->line++) {
        fprintf(table->to, "#define PINION_FUNCTION_%d \"%.*s\"\n", table->line, name.length,
                name.start);
        table->done = strchrnul(table->done, '\n');
        table->done += *table->done != '\0';
    }
}

/* A brace opens a function if a parameter list came before it. The last list is the function's. */
static void write_table(FILE *to, const struct source_text *file)
{
    struct table table = {to, file->code, 1};
    struct name name = {"", 0};
    bool in_initialisers = false;
    const char *at = file->code;

    while (*at) {
        if (*at == '#') {
            at = end_of_line(file, at);
        } else if (*at == '(') {
            if (!in_initialisers)
                name = name_before(file, at);
            at = skip_brackets(at);
            in_initialisers |= *skip_spaces(at) == ':';
        } else if (*at == '{' && name.length) {
            at = end_of_body(at);
            name_lines_through(&table, at, name);
        } else if (strchr(";{}", *at++)) {
            name.length = 0;
            in_initialisers = false;
        }
    }
    name_lines_through(&table, at, (struct name){"", 0});
}

char *function_names_header(const struct translation_unit *unit)
{
    const struct unit_file *file = unit->files;
    struct text_stream header;

    while (file && !may_join(file->text))
        file = file->next;
    if (!file)
        return NULL;
    fputs("#pragma GCC system_header\n#include <wdk/function_name.h>\n", text_begin(&header));
    write_table(header.to, unit->source);
    return text_end(&header);
}
