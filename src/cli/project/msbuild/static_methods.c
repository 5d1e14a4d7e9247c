/*
 * The property functions of the form [Type]::Method. Those whose value changes from one build to
 * the next, such as the time, or that ask Windows, are left unknown.
 */
#include <math.h>
#include <regex.h>
#include <stdint.h>
#include <string.h>

#include "cli/project/msbuild/evaluator.h"
#include "cli/support/files.h"

struct method_call {
    struct msbuild *build;
    const char *name;
    const struct word_list *arguments;
    const char *first, *second; /* empty if there are fewer */
};

static bool is(const struct method_call *call, const char *name, size_t argument_count)
{
    return same_name(call->name, name) && call->arguments->count == argument_count;
}

static const char *truth(bool is_true)
{
    return is_true ? "True" : "False";
}

static const char *with_slash(const char *path)
{
    return *path_name(path) ? arena_format("%s\\", path) : path;
}

static const char *combined(const struct word_list *parts)
{
    const char *path = "";

    for (size_t i = 0; i < parts->count; i++) {
        const char *part = parts->items[i];

        path = path_is_rooted(part) ? part
                                    : arena_format("%s%s", *part ? with_slash(path) : path, part);
    }
    return path;
}

/* Keeps a backslash at the end, as .NET does. */
static const char *full_path(const struct method_call *call, const char *path)
{
    const char *full = path_full(call->build->folder, path);

    return *path_name(path) ? full : with_slash(full);
}

static const char *path_method(const struct method_call *call)
{
    const char *path = call->first;

    if (same_name(call->name, "Combine"))
        return combined(call->arguments);
    if (is(call, "GetFullPath", 1))
        return full_path(call, path);
    if (is(call, "GetDirectoryName", 1))
        return path_folder(path);
    if (is(call, "GetFileName", 1))
        return path_name(path);
    if (is(call, "GetFileNameWithoutExtension", 1))
        return path_stem(path);
    if (is(call, "GetExtension", 1))
        return path_extension(path);
    if (is(call, "ChangeExtension", 2))
        return arena_format("%.*s.%s", (int)(path_extension(path) - path), path,
                            call->second + (*call->second == '.'));
    if (is(call, "IsPathRooted", 1))
        return truth(path_is_rooted(path));
    return is(call, "DirectorySeparatorChar", 0) ? "\\" : NULL;
}

static const char *file_method(const struct method_call *call)
{
    const char *host = path_to_host(full_path(call, call->first));
    const char *problem;

    if (is(call, "Exists", 1))
        return truth(host && is_file(host));
    return is(call, "ReadAllText", 1) && host ? document_text(host, &problem) : NULL;
}

static const char *directory_method(const struct method_call *call)
{
    const char *full = full_path(call, call->first);
    const char *host = path_to_host(full);

    if (is(call, "Exists", 1))
        return truth(host && is_folder(host));
    return is(call, "GetParent", 1) ? path_folder(full) : NULL;
}

static const char *string_method(const struct method_call *call)
{
    if (is(call, "Copy", 1) || is(call, "new", 1) || is(call, "Empty", 0))
        return call->first;
    if (same_name(call->name, "IsNullOrEmpty"))
        return truth(!*call->first);
    if (same_name(call->name, "IsNullOrWhiteSpace"))
        return truth(!*arena_trimmed(call->first));
    if (is(call, "Equals", 2))
        return truth(same_text(call->first, call->second));
    return same_name(call->name, "Concat") ? arena_joined(call->arguments, "") : NULL;
}

static const char *environment_method(const struct method_call *call)
{
    return is(call, "GetEnvironmentVariable", 1) ? msbuild_environment(call->first) : NULL;
}

static const char *version_method(const struct method_call *call)
{
    return is(call, "Parse", 1) || is(call, "new", 1) ? call->first : NULL;
}

/* Only patterns that mean the same to POSIX as to .NET, once \d is spelt out. */
static const char *regex_method(const struct method_call *call)
{
    const char *pattern = arena_replaced(call->second, "\\d", "[0-9]");
    regex_t regex;
    regmatch_t match;

    if (!is(call, "IsMatch", 2) && !is(call, "Match", 2))
        return NULL;
    for (const char *at = call->second; (at = strpbrk(at, "\\?{[")); at++) {
        if (*at == '{' || (*at == '?' && at > call->second && strchr("(*+?", at[-1])) ||
            (*at == '[' && at[strcspn(at, "\\]")] == '\\') ||
            (*at == '\\' && (!*++at || !strchr("dwsb.\\()[]|+*?^$", *at))))
            return NULL;
    }
    if (strlen(pattern) > 200 || strstr(pattern, "++") ||
        regcomp(&regex, pattern, REG_EXTENDED) != 0)
        return NULL;

    bool is_found = regexec(&regex, call->first, 1, &match, 0) == 0;
    regfree(&regex);
    if (same_name(call->name, "IsMatch"))
        return truth(is_found);
    return is_found ? arena_slice(call->first + match.rm_so, (size_t)(match.rm_eo - match.rm_so))
                    : "";
}

