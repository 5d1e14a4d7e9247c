/* @(Type), with its transforms, its item functions and its separator. */
#include <string.h>
#include <utlist.h>

#include "cli/project/msbuild/evaluator.h"

static void append_copy(struct msbuild *build, struct msbuild_item **list,
                        const struct msbuild_item *item, const char *identity)
{
    struct msbuild_item *copy = arena_allocate(sizeof *copy);

    msbuild_check_size(build, strlen(identity));
    *copy = *item;
    copy->identity = identity;
    if (identity != item->identity)
        copy->full = path_full(build->folder, msbuild_unescape(identity));
    if (*identity)
        DL_APPEND(*list, copy);
}

static struct msbuild_item *only(struct msbuild *build, const char *identity)
{
    struct msbuild_item *list = NULL;

    append_copy(build, &list, &(struct msbuild_item){.type = ""}, identity);
    return list;
}

/* What an item function makes of one item: "" drops it. NULL for a function that is not known. */
static const char *mapped(struct msbuild *build, const struct msbuild_item *item, const char *name,
                          const struct word_list *arguments, struct name_table **seen)
{
    const char *value = arguments->count ? msbuild_metadata(item, arguments->items[0]) : "";

    if (same_name(name, "Distinct")) {
        bool is_new = !table_get(*seen, item->identity);

        table_set(seen, item->identity, item);
        return is_new ? item->identity : "";
    }
    if (same_name(name, "Metadata"))
        return value;
    if (same_name(name, "HasMetadata"))
        return *value ? item->identity : "";
    if (same_name(name, "WithMetadataValue") && arguments->count == 2)
        return same_name(msbuild_unescape(value), arguments->items[1]) ? item->identity : "";
    if (same_name(name, "DirectoryName"))
        return msbuild_escape(path_folder(item->full));
    value = msbuild_string_method(build, msbuild_unescape(item->identity), name, arguments);
    return value ? msbuild_escape(value) : NULL;
}

/* Each of these two applies the step at `*at` to the list, and moves past it; or returns false. */
static bool call_function(struct msbuild *build, struct msbuild_item **list, const char **at)
{
    const char *open = *at + strspn(*at, MSBUILD_NAME_CHARACTERS);
    const char *close = *open == '(' ? msbuild_closing(open) : NULL;
    const char *name = arena_slice(*at, (size_t)(open - *at));
    struct msbuild_item *item, *result = NULL;
    struct name_table *seen = NULL;
    size_t count;

    if (!close)
        return false;
    *at = close + 1;
    if (same_name(name, "Count")) {
        DL_COUNT(*list, item, count);
        *list = only(build, arena_format("%zu", count));
        return true;
    }

    struct word_list arguments = msbuild_arguments(build, open, close);
    DL_FOREACH (*list, item) {
        const char *identity = mapped(build, item, name, &arguments, &seen);

        if (!identity)
            return false;
        append_copy(build, &result, item, identity);
    }
    *list = result;
    return true;
}

static bool transform(struct msbuild *build, struct msbuild_item **list, const char **at)
{
    const char *end = strchr(*at + 1, '\'');
    struct msbuild_item *item, *result = NULL;

    if (!end)
        return false;

    const char *pattern = arena_slice(*at + 1, (size_t)(end - *at - 1));
    DL_FOREACH (*list, item)
        append_copy(build, &result, item, msbuild_expand_metadata(pattern, item));
    *list = result;
    *at = end + 1;
    return true;
}

struct msbuild_item *msbuild_item_list(struct msbuild *build, const char *expression,
                                       const char **separator)
{
    const char *at = expression + 2 + strspn(expression + 2, " ");
    size_t length = strspn(at, MSBUILD_NAME_CHARACTERS);
    const struct msbuild_item *item;
    struct msbuild_item *list = NULL;
    bool is_known = true;

    length -= length && at[length] == '>'; /* the arrow's dash is no part of the name */
    DL_FOREACH (msbuild_items(build, arena_slice(at, length)), item)
        append_copy(build, &list, item, item->identity);
    for (at += length; is_known && starts_with(at += strspn(at, " "), "->");) {
        at += 2 + strspn(at + 2, " ");
        is_known = *at == '\'' ? transform(build, &list, &at) : call_function(build, &list, &at);
    }

    const char *quote = *at == ',' ? strchr(at, '\'') : NULL;
    *separator = quote ? arena_slice(quote + 1, strcspn(quote + 1, "'")) : ";";
    return is_known && (quote || *at == ')') ? list
                                             : only(build, msbuild_unknown(build, expression));
}
