/* Item definitions, and then items: Include, Exclude, Remove and Update. */
#include <string.h>
#include <utlist.h>

#include "cli/project/msbuild/evaluator.h"

/* What an Exclude, Remove or Update names. */
struct selection {
    struct name_table *paths;
    struct word_list patterns;
};

const struct msbuild_item *msbuild_items(const struct msbuild *build, const char *type)
{
    return table_get(build->items, type);
}

struct msbuild_item *msbuild_definition(struct msbuild *build, const char *type)
{
    struct msbuild_item *definition = table_get(build->definitions, type);

    if (!definition) {
        definition = arena_allocate(sizeof *definition);
        definition->type = type;
        table_set(&build->definitions, type, definition);
    }
    return definition;
}

static void note_unset_macros(struct msbuild *build, const char *text)
{
    struct word_list macros = arena_split(text, ";");

    for (size_t i = 0; i < macros.count; i++) {
        const char *value = strstr(macros.items[i], "=$(");
        const char *name = value ? value + strlen("=$(") : "";
        size_t length = strspn(name, MSBUILD_NAME_CHARACTERS);
        const char *property = arena_slice(name, length);

        if (same_text(name + length, ")") && !*msbuild_property(build, property))
            table_set(&build->unset_macros,
                      arena_slice(macros.items[i], (size_t)(value - macros.items[i])), property);
    }
}

static void set_metadatum(struct msbuild *build, struct msbuild_item *item, const char *name,
                          const char *text)
{
    if (same_name(name, "PreprocessorDefinitions"))
        note_unset_macros(build, text);
    table_set(&item->metadata, name, msbuild_expand(build, text, item));
}

static void set_metadata(struct msbuild *build, struct msbuild_item *item,
                         const struct xml_element *element)
{
    static const char *const reserved[] = {"Include",   "Exclude", "Remove", "Update",
                                           "Condition", "Label",   NULL};
    const struct word_list *attributes = &element->attributes;

    for (size_t i = 0; i < attributes->count; i += 2) {
        if (!is_one_of(attributes->items[i], reserved))
            set_metadatum(build, item, attributes->items[i], attributes->items[i + 1]);
    }
    for (EACH_CHILD(child, element)) {
        if (msbuild_applies(build, child, item))
            set_metadatum(build, item, child->name, child->text);
    }
    build->at.element = element;
}

/* The parts of an attribute between semicolons. Those inside @(...) do not count. */
static struct word_list specifications(struct msbuild *build, const char *attribute)
{
    const char *text =
        msbuild_expand_properties(build, xml_attribute(build->at.element, attribute));
    struct word_list parts = {0};

    while (*(text += strspn(text, "; \t\r\n"))) {
        const char *close = starts_with(text, "@(") ? msbuild_closing(text + 1) : NULL;
        const char *end = strchrnul(close ? close : text, ';');
        const char *part = arena_trimmed(arena_slice(text, (size_t)(end - text)));

        if (!msbuild_leaves_out(build, part))
            arena_add(&parts, part);
        text = end;
    }
    return parts;
}

static bool is_item_list(const char *specification)
{
    const char *close =
        starts_with(specification, "@(") ? msbuild_closing(specification + 1) : NULL;

    return close && !close[1];
}

static struct msbuild_item *item_named(struct msbuild *build, const char *identity)
{
    struct msbuild_item *item = arena_allocate(sizeof *item);

    item->identity = identity;
    item->full = path_full(build->folder, msbuild_unescape(identity));
    return item;
}

static struct msbuild_item *files_matching(struct msbuild *build, const char *specification)
{
    const char *pattern = path_full(build->folder, msbuild_unescape(specification));
    const char *start = path_fixed_part(specification);
    size_t fixed_length = strlen(path_fixed_part(pattern));
    struct word_list files = {0};
    struct msbuild_item *list = NULL;

    msbuild_find_files(build, pattern, &files);
    for (size_t i = 0; i < files.count; i++) {
        const char *rest = files.items[i] + fixed_length + 1;
        struct msbuild_item *item = item_named(
            build, arena_format("%s%s%s", start, *start ? "\\" : "", msbuild_escape(rest)));

        item->recursive_folder = arena_slice(rest, (size_t)(path_name(rest) - rest));
        DL_APPEND(list, item);
    }
    return list;
}

