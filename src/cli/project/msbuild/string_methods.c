/* The methods of .NET's strings that projects call on a property. */
#include <stdlib.h>
#include <string.h>

#include "cli/project/msbuild/evaluator.h"

static const char *trimmed(const char *text, const char *name, const struct word_list *arguments)
{
    const char *characters = arguments->count ? arena_joined(arguments, "") : " \t\r\n";

    if (!same_name(name, "TrimEnd"))
        text += strspn(text, characters);

    size_t length = strlen(text);
    while (!same_name(name, "TrimStart") && length && strchr(characters, text[length - 1]))
        length--;
    return arena_slice(text, length);
}

static long last_index(const char *text, const char *part)
{
    long index = *part ? -1 : (long)strlen(text);

    for (const char *at = text; *part && (at = strstr(at, part)); at++)
        index = at - text;
    return index;
}

/* The methods that look for one string in another. */
static const char *searched(const char *text, const char *name, const char *part)
{
    const char *found = strstr(text, part);
    size_t length = strlen(text), part_length = strlen(part);
    bool is_true;

    if (same_name(name, "IndexOf"))
        return arena_format("%ld", found ? found - text : -1L);
    if (same_name(name, "LastIndexOf"))
        return arena_format("%ld", last_index(text, part));
    if (same_name(name, "CompareTo"))
        return arena_format("%d", (strcmp(text, part) > 0) - (strcmp(text, part) < 0));
    if (same_name(name, "Contains"))
        is_true = found;
    else if (same_name(name, "StartsWith"))
        is_true = found == text;
    else if (same_name(name, "EndsWith"))
        is_true = part_length <= length && same_text(text + length - part_length, part);
    else if (same_name(name, "Equals"))
        is_true = same_text(text, part);
    else
        return NULL;
    return is_true ? "True" : "False";
}

static bool read_count(const char *text, size_t most, size_t *count)
{
    char *end;

    *count = strtoul(text, &end, 10);
    return *text && !*end && *count <= most;
}

static const char *padded(const char *text, bool is_left, const char *width_text, const char *fill)
{
    size_t width, length = strlen(text);

    if (!read_count(width_text, MSBUILD_MAX_VALUE_MIB << 20, &width))
        return NULL;
    if (width <= length)
        return text;

    const char *padding =
        memset(arena_allocate(width - length + 1), fill ? *fill : ' ', width - length);
    return arena_format("%s%s", is_left ? padding : text, is_left ? text : padding);
}

/* The methods whose first argument is a position. `second` may be NULL. */
static const char *cut(const char *text, const char *name, const char *first, const char *second)
{
    size_t start, length = strlen(text);

    if (!read_count(first, length, &start))
        return NULL;
    if (same_name(name, "Insert"))
        return second ? arena_format("%.*s%s%s", (int)start, text, second, text + start) : NULL;

    size_t count = length - start;
    if (second && !read_count(second, length - start, &count))
        return NULL;
    if (same_name(name, "Substring"))
        return arena_slice(text + start, count);
    return same_name(name, "Remove")
               ? arena_format("%.*s%s", (int)start, text, text + start + count)
               : NULL;
}

static const char *replaced(struct msbuild *build, const char *text, const char *old,
                            const char *new)
{
    size_t growth = 0;

    for (const char *at = text; (at = strstr(at, old)); at += strlen(old))
        msbuild_check_size(build, growth += strlen(new));
    return arena_replaced(text, old, new);
}

static const char *without_arguments(const char *text, const char *name)
{
    if (same_name(name, "ToLower") || same_name(name, "ToLowerInvariant"))
        return arena_lower(text);
    if (same_name(name, "ToUpper") || same_name(name, "ToUpperInvariant"))
        return arena_upper(text);
    if (same_name(name, "Length"))
        return arena_format("%zu", strlen(text));
    return same_name(name, "ToString") ? text : NULL;
}

const char *msbuild_string_method(struct msbuild *build, const char *text, const char *name,
                                  const struct word_list *arguments)
{
    if (same_name(name, "Trim") || same_name(name, "TrimStart") || same_name(name, "TrimEnd"))
        return trimmed(text, name, arguments);
    if (!arguments->count)
        return without_arguments(text, name);
    if (arguments->count > 2)
        return NULL;

    const char *first = arguments->items[0], *second = arguments->items[1];
    if (same_name(name, "Replace"))
        return *first && second ? replaced(build, text, first, second) : NULL;
    if (same_name(name, "PadLeft") || same_name(name, "PadRight"))
        return padded(text, same_name(name, "PadLeft"), first, second);
    if (second && strstr(second, "StringComparison.") && strstr(second, "IgnoreCase"))
        return searched(arena_lower(text), name, arena_lower(first));

    const char *result =
        !second || strstr(second, "StringComparison.") ? searched(text, name, first) : NULL;
    return result ? result : cut(text, name, first, second);
}
