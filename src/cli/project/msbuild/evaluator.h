/* What the parts of the evaluation share. Each works at the element in build->at. */
#pragma once

#include "cli/project/msbuild/msbuild.h"
#include "cli/project/paths.h"

#define MSBUILD_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* Ends the evaluation, as MSBuild would for this mistake, or at one of the limits. */
_Noreturn void msbuild_fail(struct msbuild *build, const char *message);

/* Fails if a value of this length, or the memory used so far, is past its limit. */
void msbuild_check_size(struct msbuild *build, size_t length);

/* As path_expand, but fails at its limit. */
void msbuild_find_files(struct msbuild *build, const char *pattern, struct word_list *files);

/* Around each level of a recursive reader. */
void msbuild_descend(struct msbuild *build);
void msbuild_ascend(struct msbuild *build);

/* The message after "file:line: ". */
const char *msbuild_here(const struct msbuild *build, const char *message);

/* A value for which msbuild_why_unknown names this expression. */
const char *msbuild_unknown(const struct msbuild *build, const char *expression);

/* Warns that the element is left out, if `value` is unknown. */
bool msbuild_leaves_out(struct msbuild *build, const char *value);

/* The parenthesis that matches the one at `open`, quotes aside; or NULL. */
const char *msbuild_closing(const char *open);

const char *msbuild_expand_properties(struct msbuild *build, const char *text);

/* Expands %(...) if there is an item, then $(...), and then @(...). */
const char *msbuild_expand(struct msbuild *build, const char *text,
                           const struct msbuild_item *item);

/* Expands only %(...). In a definition, those that depend on the item's name stay as they are. */
const char *msbuild_expand_metadata(const char *text, const struct msbuild_item *item);

/* Copies of the items that one whole @(...) stands for, and what is to go between them. */
struct msbuild_item *msbuild_item_list(struct msbuild *build, const char *expression,
                                       const char **separator);

/* The value of what stands inside $(...), when that is more than a name. */
const char *msbuild_call(struct msbuild *build, const char *expression);

/* The arguments in the parentheses at `open`, expanded, without their quotes and escapes. */
struct word_list msbuild_arguments(struct msbuild *build, const char *open, const char *close);

/* Property functions take and give text without escapes. Each returns NULL if it cannot tell. */
const char *msbuild_string_method(struct msbuild *build, const char *text, const char *name,
                                  const struct word_list *arguments);
const char *msbuild_static_method(struct msbuild *build, const char *type, const char *name,
                                  const struct word_list *arguments);

/* A variable, by its name in any case; or "". */
const char *msbuild_environment(const char *name);

/* Decimal, or hexadecimal after 0x. */
bool msbuild_read_number(const char *text, double *number);

/* Sets `order` below, at or above zero. False unless both are versions, such as 10.0.22621. */
bool msbuild_compare_versions(const char *one, const char *other, int *order);

enum msbuild_truth {
    MSBUILD_FALSE,
    MSBUILD_UNKNOWN, /* which has been warned of */
    MSBUILD_TRUE
};

/* Moves build->at to the element, and evaluates its Condition. `item` may be NULL. */
enum msbuild_truth msbuild_condition(struct msbuild *build, const struct xml_element *element,
                                     const struct msbuild_item *item);

static inline bool msbuild_applies(struct msbuild *build, const struct xml_element *element,
                                   const struct msbuild_item *item)
{
    return msbuild_condition(build, element, item) == MSBUILD_TRUE;
}

/* The passes after the first. */
void msbuild_evaluate_items(struct msbuild *build);

/* Pinion's own text for one of Visual Studio's files, by its name; or NULL. */
const char *msbuild_toolset_file(const char *name);
