/* The syntax of property functions: Name.Method(...)[0].Length, and [Type]::Method(...). */
#include <stdlib.h>
#include <string.h>

#include "cli/project/msbuild/evaluator.h"

struct call {
    struct msbuild *build;
    const char *at;
    const char *text;       /* the value so far, without escapes; NULL if it cannot be worked out */
    struct word_list array; /* what Split gave, if is_array */
    bool is_array;
    bool keeps_escapes;
    const char *unknown; /* a value that was unknown before the call */
};

static const char *argument(struct msbuild *build, const char *start, const char *end)
{
    const char *text = arena_trimmed(arena_slice(start, (size_t)(end - start)));
    size_t length = strlen(text);

    if (length >= 2 && strchr("'\"`", *text) && text[length - 1] == *text)
        text = arena_slice(text + 1, length - 2);
    text = msbuild_expand_properties(build, text);
    return msbuild_why_unknown(text) ? text : msbuild_unescape(text);
}

struct word_list msbuild_arguments(struct msbuild *build, const char *open, const char *close)
{
    struct word_list arguments = {0};
    const char *start = open + 1;

    for (const char *at = start; at && at < close; at += at != NULL) {
        if (*at == '(') {
            at = msbuild_closing(at);
        } else if (strchr("'\"`", *at)) {
            at = strchr(at + 1, *at);
        } else if (*at == ',') {
            arena_add(&arguments, argument(build, start, at));
            start = at + 1;
        }
    }
    if (arguments.count || start + strspn(start, " ") < close)
        arena_add(&arguments, argument(build, start, close));
    return arguments;
}

static const char *read_name(struct call *call)
{
    const char *start = call->at + strspn(call->at, " ");
    size_t length = strspn(start, MSBUILD_NAME_CHARACTERS);

    call->at = start + length + strspn(start + length, " ");
    return arena_slice(start, length);
}

static struct word_list read_arguments(struct call *call)
{
    const char *close = *call->at == '(' ? msbuild_closing(call->at) : NULL;
    struct word_list arguments = {0};

    if (close) {
        arguments = msbuild_arguments(call->build, call->at, close);
        call->at = close + 1;
    }
    for (size_t i = 0; i < arguments.count; i++) {
        if (msbuild_why_unknown(arguments.items[i]))
            call->unknown = arguments.items[i];
    }
    return arguments;
}

static void start_with_type(struct call *call)
{
    const char *end = strstr(call->at, "]::");

    if (!end)
        return;

    const char *type = arena_slice(call->at + 1, (size_t)(end - call->at - 1));
    call->at = end + strlen("]::");

    const char *name = read_name(call);
    struct word_list arguments = read_arguments(call);
    call->keeps_escapes = same_name(name, "Unescape") || same_name(name, "Escape");
    call->text = msbuild_static_method(call->build, type, name, &arguments);
}

static void start_with_property(struct call *call)
{
    const char *value = msbuild_property(call->build, read_name(call));

    if (msbuild_why_unknown(value))
        call->unknown = value;
    call->text = msbuild_unescape(value);
}

static void split(struct call *call, const struct word_list *arguments)
{
    const char *separators = arguments->count ? arena_joined(arguments, "") : " \t\r\n";

    /* A second argument that is no character is one of the options, which are not evaluated. */
    if (arguments->count > 1 && strlen(separators) > arguments->count) {
        call->text = NULL;
        return;
    }
    call->array = (struct word_list){0};
    call->is_array = true;
    for (char *rest = arena_format("%s", call->text); rest;)
        arena_add(&call->array, strsep(&rest, separators));
}

static void apply_method(struct call *call)
{
    call->at++;

    const char *name = read_name(call);
    struct word_list arguments = read_arguments(call);
    call->keeps_escapes = false;
    if (call->is_array) {
        call->text = same_name(name, "Length") ? arena_format("%zu", call->array.count) : NULL;
        call->is_array = false;
    } else if (same_name(name, "Split")) {
        split(call, &arguments);
    } else {
        call->text = msbuild_string_method(call->build, call->text, name, &arguments);
    }
}

static void apply_index(struct call *call)
{
    const char *close = strchrnul(call->at, ']');
    const char *digits = argument(call->build, call->at + 1, close);
    char *end;
    size_t index = strtoul(digits, &end, 10);

    if (!*close || *end || index >= (call->is_array ? call->array.count : strlen(call->text)))
        call->text = NULL;
    else
        call->text = call->is_array ? call->array.items[index] : arena_slice(call->text + index, 1);
    call->is_array = false;
    call->at = close + (*close != '\0');
}

const char *msbuild_call(struct msbuild *build, const char *expression)
{
    struct call call = {.build = build, .at = expression};

    if (*expression == '[')
        start_with_type(&call);
    else
        start_with_property(&call);
    while (call.text && *(call.at += strspn(call.at, " \t\r\n"))) {
        if (*call.at == '.')
            apply_method(&call);
        else if (*call.at == '[')
            apply_index(&call);
        else
            call.text = NULL;
        msbuild_check_size(build, call.text ? strlen(call.text) : 0);
    }
    if (call.unknown)
        return call.unknown;
    if (!call.text)
        return msbuild_unknown(build, arena_format("$(%s)", expression));
    if (!call.is_array)
        return call.keeps_escapes ? call.text : msbuild_escape(call.text);
    for (size_t i = 0; i < call.array.count; i++)
        call.array.items[i] = msbuild_escape(call.array.items[i]);
    return arena_joined(&call.array, ";");
}
