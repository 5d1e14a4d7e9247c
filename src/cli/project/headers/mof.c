#include "cli/project/headers/mof.h"

#include <ctype.h>
#include <string.h>
#include <utlist.h>

struct reader {
    const char *path, *at;
    const char *token; /* "" at the end, and after a mistake */
    bool is_string;
    int line;
    const char *problem;
};

static void skip_to(struct reader *reader, const char *end)
{
    for (; reader->at < end; reader->at++)
        reader->line += *reader->at == '\n';
}

/* A #pragma says where the classes go, which does not change them. */
static void skip_blanks(struct reader *reader)
{
    for (const char *start = NULL; reader->at != start;) {
        start = reader->at;
        skip_to(reader, start + strspn(start, " \t\r\n"));

        const char *at = reader->at, *close = starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
        if (*at == '#' || starts_with(at, "//"))
            skip_to(reader, strchrnul(at, '\n'));
        else if (starts_with(at, "/*"))
            skip_to(reader, close ? close + 2 : strchr(at, '\0'));
    }
}

static void advance(struct reader *reader)
{
    skip_blanks(reader);

    const char *start = reader->at, *end = start;
    reader->is_string = *start == '"';
    if (reader->is_string) {
        for (end = ++start; *end && *end != '"'; end++)
            end += *end == '\\' && end[1];
    } else {
        while (isalnum((unsigned char)*end) || (*end && strchr("_-.", *end)))
            end++;
        end += end == start && *end;
    }
    reader->token = arena_slice(start, (size_t)(end - start));
    skip_to(reader, end + (reader->is_string && *end));
}

static bool has_more(const struct reader *reader)
{
    return *reader->token || reader->is_string;
}

static bool take(struct reader *reader, const char *token)
{
    bool is_there = !reader->is_string && same_name(reader->token, token);

    if (is_there)
        advance(reader);
    return is_there;
}

static void fail(struct reader *reader, const char *expected)
{
    if (!reader->problem)
        reader->problem = arena_format("%s:%d: expected %s, not '%.40s'", reader->path,
                                       reader->line, expected, reader->token);
    reader->at = "";
    advance(reader);
}

static void require(struct reader *reader, const char *token)
{
    if (!take(reader, token))
        fail(reader, token);
}

static const char *read_name(struct reader *reader)
{
    const char *name = reader->token;

    if (reader->is_string || !(isalnum((unsigned char)*name) || *name == '_'))
        fail(reader, "a name");
    advance(reader);
    return name;
}

/* Strings that stand side by side are one. */
static struct word_list *read_values(struct reader *reader, const char *close)
{
    struct word_list *values = arena_allocate(sizeof *values);

    while (close && has_more(reader) && !take(reader, close)) {
        struct word_list pieces = {0};

        do {
            arena_add(&pieces, reader->token);
            advance(reader);
        } while (reader->is_string);
        arena_add(values, arena_joined(&pieces, ""));
        take(reader, ",");
    }
    return values;
}

static struct mof_declaration *read_qualifiers(struct reader *reader)
{
    struct mof_declaration *declaration = arena_allocate(sizeof *declaration);

    while (take(reader, "[")) {
        while (has_more(reader) && !take(reader, "]")) {
            const char *name = read_name(reader);

            table_set(&declaration->qualifiers, name,
                      read_values(reader, take(reader, "(")   ? ")"
                                          : take(reader, "{") ? "}"
                                                              : NULL));
            if (take(reader, ":")) {
                while (isalpha((unsigned char)*reader->token))
                    advance(reader);
            }
            take(reader, ",");
        }
    }
    declaration->line = reader->line;
    return declaration;
}

static struct mof_declaration *read_variable(struct reader *reader)
{
    struct mof_declaration *variable = read_qualifiers(reader);

    variable->type = read_name(reader);
    take(reader, "ref");
    variable->name = read_name(reader);
    variable->is_array = take(reader, "[");
    if (variable->is_array && !take(reader, "]")) {
        variable->count = read_name(reader);
        require(reader, "]");
    }
    return variable;
}

static struct mof_declaration *read_member(struct reader *reader)
{
    struct mof_declaration *member = read_variable(reader);

    member->is_method = take(reader, "(");
    while (member->is_method && has_more(reader) && !take(reader, ")")) {
        struct mof_declaration *parameter = read_variable(reader);

        DL_APPEND(member->members, parameter);
        take(reader, ",");
    }
    if (take(reader, "="))
        read_values(reader, ";");
    else
        require(reader, ";");
    return member;
}

static void read_class(struct reader *reader, struct mof_declaration *class)
{
    class->type = "class";
    class->name = read_name(reader);
    if (take(reader, ":"))
        read_name(reader);
    require(reader, "{");
    while (!reader->problem && !take(reader, "}")) {
        struct mof_declaration *member = read_member(reader);

        DL_APPEND(class->members, member);
    }
    take(reader, ";");
}

/* An instance, or the declaration of a qualifier. */
static void skip_statement(struct reader *reader)
{
    for (int depth = 0; has_more(reader) && (depth || !take(reader, ";"));) {
        if (take(reader, "{"))
            depth++;
        else if (take(reader, "}"))
            depth--;
        else
            advance(reader);
    }
}

struct mof_declaration *mof_read(const char *path, const char **problem)
{
    struct reader reader = {.path = path, .at = document_text(path, problem), .line = 1};
    struct mof_declaration *classes = NULL;

    if (!reader.at)
        return NULL;
    for (advance(&reader); has_more(&reader);) {
        struct mof_declaration *class = read_qualifiers(&reader);

        if (take(&reader, "class")) {
            read_class(&reader, class);
            DL_APPEND(classes, class);
        } else if (take(&reader, "instance") || take(&reader, "qualifier")) {
            skip_statement(&reader);
        } else {
            fail(&reader, "a class");
        }
    }
    *problem = reader.problem;
    return classes;
}

const char *mof_qualifier(const struct mof_declaration *declaration, const char *name)
{
    const struct word_list *values = table_get(declaration->qualifiers, name);

    return !values ? NULL : values->count ? values->items[0] : "";
}