static const char *whole_arithmetic(const struct method_call *call, int64_t left, int64_t right)
{
    int64_t result;

    if (is(call, "Divide", 2) && right)
        result = left / right;
    else if (is(call, "Modulo", 2) && right)
        result = left % right;
    else if (is(call, "BitwiseOr", 2))
        result = left | right;
    else if (is(call, "BitwiseAnd", 2))
        result = left & right;
    else if (is(call, "BitwiseXor", 2))
        result = left ^ right;
    else if (is(call, "LeftShift", 2))
        result = (int32_t)((uint32_t)left << (right & 31));
    else if (is(call, "RightShift", 2))
        result = (int32_t)left >> (right & 31);
    else
        return NULL;
    return arena_format("%lld", (long long)result);
}

static const char *arithmetic(const struct method_call *call)
{
    double left, right;

    if (!msbuild_read_number(call->first, &left) || !msbuild_read_number(call->second, &right) ||
        fabs(left) > 1e15 || fabs(right) > 1e15)
        return NULL;
    if (is(call, "Add", 2))
        return arena_format("%.15g", left + right);
    if (is(call, "Subtract", 2))
        return arena_format("%.15g", left - right);
    if (is(call, "Multiply", 2))
        return arena_format("%.15g", left * right);
    if (!strchr(call->first, '.') && !strchr(call->second, '.'))
        return whole_arithmetic(call, (int64_t)left, (int64_t)right);
    return is(call, "Divide", 2) && right != 0 ? arena_format("%.15g", left / right) : NULL;
}

/* A `v` before a version and a label after it do not count. */
static const char *bare_version(const char *text)
{
    text += *text == 'v' || *text == 'V';
    return arena_slice(text, strcspn(text, "-+"));
}

static const char *version_comparison(const struct method_call *call)
{
    static const struct {
        const char *name;
        bool holds[3]; /* when the first is lower, the same and higher */
    } comparisons[] = {
        {"VersionEquals", {0, 1, 0}},      {"VersionNotEquals", {1, 0, 1}},
        {"VersionLessThan", {1, 0, 0}},    {"VersionLessThanOrEquals", {1, 1, 0}},
        {"VersionGreaterThan", {0, 0, 1}}, {"VersionGreaterThanOrEquals", {0, 1, 1}},
    };
    int order;

    for (size_t i = 0; i < COUNT_OF(comparisons); i++) {
        if (is(call, comparisons[i].name, 2) &&
            msbuild_compare_versions(bare_version(call->first), bare_version(call->second), &order))
            return truth(comparisons[i].holds[order + 1]);
    }
    return NULL;
}

static const char *file_above(const struct method_call *call, const char *start, const char *name,
                              bool wants_folder)
{
    const char *folder = path_folder_above(*start ? path_full(call->build->folder, start)
                                                  : path_folder(call->build->at.file->full),
                                           name);

    return !folder ? "" : wants_folder ? folder : path_full(folder, name);
}

static const char *msbuild_method(const struct method_call *call)
{
    if (is(call, "GetDirectoryNameOfFileAbove", 2))
        return file_above(call, call->first, call->second, true);
    if (same_name(call->name, "GetPathOfFileAbove"))
        return file_above(call, call->second, call->first, false);
    if (same_name(call->name, "NormalizePath"))
        return full_path(call, combined(call->arguments));
    if (same_name(call->name, "NormalizeDirectory"))
        return with_slash(full_path(call, combined(call->arguments)));
    if (same_name(call->name, "EnsureTrailingSlash"))
        return with_slash(call->first);
    if (is(call, "MakeRelative", 2))
        return arena_format(
            "%s%s", path_relative(full_path(call, call->first), full_path(call, call->second)),
            *path_name(call->second) ? "" : "\\");
    if (is(call, "ValueOrDefault", 2))
        return *call->first ? call->first : call->second;
    if (same_name(call->name, "Escape"))
        return msbuild_escape(call->first);
    if (same_name(call->name, "Unescape"))
        return call->first;
    if (is(call, "IsOSPlatform", 1))
        return truth(same_name(call->first, "Windows"));
    if (is(call, "IsOSUnixLike", 0))
        return truth(false);

    const char *result = version_comparison(call);
    return result ? result : arithmetic(call);
}

const char *msbuild_static_method(struct msbuild *build, const char *type, const char *name,
                                  const struct word_list *arguments)
{
    static const struct {
        const char *name;
        const char *(*method)(const struct method_call *call);
    } types[] = {
        {"MSBuild", msbuild_method},
        {"System.String", string_method},
        {"System.Version", version_method},
        {"System.Environment", environment_method},
        {"System.IO.Path", path_method},
        {"System.IO.File", file_method},
        {"System.IO.Directory", directory_method},
        {"System.Text.RegularExpressions.Regex", regex_method},
    };
    const struct method_call call = {build, name, arguments,
                                     arguments->count > 0 ? arguments->items[0] : "",
                                     arguments->count > 1 ? arguments->items[1] : ""};

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (same_name(type, types[i].name))
            return types[i].method(&call);
    }
    return NULL;
}
