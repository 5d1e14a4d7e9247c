#include "cli/dialect/wpp.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "cli/project/project.h"
#include "cli/support/files.h"

/* USEPREFIX or USESUFFIX: a format, and then its arguments, each after a comma. */
struct affix {
    const char *format;
    const char *arguments;
};

struct function {
    const char *name;
    bool is_declared;
    bool is_wrapped;         /* its arguments are in double parentheses */
    struct word_list keys;   /* the names of all that is not the message: {LEVEL=1}(FLAGS, MSG) */
    struct word_list values; /* for each key: 1 and FLAGS */
    struct word_list parameters; /* FLAGS and MSG */
    bool has_message;
    struct affix prefix, suffix;
    struct function *next;
};

struct configuration {
    struct function *functions;
    struct word_list enumerations;
};

static struct function *function_named(struct configuration *configuration, const char *name)
{
    struct function *function = configuration->functions;

    while (function && !same_text(function->name, name))
        function = function->next;
    if (!function) {
        function = allocate(sizeof *function);
        *function = (struct function){.name = name, .prefix = {"", ""}, .suffix = {"", ""}};
        LL_APPEND(configuration->functions, function);
    }
    return function;
}

/* Reads {KEY=VALUE, ...}, and returns what follows. */
static const char *read_fixed_values(struct function *function, const char *text)
{
    while (*text == '{' || *text == ',') {
        const char *key = skip_spaces(text + 1);
        const char *equals = skip_spaces(key + word_length(key));

        text = equals + strcspn(equals, ",}");
        if (*equals == '=') {
            words_add(&function->keys, word_at(key));
            words_add(&function->values, text_format("%.*s", (int)(text - equals - 1), equals + 1));
        }
    }
    return *text == '}' ? skip_spaces(text + 1) : text;
}

/* Reads NAME{KEY=VALUE, ...}(PARAMETER, ...). The first declaration of a name holds. */
static void declare(struct configuration *configuration, const char *text)
{
    text = skip_spaces(text);

    struct function *function = function_named(configuration, word_at(text));
    if (function->is_declared || !*function->name)
        return;
    text = read_fixed_values(function, skip_spaces(text + word_length(text)));
    function->is_declared = *text == '(';
    function->is_wrapped = function->is_declared && *skip_spaces(text + 1) == '(';
    for (text += strspn(text, "( \t"); word_length(text); text += strspn(text, ", \t")) {
        const char *parameter = word_at(text);

        text += strlen(parameter);
        words_add(&function->parameters, parameter);
        if (same_text(parameter, "MSG")) {
            function->has_message = true;
        } else {
            words_add(&function->keys, parameter);
            words_add(&function->values, parameter);
        }
    }
}

/* Reads `, "format", arguments)`. */
static void read_affix(struct affix *affix, const char *text)
{
    const char *open = strchr(text, '"');
    const char *last = strrchr(text, ')');
    const char *close = open;

    if (!open || !last)
        return;
    for (close++; *close && *close != '"';)
        close += close[0] == '\\' && close[1] ? 2 : 1;
    if (close >= last)
        return;
    affix->format = text_format("%.*s", (int)(close + 1 - open), open);
    affix->arguments = text_format("%.*s", (int)(last - close - 1), close + 1);
}

static void read_statement(struct configuration *configuration, const char *text)
{
    char *keyword = word_at(text);
    const char *rest = text + strlen(keyword);
    const char *subject = word_at(rest + strspn(rest, "( \t"));

    if (same_text(keyword, "FUNC"))
        declare(configuration, rest);
    else if (same_text(keyword, "USEPREFIX"))
        read_affix(&function_named(configuration, subject)->prefix, rest);
    else if (same_text(keyword, "USESUFFIX"))
        read_affix(&function_named(configuration, subject)->suffix, rest);
    else if (same_text(keyword, "CUSTOM_TYPE"))
        words_add(&configuration->enumerations, subject);
    free(keyword);
}

/* A statement ends at a semicolon, or at the end of a line that closes its parentheses. */
static void read_block(struct configuration *configuration, const char *text, const char *end)
{
    while ((text += strspn(text, "/*; \t\r\n")) < end) {
        struct text_stream statement;
        bool is_quoted = false;
        int depth = 0;

        text_begin(&statement);
        for (; text < end && (is_quoted || depth > 0 || !strchr(";\n", *text)); text++) {
            if (*text == '\n') {
                text += strspn(text + 1, "/* \t");
                continue;
            }
            is_quoted ^= *text == '"' && text[-1] != '\\';
            depth += is_quoted ? 0 : (*text == '(') - (*text == ')');
            fputc(*text == '\r' ? ' ' : *text, statement.to);
        }
        read_statement(configuration, text_end(&statement));
        free(statement.text);
    }
}

