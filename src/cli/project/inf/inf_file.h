/* The syntax of an INF or INX file: its sections, lines, fields and %strings%. */
#pragma once

#include "cli/project/arena.h"

enum {
    INF_MAX_FIELD = 4 * 4096 /* bytes: Windows allows 4,096 characters */
};

struct inf_line {
    const char *key; /* before the `=`, or "" */
    struct word_list fields;
    int number;
    struct inf_line *prev, *next;
};

struct inf_file {
    const char *path;
    const char *problem; /* why it could not be read, or NULL */
    struct name_table *sections;
};

/* The file is in the arena. Strings are put in, and an INX file's $ARCH$ is amd64. */
struct inf_file *inf_read(const char *path);

bool inf_has_section(const struct inf_file *file, const char *name);

/* NULL if the section is empty or missing. */
const struct inf_line *inf_lines(const struct inf_file *file, const char *section);

/* Empty if the line has no such field. */
const char *inf_field(const struct inf_line *line, size_t index);

/* The fields of all the section's lines with this key, but for the empty ones. */
struct word_list inf_values(const struct inf_file *file, const char *section, const char *key);

/* The first of those, or "". */
const char *inf_value(const struct inf_file *file, const char *section, const char *key);

/* Decimal, or hexadecimal after 0x. An empty field is 0. */
bool inf_number(const char *field, unsigned long long *number);
