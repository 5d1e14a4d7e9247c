/* Reading properties and metadata, escapes, values that are unknown, and the limits. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/project/msbuild/evaluator.h"
#include "cli/support/files.h"

/* XML cannot hold these characters, so they can bracket the reason inside an unknown value. */
#define UNKNOWN_START "\1"
#define UNKNOWN_END   "\2"

const char *msbuild_here(const struct msbuild *build, const char *message)
{
    return arena_format("%s:%d: %s", build->at.file->shown,
                        build->at.element ? build->at.element->line : 1, message);
}

void msbuild_fail(struct msbuild *build, const char *message)
{
    build->problem = msbuild_here(build, message);
    longjmp(build->give_up, 1);
}

void msbuild_check_size(struct msbuild *build, size_t length)
{
    if (length > MSBUILD_MAX_VALUE_MIB << 20)
        msbuild_fail(build, arena_format("a value is longer than the limit of %d MiB",
                                         MSBUILD_MAX_VALUE_MIB));
    if (arena_size() - build->memory_at_start > MSBUILD_MAX_MEMORY_MIB << 20)
        msbuild_fail(build, arena_format("the project needs more than the limit of %d MiB",
                                         MSBUILD_MAX_MEMORY_MIB));
}

void msbuild_find_files(struct msbuild *build, const char *pattern, struct word_list *files)
{
    if (!path_expand(pattern, files))
        msbuild_fail(build, arena_format("a wildcard searches more than the limit of %d files",
                                         MAX_FILES_SEARCHED));
    msbuild_check_size(build, 0);
}

void msbuild_descend(struct msbuild *build)
{
    if (++build->nesting > MSBUILD_MAX_NESTING)
        msbuild_fail(build, arena_format("an expression nests deeper than the limit of %d",
                                         MSBUILD_MAX_NESTING));
}

void msbuild_ascend(struct msbuild *build)
{
    build->nesting--;
}

void msbuild_note(struct msbuild *build, struct word_list *notes, const char *message)
{
    if (!table_get(build->noted, message))
        arena_add(notes, message);
    table_set(&build->noted, message, message);
}

const char *msbuild_escape(const char *text)
{
    struct text_stream value;

    text_begin(&value);
    for (; *text; text++)
        fprintf(value.to, strchr("%*?@$();'", *text) ? "%%%02x" : "%c", *text);
    return arena_keep(text_end(&value));
}

const char *msbuild_unescape(const char *value)
{
    char *text = arena_allocate(strlen(value) + 1);

    for (char *end = text; *value; end++) {
        if (*value == '%' && isxdigit((unsigned char)value[1]) &&
            isxdigit((unsigned char)value[2])) {
            *end = (char)strtol((char[]){value[1], value[2], '\0'}, NULL, 16);
            value += 3;
        } else {
            *end = *value++;
        }
    }
    return text;
}

const char *msbuild_unknown(const struct msbuild *build, const char *expression)
{
    const char *reason = msbuild_here(build, arena_format("cannot evaluate %.200s", expression));

    return arena_format(UNKNOWN_START "%s" UNKNOWN_END, msbuild_escape(reason));
}

const char *msbuild_why_unknown(const char *value)
{
    const char *start = strstr(value, UNKNOWN_START);

    return start ? msbuild_unescape(arena_slice(start + 1, strcspn(start + 1, UNKNOWN_END))) : NULL;
}

bool msbuild_leaves_out(struct msbuild *build, const char *value)
{
    const char *reason = msbuild_why_unknown(value);

    if (reason)
        msbuild_note(build, &build->warnings,
                     arena_format("%s, so the %s at %s:%d is left out", reason,
                                  build->at.element->name, build->at.file->shown,
                                  build->at.element->line));
    return reason;
}

/* The reserved properties that describe the project, or the file that is being read. */
static const char *file_property(const struct msbuild *build, const char *name)
{
    bool is_own = strncasecmp(name, "MSBuildThisFile", strlen("MSBuildThisFile")) == 0;

    if (!is_own && strncasecmp(name, "MSBuildProject", strlen("MSBuildProject")) != 0)
        return NULL;

    const char *full = is_own ? build->at.file->full : build->project.full;
    const char *part = name + strlen(is_own ? "MSBuildThisFile" : "MSBuildProject");
    const char *folder = arena_format("%s%s", path_folder(full), is_own ? "\\" : "");
    const char *const parts[][2] = {
        {is_own ? "" : "File", path_name(full)},
        {"Name", path_stem(full)},
        {"Extension", path_extension(full)},
        {"FullPath", full},
        {"Directory", folder},
        {"DirectoryNoRoot", folder + strspn(folder + 2, "\\") + 2},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (same_name(part, parts[i][0]))
            return msbuild_escape(parts[i][1]);
    }
    return NULL;
}

const char *msbuild_environment(const char *name)
{
    size_t length = strlen(name);

    for (char **variable = environ; *variable; variable++) {
        if (strncasecmp(*variable, name, length) == 0 && (*variable)[length] == '=')
            return *variable + length + 1;
    }
    return "";
}

const char *msbuild_property(const struct msbuild *build, const char *name)
{
    const char *value = file_property(build, name);

    if (!value)
        value = table_get(build->global_properties, name);
    if (!value)
        value = table_get(build->properties, name);
    return value ? value : msbuild_environment(name);
}

const char *msbuild_unset_property_of(const struct msbuild *build, const char *macro)
{
    return table_get(build->unset_macros, macro);
}

bool msbuild_read_number(const char *text, double *number)
{
    const char *digits = text + (*text == '-' || *text == '+');
    bool is_hexadecimal = strncasecmp(text, "0x", 2) == 0;
    char *end;

    if (is_hexadecimal ? text[2 + strspn(text + 2, "0123456789abcdefABCDEF")]
                       : digits[strspn(digits, "0123456789.")])
        return false;
    *number = strtod(text, &end);
    return end > text && !*end;
}

static bool is_version(const char *text)
{
    return isdigit((unsigned char)*text) && !text[strspn(text, "0123456789.")];
}

bool msbuild_compare_versions(const char *one, const char *other, int *order)
{
    if (!is_version(one) || !is_version(other))
        return false;
    for (*order = 0; !*order && (*one || *other);) {
        char *one_end, *other_end;
        unsigned long left = strtoul(one, &one_end, 10), right = strtoul(other, &other_end, 10);

        *order = (left > right) - (left < right);
        one = one_end + (*one_end == '.');
        other = other_end + (*other_end == '.');
    }
    return true;
}