static void read_blocks(struct configuration *configuration, const struct source_text *file)
{
    for (const char *at = file ? file->text : ""; (at = strstr(at, "begin_wpp"));) {
        const char *end = strstr(at, "end_wpp");

        at = skip_spaces(at + strlen("begin_wpp"));
        if (end && starts_with(at, "config"))
            read_block(configuration, at + strlen("config"), end);
    }
}

static void read_project(struct configuration *configuration,
                         const struct compile_settings *project)
{
    for (size_t i = 0; i < project->trace_functions.count; i++)
        declare(configuration, project->trace_functions.items[i]);
    for (size_t i = 0; i < project->trace_headers.count; i++)
        read_blocks(configuration, source_text_of(project->trace_headers.items[i]));
}

static char *joined(const struct word_list *words, const char *before_each, const char *between)
{
    struct text_stream text;

    text_begin(&text);
    for (size_t i = 0; i < words->count; i++)
        fprintf(text.to, "%s%s%s", i ? between : "", before_each, words->items[i]);
    return text_end(&text);
}

/* The driver may define WPP_<keys>_PRE, _ENABLED and _POST, to put code around the message. */
static void write_hook(FILE *to, const struct function *function, const char *hook,
                       const char *otherwise)
{
    const char *keys = joined(&function->keys, "_", "");

    fprintf(to,
            "#ifdef WPP%s_%s\n#define PINION_%s_%s WPP%s_%s\n"
            "#else\n#define PINION_%s_%s(...) %s\n#endif\n",
            keys, hook, hook, function->name, keys, hook, hook, function->name, otherwise);
}

static void write_function(FILE *to, const struct function *function)
{
    const char *name = function->name;
    const char *values = joined(&function->values, "", ", ");

    write_hook(to, function, "PRE", "");
    write_hook(to, function, "ENABLED", "1");
    write_hook(to, function, "POST", "");
    fprintf(to, "#undef %s\n", name);
    if (function->is_wrapped)
        fprintf(to, "#define %s(arguments) PINION_UNWRAPPED_%s arguments\n", name, name);
    fprintf(to, "#define %s%s(%s%s...) ", function->is_wrapped ? "PINION_UNWRAPPED_" : "", name,
            joined(&function->parameters, "", ", "), function->parameters.count ? ", " : "");
    fprintf(to, "PINION_PRE_%s(%s) ((PINION_ENABLED_%s(%s)) ? ", name, values, name, values);
    fprintf(to, "PINION_TRACE(\"\" %s %s %s %s %s %s) : (void)0) ", function->prefix.format,
            function->has_message ? "MSG" : "", function->suffix.format, function->prefix.arguments,
            function->has_message ? ", ##__VA_ARGS__" : "", function->suffix.arguments);
    fprintf(to, "PINION_POST_%s(%s)\n", name, values);
}

static bool is_any_declared(const struct configuration *configuration)
{
    const struct function *function = configuration->functions;

    while (function && !function->is_declared)
        function = function->next;
    return function;
}

char *wpp_header(const struct translation_unit *unit)
{
    struct configuration configuration = {0};
    const struct compile_settings *project =
        unit->settings->is_drivers ? unit->settings : project_settings_of(unit->path);
    struct text_stream header;

    for (const struct unit_file *file = unit->files; file; file = file->next)
        read_blocks(&configuration, file->text);
    if (project)
        read_project(&configuration, project);
    /* The function of Visual Studio's templates, for sources that come without their project. */
    if (!is_any_declared(&configuration))
        declare(&configuration, "TraceEvents(LEVEL, FLAGS, MSG, ...)");
    declare(&configuration, "DoTraceMessage(LEVEL, MSG, ...)");

    fprintf(text_begin(&header),
            "#pragma GCC system_header\n#include <wdk/wpp.h>\n"
            "#define PINION_TRACE_ENUMERATIONS \"%s!\"\n",
            joined(&configuration.enumerations, "!", ""));
    for (struct function *function = configuration.functions; function; function = function->next) {
        if (function->is_declared)
            write_function(header.to, function);
    }
    return text_end(&header);
}
