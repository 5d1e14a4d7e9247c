#include "cli/project/inf/add_reg.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "cli/support/files.h"
#include "settings/installation.h"

/* The flags of an AddReg line. */
enum {
    ADD_BINARY = 0x1,
    ADD_NO_CLOBBER = 0x2,
    ADD_DELETE = 0x4,
    ADD_APPEND = 0x8,
    ADD_KEY_ONLY = 0x10 | 0x2000,
    ADD_OVERWRITE_ONLY = 0x20,
};

enum {
    FIELD_ROOT,
    FIELD_SUBKEY,
    FIELD_NAME,
    FIELD_FLAGS,
    FIELD_DATA
};

static const char *path_of(const char *key, const char *name)
{
    return arena_format("%s\n%s", key, name ? name : "\n");
}

static struct inf_value *find(const struct inf_installation *in, const char *key, const char *name)
{
    struct inf_value *value = table_get(in->values_by_path, path_of(key, name));

    return value && !value->is_deleted ? value : NULL;
}

static void store(struct inf_installation *to, struct inf_value value)
{
    struct inf_value *old = find(to, value.key, value.name), *new = arena_allocate(sizeof *new);

    if (old)
        old->is_deleted = true;
    *new = value;
    DL_APPEND(to->values, new);
    table_set(&to->values_by_path, path_of(value.key, value.name), new);
}

void inf_set_text(struct inf_installation *to, const char *key, const char *name, const char *text)
{
    store(to,
          (struct inf_value){
              .key = key, .name = name, .form = VALUE_TEXT, .data = text, .size = strlen(text)});
}

void inf_set_number(struct inf_installation *to, const char *key, const char *name, uint32_t number)
{
    store(to, (struct inf_value){.key = key,
                                 .name = name,
                                 .form = VALUE_DWORD,
                                 .data = arena_slice((const char *)&number, sizeof number),
                                 .size = sizeof number});
}

static bool read_bytes(struct inf_value *value, const struct inf_line *line)
{
    char *bytes = arena_allocate(line->fields.count);

    value->data = bytes;
    for (size_t i = FIELD_DATA; i < line->fields.count; i++) {
        char *end;
        unsigned long byte = strtoul(line->fields.items[i], &end, 16);

        if (*end || byte > UINT8_MAX)
            return false;
        if (*line->fields.items[i])
            bytes[value->size++] = (char)byte;
    }
    return true;
}

/* A number is one field, or else one field for each of its bytes. */
static bool read_number(struct inf_value *value, const struct inf_line *line, size_t size)
{
    unsigned long long number;

    if (line->fields.count == FIELD_DATA + size)
        return read_bytes(value, line) && value->size == size;
    if (!inf_number(inf_field(line, FIELD_DATA), &number))
        return false;
    value->data = arena_slice((const char *)&number, value->size = size);
    return size == sizeof number || number <= UINT32_MAX || (long long)number == (int32_t)number;
}

static void read_list(struct inf_value *value, const struct inf_line *line,
                      const struct inf_value *start)
{
    struct name_table *present = NULL;
    struct text_stream list;

    text_begin(&list);
    for (size_t at = 0; start && at < start->size; at += strlen(start->data + at) + 1) {
        table_set(&present, start->data + at, start);
        fprintf(list.to, "%s%c", start->data + at, '\0');
    }
    for (size_t i = FIELD_DATA; i < line->fields.count; i++) {
        if (*line->fields.items[i] && !table_get(present, line->fields.items[i]))
            fprintf(list.to, "%s%c", line->fields.items[i], '\0');
    }
    value->data = arena_keep(text_end(&list));
    value->size = list.length;
}

static bool read_data(struct inf_value *value, const struct inf_line *line,
                      unsigned long long flags, const struct inf_value *old)
{
    unsigned long long type = flags >> 16;

    if (flags & ADD_BINARY) {
        value->form = type == 1 || type == 4 ? VALUE_DWORD : type == 11 ? VALUE_QWORD : VALUE_BYTES;
        return value->form == VALUE_BYTES
                   ? read_bytes(value, line)
                   : read_number(value, line, value->form == VALUE_DWORD ? 4 : 8);
    }
    value->form = type == 1 ? VALUE_TEXT_LIST : type == 2 ? VALUE_EXPANDABLE_TEXT : VALUE_TEXT;
    value->data = inf_field(line, FIELD_DATA);
    value->size = strlen(value->data);
    if (value->form == VALUE_TEXT_LIST)
        read_list(value, line,
                  flags & ADD_APPEND && old && old->form == VALUE_TEXT_LIST ? old : NULL);
    return type <= 2;
}

static const char *key_of(const struct inf_line *line, const char *relative_key)
{
    const char *const roots[][2] = {{"HKR", relative_key},
                                    {"HKLM", "HKLM"},
                                    {"HKCR", "HKLM\\Software\\Classes"},
                                    {"HKU", "\\Registry\\User"},
                                    {"HKCU", "\\Registry\\User\\.Default"}};
    struct word_list parts = arena_split(inf_field(line, FIELD_SUBKEY), "\\");

    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        if (same_name(inf_field(line, FIELD_ROOT), roots[i][0]))
            return arena_format("%s%s%s", roots[i][1], parts.count ? "\\" : "",
                                arena_joined(&parts, "\\"));
    }
    return NULL;
}

/* NULL, or what is wrong with the line. */
static const char *add_line(struct inf_installation *to, const struct inf_line *line,
                            const char *relative_key)
{
    struct inf_value value = {.key = key_of(line, relative_key),
                              .name = inf_field(line, FIELD_NAME)};
    unsigned long long flags;

    if (!value.key)
        return arena_format("'%s' is no root of the registry", inf_field(line, FIELD_ROOT));
    if (!inf_number(inf_field(line, FIELD_FLAGS), &flags))
        return arena_format("the flags '%s' are no number", inf_field(line, FIELD_FLAGS));

    struct inf_value *old = find(to, value.key, value.name);
    if (flags & ADD_DELETE) {
        if (old)
            old->is_deleted = true;
    } else if (flags & ADD_KEY_ONLY || (!*value.name && line->fields.count <= FIELD_DATA)) {
        store(to, (struct inf_value){.key = value.key});
    } else if (!(flags & (old ? ADD_NO_CLOBBER : ADD_OVERWRITE_ONLY))) {
        if (!read_data(&value, line, flags, old))
            return arena_format("'%s' is no value of the type that the flags give",
                                inf_field(line, FIELD_DATA));
        store(to, value);
    }
    return NULL;
}

void inf_add_registry(struct inf_installation *to, const struct inf_file *file, const char *section,
                      const char *relative_key)
{
    for (const struct inf_line *line = inf_lines(file, section); line; line = line->next) {
        const char *mistake = add_line(to, line, relative_key);

        if (mistake)
            arena_add(&to->warnings, arena_format("%s:%d: %s, so the line is left out", file->path,
                                                  line->number, mistake));
    }
}

void inf_set_keyword_defaults(struct inf_installation *to)
{
    static const char parameters[] = INSTALLED_DEVICE "\\Ndi\\Params\\";

    for (const struct inf_value *value = to->values; value; value = value->next) {
        if (value->is_deleted || !value->name || !same_name(value->name, "Default") ||
            strncasecmp(value->key, parameters, strlen(parameters)) != 0)
            continue;

        struct inf_value setting = *value;
        setting.key = INSTALLED_DEVICE;
        setting.name = value->key + strlen(parameters);
        if (value->size && !strchr(setting.name, '\\') && !find(to, setting.key, setting.name))
            store(to, setting);
    }
}
