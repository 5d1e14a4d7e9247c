/* Expanding $(Property), %(Metadata) and @(Items) in text. */
#include <string.h>
#include <utlist.h>

#include "cli/project/msbuild/evaluator.h"

/* NOLINTBEGIN(misc-no-recursion): expressions nest, as far as msbuild_descend allows. */

const char *msbuild_closing(const char *open)
{
    int depth = 0;

    for (const char *at = open; *at; at++) {
        if (strchr("'\"`", *at) && !(at = strchr(at + 1, *at)))
            return NULL;
        if (*at == '(')
            depth++;
        else if (*at == ')' && --depth == 0)
            return at;
    }
    return NULL;
}

/* Replaces each expression that starts with `opening`. One that is never closed is only text. */
static const char *expand_each(struct msbuild *build, const char *text, const char *opening,
                               const char *(*value_of)(struct msbuild *, const char *))
{
    struct word_list pieces = {0};
    size_t length = 0;

    msbuild_descend(build);
    for (const char *start, *end;
         (start = strstr(text, opening)) && (end = msbuild_closing(start + 1)); text = end + 1) {
        const char *value = value_of(build, arena_slice(start, (size_t)(end + 1 - start)));

        arena_add(&pieces, arena_slice(text, (size_t)(start - text)));
        arena_add(&pieces, value);
        msbuild_check_size(build, length += strlen(value));
    }
    msbuild_ascend(build);
    arena_add(&pieces, text);
    return pieces.count == 1 ? text : arena_joined(&pieces, "");
}

static const char *inside_of(const char *expression)
{
    return arena_trimmed(arena_slice(expression + 2, strlen(expression) - 3));
}

static const char *property_value(struct msbuild *build, const char *expression)
{
    const char *inside = inside_of(expression);

    return inside[strspn(inside, MSBUILD_NAME_CHARACTERS)] ? msbuild_call(build, inside)
                                                           : msbuild_property(build, inside);
}

const char *msbuild_expand_properties(struct msbuild *build, const char *text)
{
    return expand_each(build, text, "$(", property_value);
}

/* The metadata that every item has, or NULL. An item definition has them all, but empty. */
static const char *well_known_metadata(const struct msbuild_item *item, const char *name)
{
    const char *identity = item->identity ? msbuild_unescape(item->identity) : "";
    const char *full = item->full ? item->full : "";
    const char *below_root = strchrnul(full, '\\') + (strchr(full, '\\') != NULL);

    if (same_name(name, "Identity"))
        return identity;
    if (same_name(name, "FullPath"))
        return full;
    if (same_name(name, "Filename"))
        return path_stem(identity);
    if (same_name(name, "Extension"))
        return path_extension(identity);
    if (same_name(name, "RelativeDir"))
        return arena_slice(identity, (size_t)(path_name(identity) - identity));
    if (same_name(name, "RootDir"))
        return arena_slice(full, (size_t)(below_root - full));
    if (same_name(name, "Directory"))
        return arena_slice(below_root, (size_t)(path_name(below_root) - below_root));
    if (same_name(name, "RecursiveDir"))
        return item->recursive_folder ? item->recursive_folder : "";
    return NULL;
}

/* What a definition has left of %(...) is about the item's name. */
static const char *expand_metadata(const char *text, const struct msbuild_item *item,
                                   bool only_well_known);

const char *msbuild_metadata(const struct msbuild_item *item, const char *name)
{
    const char *value = table_get(item->metadata, name);

    if (value)
        return value;
    if (item->definition && (value = table_get(item->definition->metadata, name)))
        return expand_metadata(value, item, true);
    value = well_known_metadata(item, name);
    return value ? msbuild_escape(value) : "";
}

/* `reference` is Name or Type.Name. NULL if it is to stay as it is. */
static const char *metadata_value(const char *reference, const struct msbuild_item *item,
                                  bool only_well_known)
{
    struct word_list parts = arena_split(reference, ".");

    if (parts.count != 1 && parts.count != 2)
        return NULL;

    const char *name = parts.items[parts.count - 1];
    if (well_known_metadata(item, name) ? !item->identity : only_well_known)
        return NULL;
    return parts.count == 1 || same_name(parts.items[0], item->type) ? msbuild_metadata(item, name)
                                                                     : "";
}

static const char *expand_metadata(const char *text, const struct msbuild_item *item,
                                   bool only_well_known)
{
    struct word_list pieces = {0};
    size_t length = 0;

    /* The caller refuses a value past the limit, so there is no need to finish one. */
    for (const char *at = text;
         (at = strpbrk(at, "%@")) && length <= MSBUILD_MAX_VALUE_MIB << 20;) {
        const char *end = at[1] == '(' ? msbuild_closing(at + 1) : at;

        if (!end)
            break;

        /* Inside @(...), metadata are those of that list's items. */
        const char *value =
            *at == '%' && end > at
                ? metadata_value(arena_slice(at + 2, (size_t)(end - at - 2)), item, only_well_known)
                : NULL;
        if (value) {
            arena_add(&pieces, arena_slice(text, (size_t)(at - text)));
            arena_add(&pieces, value);
            length += strlen(value);
            text = end + 1;
        }
        at = end + 1;
    }
    arena_add(&pieces, text);
    return pieces.count == 1 ? text : arena_joined(&pieces, "");
}

const char *msbuild_expand_metadata(const char *text, const struct msbuild_item *item)
{
    return expand_metadata(text, item, false);
}

static const char *item_list_value(struct msbuild *build, const char *expression)
{
    struct word_list identities = {0};
    const struct msbuild_item *item;
    const char *separator;
    size_t length = 0;

    DL_FOREACH (msbuild_item_list(build, expression, &separator), item) {
        arena_add(&identities, item->identity);
        msbuild_check_size(build, length += strlen(item->identity) + strlen(separator));
    }
    return arena_joined(&identities, separator);
}

const char *msbuild_expand(struct msbuild *build, const char *text, const struct msbuild_item *item)
{
    if (item)
        text = msbuild_expand_metadata(text, item);
    msbuild_check_size(build, strlen(text));
    return expand_each(build, msbuild_expand_properties(build, text), "@(", item_list_value);
}

/* NOLINTEND(misc-no-recursion) */
