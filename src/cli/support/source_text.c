#include "cli/support/source_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "cli/support/files.h"

static struct source_text *known;

static const char *end_of_line_comment(const char *text)
{
    while (*text && *text != '\n')
        text += starts_with(text, "\\\r\n") ? 3 : starts_with(text, "\\\n") ? 2 : 1;
    return text;
}

/* A quote that its line does not close, as in `#error don't`, ends with the line. */
static const char *closing_quote(const char *open)
{
    const char *text = open + 1;

    while (*text && *text != *open && *text != '\n')
        text += starts_with(text, "\\\r\n") ? 3 : text[0] == '\\' && text[1] ? 2 : 1;
    return text;
}

static char *blank(char *from, const char *to)
{
    for (; from < to; from++) {
        if (*from != '\n')
            *from = ' ';
    }
    return from;
}

static char *code_of(const char *text)
{
    char *code = text_copy(text);

    for (char *at = code; *at;) {
        if (at[0] == '/' && at[1] == '/') {
            at = blank(at, end_of_line_comment(at));
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");

            at = blank(at, end ? end + 2 : strchr(at, '\0'));
        } else if (*at == '"' || *at == '\'') {
            at = blank(at + 1, closing_quote(at));
            at += *at != '\0';
        } else {
            at++;
        }
    }
    return code;
}

/* With no byte order mark, one half of the first character is 0. */
static bool is_utf16(const char *text, size_t size)
{
    return starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF") ||
           (size >= 2 && !text[0] != !text[1]);
}

static struct source_text *load(const char *path, const char *real_path)
{
    size_t size = 0;
    char *text = file_read(path, &size);

    if (!text)
        return NULL;

    struct source_text *file = allocate(sizeof *file);
    file->path = text_copy(path);
    file->real_path = text_copy(real_path);
    file->is_utf16 = is_utf16(text, size);
    if (file->is_utf16)
        text[0] = '\0';
    if (starts_with(text, "\xEF\xBB\xBF"))
        memset(text, ' ', 3);
    file->text = text;
    file->code = code_of(text);
    LL_PREPEND(known, file);
    return file;
}

struct source_text *source_text_of(const char *path)
{
    char *real_path = realpath(path, NULL);
    struct source_text *file = known;

    if (!real_path)
        return NULL;
    while (file && !same_text(file->real_path, real_path))
        file = file->next;
    if (!file)
        file = load(path, real_path);
    free(real_path);
    return file;
}

bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

size_t word_length(const char *text)
{
    size_t length = 0;

    while (is_word_character(text[length]))
        length++;
    return length;
}

const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\r\n\\");
}

const char *find_word(const struct source_text *file, const char *from, const char *word)
{
    for (const char *at = from; (at = strstr(at, word)); at++) {
        if ((at == file->code || !is_word_character(at[-1])) && word_length(at) == strlen(word))
            return at;
    }
    return NULL;
}

const char *end_of_previous(const struct source_text *file, const char *at)
{
    while (at > file->code && strchr(" \t\r\n\\", at[-1]))
        at--;
    return at;
}

const char *skip_parentheses(const char *open)
{
    int depth = 0;

    do {
        depth += (*open == '(') - (*open == ')');
        open++;
    } while (depth && *open);
    return open;
}

int line_number(const struct source_text *file, const char *at)
{
    int line = 1;

    for (const char *text = file->code; text < at; text++)
        line += *text == '\n';
    return line;
}

bool defines_function(const struct source_text *file, const char *name)
{
    for (const char *at = file->code; (at = find_word(file, at, name)); at++) {
        const char *open = skip_spaces(at + strlen(name));

        if (*open == '(' && *skip_spaces(skip_parentheses(open)) == '{')
            return true;
    }
    return false;
}

bool declares_inline(const struct source_text *file, const char *name)
{
    for (const char *at = file->code; (at = find_word(file, at, name)); at++) {
        for (const char *before = at; before > file->code && !strchr(";{}", before[-1]);) {
            if (strncasecmp(--before, "inline", strlen("inline")) == 0)
                return true;
        }
    }
    return false;
}
