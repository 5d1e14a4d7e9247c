/* The Condition attribute: comparisons, `!`, `and`, `or`, Exists and HasTrailingSlash. */
#include <string.h>

#include "cli/project/msbuild/evaluator.h"

#define SPACES " \t\r\n"

struct condition {
    struct msbuild *build;
    const struct msbuild_item *item;
    const char *text, *at;
    const char *folder;  /* that Exists starts from */
    const char *unknown; /* the first value that could not be worked out */
};

static _Noreturn void reject(const struct condition *condition)
{
    msbuild_fail(condition->build,
                 arena_format("the condition \"%.200s\" is not valid at character %d",
                              condition->text, (int)(condition->at - condition->text) + 1));
}

static bool take(struct condition *condition, const char *token)
{
    const char *at = condition->at += strspn(condition->at, SPACES);
    size_t length = strlen(token);
    bool is_word = strchr(MSBUILD_NAME_CHARACTERS, *token);

    if (strncasecmp(at, token, length) != 0 ||
        (is_word && strspn(at, MSBUILD_NAME_CHARACTERS) > length))
        return false;
    condition->at += length;
    return true;
}

static void require(struct condition *condition, const char *token)
{
    if (!take(condition, token))
        reject(condition);
}

/* Past the $(...), @(...) or %(...) at `at`, which may hold quotes; else past one character. */
static const char *skip_one(const char *at)
{
    const char *close = strchr("$@%", *at) && at[1] == '(' ? msbuild_closing(at + 1) : NULL;

    return (close ? close : at) + 1;
}

static const char *read_operand(struct condition *condition)
{
    bool is_quoted = take(condition, "'");
    const char *start = condition->at;

    while (*condition->at && !strchr(is_quoted ? "'" : SPACES "=!<>()',", *condition->at))
        condition->at = skip_one(condition->at);

    const char *text = arena_slice(start, (size_t)(condition->at - start));
    if (is_quoted ? !take(condition, "'") : !*text)
        reject(condition);

    const char *value = msbuild_expand(condition->build, text, condition->item);
    return msbuild_why_unknown(value) ? value : msbuild_unescape(value);
}

static enum msbuild_truth truth(bool is_true)
{
    return is_true ? MSBUILD_TRUE : MSBUILD_FALSE;
}

/* `value` is unknown itself, or else is not of the kind that its place calls for. */
static enum msbuild_truth unknown(struct condition *condition, const char *value)
{
    if (!condition->unknown)
        condition->unknown =
            msbuild_why_unknown(value)
                ? value
                : msbuild_unknown(condition->build,
                                  arena_format("\"%s\", which meets '%s'", condition->text, value));
    return MSBUILD_UNKNOWN;
}

static enum msbuild_truth as_boolean(const char *value)
{
    const char *word = arena_lower(value);

    if (is_one_of(word, (const char *[]){"true", "on", "yes", "!false", "!off", "!no", NULL}))
        return MSBUILD_TRUE;
    if (is_one_of(word, (const char *[]){"false", "off", "no", "!true", "!on", "!yes", NULL}))
        return MSBUILD_FALSE;
    return MSBUILD_UNKNOWN;
}

static bool are_equal(const char *left, const char *right)
{
    double one, other;

    if (msbuild_read_number(left, &one) && msbuild_read_number(right, &other))
        return one == other;
    if (as_boolean(left) != MSBUILD_UNKNOWN)
        return as_boolean(left) == as_boolean(right);
    return same_name(left, right);
}

static enum msbuild_truth compare(struct condition *condition, const char *left,
                                  const char *relation, const char *right)
{
    double one, other;
    int order;

    if (msbuild_why_unknown(left) || msbuild_why_unknown(right))
        return unknown(condition, msbuild_why_unknown(left) ? left : right);
    if (*relation == '=' || *relation == '!')
        return truth(are_equal(left, right) == (*relation == '='));
    if (msbuild_read_number(left, &one) && msbuild_read_number(right, &other))
        order = (one > other) - (one < other);
    else if (!msbuild_compare_versions(left, right, &order))
        return unknown(condition, msbuild_read_number(left, &one) ? right : left);
    return truth(order ? (order < 0) == (*relation == '<') : relation[1] == '=');
}