static struct msbuild_item *items_of(struct msbuild *build, const char *specification)
{
    struct msbuild_item *list = NULL;
    const char *separator;

    if (is_item_list(specification))
        return msbuild_item_list(build, specification, &separator);
    if (path_has_wildcard(specification))
        return files_matching(build, specification);

    struct msbuild_item *item = item_named(build, specification);
    DL_APPEND(list, item);
    return list;
}

static struct selection selection_of(struct msbuild *build, const char *attribute)
{
    struct word_list parts = specifications(build, attribute);
    struct selection selection = {0};

    for (size_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i];

        if (path_has_wildcard(part) && !is_item_list(part)) {
            arena_add(&selection.patterns, path_full(build->folder, msbuild_unescape(part)));
            continue;
        }
        for (const struct msbuild_item *item = items_of(build, part); item; item = item->next) {
            if (!msbuild_leaves_out(build, item->identity))
                table_set(&selection.paths, item->full, item);
        }
    }
    return selection;
}

static bool selects(struct msbuild *build, const struct selection *selection,
                    const struct msbuild_item *item)
{
    for (size_t i = 0; i < selection->patterns.count; i++) {
        msbuild_check_size(build, 0);
        if (path_matches(selection->patterns.items[i], item->full))
            return true;
    }
    msbuild_check_size(build, 0);
    return table_get(selection->paths, item->full);
}

/* An item that comes from another list brings a copy of its metadata, over its new defaults. */
static void adopt(struct msbuild *build, struct msbuild_item *item, const char *type)
{
    const struct name_table *own = item->metadata;

    item->metadata = NULL;
    if (item->definition && !same_name(item->type, type))
        table_set_all(&item->metadata, item->definition->metadata);
    table_set_all(&item->metadata, own);
    item->type = type;
    item->definition = msbuild_definition(build, type);
}

static struct msbuild_item *included(struct msbuild *build, const struct xml_element *element)
{
    struct word_list parts = specifications(build, "Include");
    struct selection excluded = selection_of(build, "Exclude");
    struct msbuild_item *list = NULL, *item, *next;

    for (size_t i = 0; i < parts.count; i++) {
        DL_FOREACH_SAFE (items_of(build, parts.items[i]), item, next) {
            if (selects(build, &excluded, item) || msbuild_leaves_out(build, item->identity))
                continue;
            adopt(build, item, element->name);
            set_metadata(build, item, element);
            DL_APPEND(list, item);
        }
    }
    return list;
}

static void evaluate_item(struct msbuild *build, const struct xml_element *element)
{
    struct msbuild_item *list = table_get(build->items, element->name), *item, *next;
    bool removes = *xml_attribute(element, "Remove");

    if (*xml_attribute(element, "Include")) {
        struct msbuild_item *added = included(build, element);

        DL_CONCAT(list, added);
    } else {
        struct selection selection = selection_of(build, removes ? "Remove" : "Update");

        DL_FOREACH_SAFE (list, item, next) {
            if (!selects(build, &selection, item))
                continue;
            if (removes)
                DL_DELETE(list, item);
            else
                set_metadata(build, item, element);
        }
    }
    table_set(&build->items, element->name, list);
}

static void evaluate_groups(struct msbuild *build, const struct msbuild_place *groups,
                            bool are_definitions)
{
    for (const struct msbuild_place *group = groups; group; group = group->next) {
        build->at.file = group->file;
        if (!msbuild_applies(build, group->element, NULL))
            continue;
        for (EACH_CHILD(element, group->element)) {
            struct msbuild_item *definition =
                are_definitions ? msbuild_definition(build, element->name) : NULL;

            if (!msbuild_applies(build, element, definition))
                continue;
            if (definition)
                set_metadata(build, definition, element);
            else
                evaluate_item(build, element);
        }
    }
}

void msbuild_evaluate_items(struct msbuild *build)
{
    evaluate_groups(build, build->definition_groups, true);
    evaluate_groups(build, build->item_groups, false);
}
