#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "cli/project/headers/generators.h"
#include "cli/project/headers/mof.h"
#include "cli/support/files.h"

struct writer {
    FILE *to;
    struct name_table *types; /* the name in C of each of MOF's types, and of each class */
};

/* A class's data items, or a method's parameters in one direction. */
struct structure {
    const char *name;
    const char *qualifier; /* that its members have */
    const struct mof_declaration *members;
};

static const char *qualifier_or(const struct mof_declaration *declaration, const char *name,
                                const char *otherwise)
{
    const char *value = mof_qualifier(declaration, name);

    return value && *value ? value : otherwise;
}

static void write_constants(FILE *to, const struct mof_declaration *declaration)
{
    const struct word_list *names = table_get(declaration->qualifiers, "DefineValues");
    const struct word_list *values = table_get(declaration->qualifiers, "ValueMap");
    const char *quoted = mof_qualifier(declaration, "cpp_quote");

    for (size_t i = 0; names && values && i < names->count && i < values->count; i++)
        fprintf(to, "#define %s %s\n", names->items[i], values->items[i]);
    if (quoted)
        fprintf(to, "%s\n", arena_replaced(arena_replaced(quoted, "\\n", "\n"), "\\\"", "\""));
}

/* Returns whether its size is fixed. Nothing that follows one of another kind has a fixed place. */
static bool write_field(const struct writer *writer, const char *owner,
                        const struct mof_declaration *field, long id)
{
    const char *type = table_get(writer->types, field->type),
               *longest = mof_qualifier(field, "MaxLen");
    const char *bounds = field->count      ? arena_format("[%s]", field->count)
                         : field->is_array ? "[1]"
                                           : "";
    bool is_string = same_name(field->type, "string");
    bool is_fixed = !field->is_array || field->count;

    write_constants(writer->to, field);
    if (is_string && !longest) {
        fprintf(writer->to, "    CHAR VariableData[1];\n");
        is_fixed = false;
    } else {
        /* A string starts with its length. */
        if (is_string || same_name(field->type, "datetime"))
            bounds =
                arena_format("%s[%s]", bounds, is_string ? arena_format("%s + 1", longest) : "25");
        type = type ? type : field->type;
        fprintf(writer->to, "    %s %s%s;\n", type, field->name, bounds);
    }
    if (is_fixed)
        fprintf(writer->to, "#define %s_%s_SIZE sizeof(%s%s)\n", owner, field->name, type, bounds);
    fprintf(writer->to, "#define %s_%s_ID %ld\n", owner, field->name, id);
    return is_fixed;
}

static long data_id(const struct mof_declaration *member)
{
    return strtol(qualifier_or(member, "WmiDataId", "0"), NULL, 10);
}

static int compare_ids(const struct mof_declaration *one, const struct mof_declaration *other)
{
    return (data_id(one) > data_id(other)) - (data_id(one) < data_id(other));
}

static void write_structure(const struct writer *writer, struct structure structure)
{
    const struct mof_declaration *last = NULL;
    bool is_fixed = true;
    long position = 0;

    for (const struct mof_declaration *member = structure.members; member && is_fixed;
         member = member->next) {
        position++;
        if (!mof_qualifier(member, structure.qualifier))
            continue;
        if (!last)
            fprintf(writer->to, "typedef struct _%s {\n", structure.name);
        is_fixed = write_field(writer, structure.name, member,
                               data_id(member) ? data_id(member) : position);
        last = member;
    }
    if (last)
        fprintf(writer->to, "} %s, *P%s;\n", structure.name, structure.name);
    if (last && is_fixed)
        fprintf(writer->to, "#define %s_SIZE (FIELD_OFFSET(%s, %s) + %s_%s_SIZE)\n", structure.name,
                structure.name, last->name, structure.name, last->name);
}

static void write_method(const struct writer *writer, const struct mof_declaration *method)
{
    const char *name = qualifier_or(method, "HeaderName", method->name);

    write_constants(writer->to, method);
    fprintf(writer->to, "#define %s %s\n", name, mof_qualifier(method, "WmiMethodId"));
    write_structure(writer, (struct structure){arena_format("%s_IN", name), "in", method->members});
    write_structure(writer,
                    (struct structure){arena_format("%s_OUT", name), "out", method->members});
}

static void write_class(struct writer *writer, struct mof_declaration *class)
{
    const char *name = qualifier_or(class, "HeaderName", class->name);
    const char *guid = qualifier_or(class, "guid", "");

    table_set(&writer->types, class->name, name);
    write_constants(writer->to, class);
    if (*guid) {
        fprintf(writer->to, "#define %s {%s}\n",
                qualifier_or(class, "GuidName1", arena_format("%sGuid", class->name)),
                guid_numbers(guid, true));
        fprintf(writer->to, "DEFINE_GUID(%s, %s);\n",
                qualifier_or(class, "GuidName2", arena_format("%s_GUID", class->name)),
                guid_numbers(guid, false));
    }
    for (const struct mof_declaration *member = class->members; member; member = member->next) {
        if (member->is_method && mof_qualifier(member, "WmiMethodId"))
            write_method(writer, member);
    }
    DL_SORT(class->members, compare_ids);
    write_structure(writer, (struct structure){name, "WmiDataId", class->members});
}

const char *header_from_mof(const char *path, const char **problem)
{
    static const char *const types[][2] = {
        {"boolean", "BOOLEAN"}, {"uint8", "UCHAR"},  {"sint8", "CHAR"},   {"uint16", "USHORT"},
        {"sint16", "SHORT"},    {"uint32", "ULONG"}, {"sint32", "LONG"},  {"uint64", "ULONGLONG"},
        {"sint64", "LONGLONG"}, {"char16", "WCHAR"}, {"string", "WCHAR"}, {"datetime", "WCHAR"},
        {"real32", "float"},    {"real64", "double"}};
    struct mof_declaration *classes = mof_read(path, problem), *class;
    struct writer writer = {0};
    struct text_stream header;

    DL_FOREACH (classes, class) {
        const char *guid = qualifier_or(class, "guid", NULL);

        if (!*problem && guid && !guid_numbers(guid, false))
            *problem = arena_format("%s:%d: '%.60s' is no GUID", path, class->line, guid);
    }
    if (*problem)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        table_set(&writer.types, types[i][0], types[i][1]);
    fputs("#pragma once\n", writer.to = text_begin(&header));
    DL_FOREACH (classes, class)
        write_class(&writer, class);
    return arena_keep(text_end(&header));
}