static bool exists(const struct condition *condition, const char *list)
{
    struct word_list paths = arena_split(list, ";");

    for (size_t i = 0; i < paths.count; i++) {
        const char *full = path_full(condition->folder, paths.items[i]);

        if (!path_is_in_kits(full) && !path_to_host(full))
            return false;
    }
    return paths.count;
}

static enum msbuild_truth read_function(struct condition *condition, bool is_exists)
{
    require(condition, "(");

    const char *path = read_operand(condition);
    require(condition, ")");
    if (msbuild_why_unknown(path))
        return unknown(condition, path);
    return truth(is_exists ? exists(condition, path) : *path && !*path_name(path));
}

static enum msbuild_truth read_comparison(struct condition *condition)
{
    static const char *const relations[] = {"==", "!=", "<=", ">=", "<", ">"};

    if (take(condition, "Exists"))
        return read_function(condition, true);
    if (take(condition, "HasTrailingSlash"))
        return read_function(condition, false);

    const char *left = read_operand(condition);
    for (size_t i = 0; i < COUNT_OF(relations); i++) {
        if (take(condition, relations[i]))
            return compare(condition, left, relations[i], read_operand(condition));
    }
    return as_boolean(left) == MSBUILD_UNKNOWN ? unknown(condition, left) : as_boolean(left);
}

/* NOLINTBEGIN(misc-no-recursion): parentheses nest, as far as msbuild_descend allows. */
static enum msbuild_truth read_alternatives(struct condition *condition);

static enum msbuild_truth read_factor(struct condition *condition)
{
    enum msbuild_truth result;

    msbuild_descend(condition->build);
    if (take(condition, "!")) {
        result = MSBUILD_TRUE - read_factor(condition);
    } else if (take(condition, "(")) {
        result = read_alternatives(condition);
        require(condition, ")");
    } else {
        result = read_comparison(condition);
    }
    msbuild_ascend(condition->build);
    return result;
}

/* With unknown between false and true, `and` is the lesser of its sides and `or` the greater. */
static enum msbuild_truth read_requirements(struct condition *condition)
{
    enum msbuild_truth result = read_factor(condition);

    while (take(condition, "and")) {
        enum msbuild_truth next = read_factor(condition);

        result = next < result ? next : result;
    }
    return result;
}

static enum msbuild_truth read_alternatives(struct condition *condition)
{
    enum msbuild_truth result = read_requirements(condition);

    while (take(condition, "or")) {
        enum msbuild_truth next = read_requirements(condition);

        result = next > result ? next : result;
    }
    return result;
}
/* NOLINTEND(misc-no-recursion) */

enum msbuild_truth msbuild_condition(struct msbuild *build, const struct xml_element *element,
                                     const struct msbuild_item *item)
{
    static const char *const local[] = {"Import", "ImportGroup", "PropertyGroup", NULL};
    const char *text = xml_attribute(element, "Condition");

    build->at.element = element;
    msbuild_check_size(build, strlen(text));
    if (!text[strspn(text, SPACES)])
        return MSBUILD_TRUE;

    struct condition condition = {.build = build,
                                  .item = item,
                                  .text = text,
                                  .at = text,
                                  .folder = is_one_of(element->name, local)
                                                ? path_folder(build->at.file->full)
                                                : build->folder};
    enum msbuild_truth result = read_alternatives(&condition);
    if (condition.at[strspn(condition.at, SPACES)])
        reject(&condition);
    if (result == MSBUILD_UNKNOWN)
        msbuild_leaves_out(build, condition.unknown);
    return result;
}
