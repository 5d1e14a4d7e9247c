#include "cli/project/inf/inf_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "cli/project/document.h"

/* Old editors end a file with Ctrl-Z. */
#define BLANKS " \t\r\x1A"

struct inf_section {
    struct inf_line *lines;
};

struct reader {
    struct inf_file *file;
    const char *at;
    int line;
};

static bool is_strings(const char *section)
{
    return same_name(section, "Strings") ||
           strncasecmp(section, "Strings.", strlen("Strings.")) == 0;
}

static void fail(struct inf_file *file, int line, const char *cause)
{
    if (!file->problem)
        file->problem = arena_format("%s:%d: %s", file->path, line, cause);
}

static const char *too_long(void)
{
    return arena_format("a field is longer than the limit of %d bytes", INF_MAX_FIELD);
}

/* Moves to the next line, if only a comment follows the backslash at reader->at. */
static bool continues(struct reader *reader)
{
    const char *next = reader->at + strspn(reader->at, "\\");

    if (next == reader->at || !strchr(";\n", *(next += strspn(next, BLANKS))))
        return false;
    next = strchrnul(next, '\n');
    reader->line += *next == '\n';
    reader->at = next + (*next == '\n');
    reader->at += strspn(reader->at, BLANKS);
    return true;
}

/* Reads up to one of `ends` outside quotes. Blanks count only inside the field, or in quotes. */
static const char *read_field(struct reader *reader, const char *ends)
{
    char text[INF_MAX_FIELD];
    size_t length = 0, kept = 0;
    bool is_quoted = false;

    reader->at += strspn(reader->at, BLANKS);
    while (*reader->at && *reader->at != '\n' && (is_quoted || !strchr(ends, *reader->at))) {
        if (!is_quoted && continues(reader))
            continue;

        char next = *reader->at++;
        if (length == sizeof text) {
            fail(reader->file, reader->line, too_long());
            break;
        }
        if (next == '"' && !(is_quoted && *reader->at == '"')) {
            is_quoted = !is_quoted;
            continue;
        }
        reader->at += next == '"';
        text[length++] = next;
        if (next != '\r' && (is_quoted || !strchr(BLANKS, next)))
            kept = length;
    }
    return arena_slice(text, kept);
}

/* A string's value is one field, commas and all. */
static struct inf_line *read_line(struct reader *reader, bool is_string)
{
    struct inf_line *line = arena_allocate(sizeof *line);
    const char *field;

    *line = (struct inf_line){.key = "", .number = reader->line};
    field = read_field(reader, "=,;");
    if (*reader->at == '=') {
        line->key = field;
        reader->at++;
        field = read_field(reader, is_string ? ";" : ",;");
    }
    for (arena_add(&line->fields, field); *reader->at == ',';) {
        reader->at++;
        arena_add(&line->fields, read_field(reader, ",;"));
    }
    return line;
}

/* Sections of one name are one section. */
static struct inf_section *open_section(struct reader *reader, const char **name)
{
    size_t length = strcspn(++reader->at, "]\n");

    if (reader->at[length] != ']')
        fail(reader->file, reader->line, "the name of a section has no closing ]");
    *name = arena_trimmed(arena_slice(reader->at, length));

    struct inf_section *section = table_get(reader->file->sections, *name);
    if (!section)
        table_set(&reader->file->sections, *name, section = arena_allocate(sizeof *section));
    return section;
}

static void read_sections(struct inf_file *file, const char *text)
{
    struct reader reader = {file, text, 1};
    struct inf_section *section = NULL;
    const char *name = "";

    while (*(reader.at += strspn(reader.at, BLANKS)) && !file->problem) {
        if (*reader.at == '[') {
            section = open_section(&reader, &name);
        } else if (section && !strchr(";\n", *reader.at)) {
            struct inf_line *line = read_line(&reader, is_strings(name));

            DL_APPEND(section->lines, line);
        }
        reader.at = strchrnul(reader.at, '\n');
        reader.at += *reader.at == '\n';
        reader.line++;
    }
}

