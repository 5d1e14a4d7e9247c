#include "cli/project/source_settings.h"

#include <string.h>
#include <utlist.h>

#include "cli/project/configuration.h"
#include "cli/project/paths.h"
#include "cli/support/files.h"

struct reading {
    const struct msbuild_project *project;
    struct project_source *source;
    struct compile_settings *settings;
    struct word_list undefined, forced; /* these depend on all the definitions and folders */
    const char *c_standard, *cxx_standard;
};

static void define(struct reading *reading, const char *definition)
{
    size_t length = strcspn(definition, "=#");
    const char *name = arena_trimmed(arena_slice(definition, length));
    const char *value = definition[length] ? arena_trimmed(definition + length + 1) : NULL;
    const char *unset =
        value && !*value ? msbuild_unset_property_of(reading->project->build, name) : NULL;

    if (!*name)
        return;
    /* The quotes of a string may be escaped for the command line. */
    compile_settings_add(reading->settings,
                         value ? arena_format("-D%s=%s", name, arena_replaced(value, "\\\"", "\""))
                               : arena_format("-D%s", name));
    if (unset) {
        arena_add(&reading->settings->unset_macros, name);
        arena_add(&reading->settings->unset_properties, unset);
    }
}

static void undefine(struct reading *reading, const char *name)
{
    arena_add(&reading->undefined, name);
}

static const char *unquoted(const char *path)
{
    return arena_replaced(path, "\"", "");
}

static void add_folder(struct reading *reading, const char *value)
{
    const char *path = project_path(reading->project, unquoted(value));

    if (path)
        arena_add(&reading->settings->include_folders, path);
    else if (!path_is_in_kits(unquoted(value)))
        project_skip(reading->project,
                     arena_format("has the include folder %s, which is not there", value));
}

static void force_include(struct reading *reading, const char *name)
{
    if (!path_is_in_kits(unquoted(name)))
        arena_add(&reading->forced, unquoted(name));
}

/* A name that no folder of the project has may be one of the WDK's, so the compiler gets it. */
static const char *forced_path(const struct reading *reading, const char *name)
{
    const struct word_list *folders = &reading->settings->include_folders;
    const char *path = project_path(reading->project, name);

    if (!path)
        path = arena_keep(windows_path(arena_keep(folder_of(reading->source->path)), name));
    for (size_t i = 0; !path && i < folders->count; i++)
        path = arena_keep(windows_path(folders->items[i], name));
    return path ? path : arena_replaced(name, "\\", "/");
}

static void set_language(struct reading *reading, const char *language)
{
    if (same_name(language, "CompileAsC") || same_text(language, "C"))
        reading->source->is_cxx = false;
    else if (same_name(language, "CompileAsCpp") || same_text(language, "P"))
        reading->source->is_cxx = true;
}

/* As a property has it, stdcpp17, or as an option has it, c++17. */
static void set_standard(struct reading *reading, const char *standard)
{
    const char *year = standard + strcspn(standard, "0123456789");

    if (strcasestr(standard, "latest"))
        year = "2b";
    if (strcasestr(standard, "cpp") || strstr(standard, "c++"))
        reading->cxx_standard = year;
    else if (same_text(year, "11") || same_text(year, "17"))
        reading->c_standard = year;
}

static void set_packing(struct reading *reading, const char *packing)
{
    if (!same_name(packing, "Default") && !starts_with(packing, "8") && !starts_with(packing, "16"))
        project_warn(reading->project, "packs every structure (/Zp), which is not applied: use "
                                       "#pragma pack for those that need it");
}

static void add_trace_function(struct reading *reading, const char *function)
{
    arena_add(&reading->settings->trace_functions, function);
}

static void add_trace_header(struct reading *reading, const char *value)
{
    const char *path = project_path(reading->project, unquoted(value));

    if (path)
        arena_add(&reading->settings->trace_headers, path);
    else
        project_skip(reading->project, arena_format("has WPP scan %s, which is not there", value));
}

/* Splits at spaces outside quotes, as Windows splits a command line. */
static struct word_list command_words(const char *line)
{
    struct word_list words = {0};
    char *end = arena_allocate(strlen(line) + 1);

    while (*(line += strspn(line, " \t\r\n"))) {
        arena_add(&words, end);
        for (bool is_quoted = false; *line && (is_quoted || !strchr(" \t\r\n", *line)); line++) {
            if (starts_with(line, "\\\""))
                *end++ = *++line;
            else if (*line == '"')
                is_quoted = !is_quoted;
            else
                *end++ = *line;
        }
        end++;
    }
    return words;
}

static const struct setting {
    const char *metadata; /* or NULL */
    const char *option;   /* without its slash, or NULL */
    void (*apply)(struct reading *reading, const char *value);
} settings[] = {
    {"PreprocessorDefinitions", "D", define},
    {"UndefinePreprocessorDefinitions", "U", undefine},
    {"AdditionalIncludeDirectories", "I", add_folder},
    {NULL, "external:I", add_folder},
    {"ForcedIncludeFiles", "FI", force_include},
    {"CompileAs", "T", set_language},
    {"LanguageStandard", "std:", set_standard},
    {"LanguageStandard_C", NULL, set_standard},
    {"StructMemberAlignment", "Zp", set_packing},
    {"WppTraceFunction", "func:", add_trace_function},
    {"WppScanConfigurationData", "scan:", add_trace_header},
};

static const struct setting *setting_of_option(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(settings) && (*word == '/' || *word == '-'); i++) {
        if (settings[i].option && starts_with(word + 1, settings[i].option))
            return &settings[i];
    }
    return NULL;
}

static void read_options(struct reading *reading, const struct msbuild_item *item, const char *name)
{
    struct word_list parts = project_list(reading->project, item, name);
    struct word_list words = command_words(arena_joined(&parts, ";"));

    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        const struct setting *setting = setting_of_option(word);
        const char *value = setting ? word + 1 + strlen(setting->option) : "";

        if (setting && !*value && i + 1 < words.count && !strchr("/-", *words.items[i + 1]))
            value = words.items[++i];
        if (setting)
            setting->apply(reading, value);
        else if (same_text(word, "/J") || same_text(word, "-J"))
            compile_settings_add(reading->settings, "-funsigned-char");
        else
            project_skip(reading->project,
                         arena_format("has the option %s, which is skipped", word));
    }
}

static void apply_each(struct reading *reading, struct word_list values,
                       void (*apply)(struct reading *reading, const char *value))
{
    for (size_t i = 0; i < values.count; i++)
        apply(reading, values.items[i]);
}

static void note_other_metadata(const struct reading *reading, const struct msbuild_item *item)
{
    static const char *const elsewhere[] = {"additionaloptions", "wppadditionaloptions",
                                            "excludedfrombuild", NULL};
    struct word_list names = table_names(item->metadata);

    for (size_t i = 0; i < names.count; i++) {
        bool is_read = is_one_of(arena_lower(names.items[i]), elsewhere);

        for (size_t row = 0; row < COUNT_OF(settings); row++)
            is_read |= settings[row].metadata && same_name(settings[row].metadata, names.items[i]);
        if (!is_read)
            project_skip(reading->project,
                         arena_format("sets %s, which is skipped", names.items[i]));
    }
}

static void read_metadata(struct reading *reading, const struct msbuild_item *item)
{
    const struct msbuild_project *project = reading->project;
    const struct msbuild_item *header;

    /* A header with a trace file of its own may be included by any source. */
    DL_FOREACH (msbuild_items(project->build, "OtherWpp"), header)
        apply_each(reading, project_list(project, header, "WppTraceFunction"), add_trace_function);
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (settings[i].metadata)
            apply_each(reading, project_list(project, item, settings[i].metadata),
                       settings[i].apply);
    }
    read_options(reading, item, "AdditionalOptions");
    read_options(reading, item, "WppAdditionalOptions");

    struct msbuild_item properties = {0};
    table_set(&properties.metadata, "IncludePath", msbuild_property(project->build, "IncludePath"));
    apply_each(reading, project_list(project, &properties, "IncludePath"), add_folder);
    note_other_metadata(reading, item);
    note_other_metadata(reading, item->definition);
}

void source_settings_read(struct project_source *source, const struct msbuild_project *project,
                          const struct msbuild_item *item)
{
    struct reading reading = {.project = project, .source = source, .settings = &source->settings};

    source->is_cxx = !same_name(path_extension(source->path), ".c");
    source->settings.is_drivers = true;
    source->settings.library = project->is_library ? project->target_name : NULL;
    apply_each(&reading, configuration_macros(project), define);
    read_metadata(&reading, item);
    for (size_t i = 0; i < reading.undefined.count; i++)
        compile_settings_add(reading.settings, arena_format("-U%s", reading.undefined.items[i]));
    for (size_t i = 0; i < reading.forced.count; i++)
        arena_add(&source->settings.forced_includes,
                  forced_path(&reading, reading.forced.items[i]));

    const char *year = source->is_cxx ? reading.cxx_standard : reading.c_standard;
    if (year && *year)
        compile_settings_add(reading.settings,
                             arena_format("-std=gnu%s%s", source->is_cxx ? "++" : "", year));
}