/* The numbers are those of folders. An unknown name stays as it is written, as on Windows. */
static struct name_table *strings_of(const struct inf_file *file)
{
    static const char *const sections[] = {"Strings", "Strings.0009", "Strings.0409"};
    struct name_table *strings = NULL;

    table_set(&strings, "", "%");
    table_set(&strings, "10", "C:\\Windows");
    table_set(&strings, "11", "C:\\Windows\\System32");
    table_set(&strings, "12", "C:\\Windows\\System32\\drivers");
    table_set(&strings, "13", "C:\\Windows\\System32\\DriverStore\\FileRepository\\driver");
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        for (const struct inf_line *line = inf_lines(file, sections[i]); line; line = line->next) {
            if (*line->key)
                table_set(&strings, line->key, arena_replaced(inf_field(line, 0), "%%", "%"));
        }
    }
    return strings;
}

/* NULL if the result would be too long. */
static const char *with_strings(const struct name_table *strings, const char *field)
{
    struct word_list pieces = {0};
    size_t length = 0;

    for (const char *open, *close; (open = strchr(field, '%')) && (close = strchr(open + 1, '%'));
         field = close + 1) {
        const char *value = table_get(strings, arena_slice(open + 1, (size_t)(close - open - 1)));

        arena_add(&pieces, arena_slice(field, (size_t)((value ? open : close + 1) - field)));
        arena_add(&pieces, value ? value : "");
        if (value && (length += strlen(value)) > INF_MAX_FIELD)
            return NULL;
    }
    arena_add(&pieces, field);
    return pieces.count == 1 ? field : arena_joined(&pieces, "");
}

static void put_in_strings(struct inf_file *file)
{
    const struct name_table *strings = strings_of(file);
    struct word_list names = table_names(file->sections);
    size_t size_before = arena_size();

    for (size_t i = 0; i < names.count; i++) {
        const struct inf_line *line =
            is_strings(names.items[i]) ? NULL : inf_lines(file, names.items[i]);

        for (; line && !file->problem; line = line->next) {
            for (size_t field = 0; field < line->fields.count && !file->problem; field++) {
                if (!(line->fields.items[field] = with_strings(strings, line->fields.items[field])))
                    fail(file, line->number, too_long());
                if (arena_size() - size_before > 32UL * DOCUMENT_MAX_MIB << 20)
                    fail(file, line->number, "the strings make the file too large");
            }
        }
    }
}

struct inf_file *inf_read(const char *path)
{
    struct inf_file *file = arena_allocate(sizeof *file);
    const char *text = document_text(path, &file->problem);

    file->path = path;
    if (text)
        read_sections(file,
                      arena_replaced(strchr(text, '\n') ? text : arena_replaced(text, "\r", "\n"),
                                     "$ARCH$", "amd64"));
    if (!file->problem)
        put_in_strings(file);
    return file;
}

bool inf_has_section(const struct inf_file *file, const char *name)
{
    return table_get(file->sections, name);
}

const struct inf_line *inf_lines(const struct inf_file *file, const char *section)
{
    const struct inf_section *found = table_get(file->sections, section);

    return found ? found->lines : NULL;
}

const char *inf_field(const struct inf_line *line, size_t index)
{
    return index < line->fields.count ? line->fields.items[index] : "";
}

struct word_list inf_values(const struct inf_file *file, const char *section, const char *key)
{
    struct word_list values = {0};

    for (const struct inf_line *line = inf_lines(file, section); line; line = line->next) {
        for (size_t i = 0; i < line->fields.count && same_name(line->key, key); i++) {
            if (*line->fields.items[i])
                arena_add(&values, line->fields.items[i]);
        }
    }
    return values;
}

const char *inf_value(const struct inf_file *file, const char *section, const char *key)
{
    struct word_list values = inf_values(file, section, key);

    return values.count ? values.items[0] : "";
}

bool inf_number(const char *field, unsigned long long *number)
{
    char *end;

    errno = 0;
    *number = strtoull(field, &end, strncasecmp(field, "0x", 2) == 0 ? 16 : 10);
    return !*end && !errno;
}
