#include "cli/project/project.h"

#include <expat.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "cli/support/file_kind.h"
#include "cli/support/files.h"
#include "cli/support/source_text.h"

struct known_project {
    struct msbuild_project project;
    struct known_project *next;
};

static struct known_project *known;

struct reader {
    struct msbuild_project *project;
    const char *folder;
    const char *configuration; /* NULL until the project has named one for x64 */
    int skipped_depth;         /* inside an element whose condition is false */
    size_t sources_before_item;
    struct text_stream value;
};

static char *replaced(char *text, const char *name, const char *value)
{
    for (size_t done = 0;;) {
        const char *found = strcasestr(text + done, name);

        if (!found)
            return text;
        done = (size_t)(found - text);

        char *longer = text_format("%.*s%s%s", (int)done, text, value, found + strlen(name));
        free(text);
        text = longer;
        done += strlen(value);
    }
}

static char *expanded(const struct reader *reader, const char *text)
{
    const char *const properties[][2] = {
        {"$(Configuration)", reader->configuration ? reader->configuration : "Debug"},
        {"$(Platform)", "x64"},
        {"$(ProjectDir)", ".\\"},
        {"$(MSBuildProjectDirectory)", "."},
        {"$(MSBuildThisFileDirectory)", ".\\"},
    };
    char *result = text_copy(text);

    for (size_t i = 0; i < COUNT_OF(properties); i++)
        result = replaced(result, properties[i][0], properties[i][1]);
    return result;
}

/* Only one comparison of known values is evaluated. Any other condition is taken to hold. */
static bool holds(const struct reader *reader, const char *condition)
{
    char *text = expanded(reader, condition);
    char left[128], relation[3], right[128];
    int end = 0;

    sscanf(text, " '%127[^'$%]' %2[=!] '%127[^'$%]' %n", left, relation, right, &end);

    bool result = !end || text[end] || (strcasecmp(left, right) == 0) == (relation[0] == '=');
    free(text);
    return result;
}

/* The items of a list with semicolons, but for those that need a property that is not known. */
static struct word_list items_of(const struct reader *reader, const char *list)
{
    struct word_list items = {0};

    for (char *rest = expanded(reader, list); rest;) {
        char *item = strsep(&rest, ";");

        item += strspn(item, " \t\r\n");
        for (char *end = strchr(item, '\0'); end > item && strchr(" \t\r\n", end[-1]);)
            *--end = '\0';
        if (*item && !strstr(item, "$(") && !strstr(item, "%(") && !strstr(item, "@("))
            words_add(&items, item);
    }
    return items;
}

static void add_texts(const struct reader *reader, struct word_list *to, const char *list)
{
    struct word_list items = items_of(reader, list);

    words_add_list(to, items.items);
    words_free(&items);
}

static void add_paths(const struct reader *reader, struct word_list *to, const char *list)
{
    struct word_list items = items_of(reader, list);

    for (size_t i = 0; i < items.count; i++) {
        const char *path = windows_path(reader->folder, items.items[i]);

        if (path)
            words_add(to, path);
    }
    words_free(&items);
}

/* The last part of `item` may have wildcards. */
static void add_sources(const struct reader *reader, const char *item)
{
    char *pattern = replaced(text_copy(item), "\\", "/");
    const char *folder = windows_path(reader->folder, folder_of(pattern));
    struct word_list entries = folder ? folder_entries(folder) : (struct word_list){0};
    bool found = strchr(item, '*');

    for (size_t i = 0; i < entries.count; i++) {
        if (fnmatch(basename(pattern), basename(entries.items[i]), FNM_CASEFOLD) == 0) {
            words_add(&reader->project->sources, entries.items[i]);
            found = true;
        }
    }
    if (!found)
        words_add(&reader->project->lost_sources, item);
    words_free(&entries);
    free(pattern);
}

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2) {
        if (same_text(attributes[0], name))
            return attributes[1];
    }
    return "";
}

/* The first configuration for x64, unless a later one is for debugging and it is not. */
static void offer_configuration(struct reader *reader, const char *name)
{
    bool has_debug = reader->configuration && strcasestr(reader->configuration, "debug");

    if (fnmatch("*|x64", name, FNM_CASEFOLD) == 0 &&
        (!reader->configuration || (!has_debug && strcasestr(name, "debug"))))
        reader->configuration = text_format("%.*s", (int)strcspn(name, "|"), name);
}

/* These have definitions and include folders of their own. */
static bool is_other_tool(const char *element)
{
    return is_one_of(element, (const char *[]){"ResourceCompile", "Midl", "MASM", NULL});
}

static void start_element(void *context, const char *name, const char **attributes)
{
    struct reader *reader = context;

    free(text_end(&reader->value));
    text_begin(&reader->value);
    if (reader->skipped_depth || is_other_tool(name) ||
        !holds(reader, attribute(attributes, "Condition"))) {
        reader->skipped_depth++;
    } else if (same_text(name, "ProjectConfiguration")) {
        offer_configuration(reader, attribute(attributes, "Include"));
    } else if (same_text(name, "ClCompile")) {
        struct word_list items = items_of(reader, attribute(attributes, "Include"));

        reader->sources_before_item = reader->project->sources.count;
        for (size_t i = 0; i < items.count; i++)
            add_sources(reader, items.items[i]);
        words_free(&items);
    }
}

static void take_setting(struct reader *reader, const char *name, const char *value)
{
    struct msbuild_project *project = reader->project;

    if (same_text(name, "ConfigurationType"))
        project->is_library = same_text(value, "StaticLibrary");
    else if (same_text(name, "AdditionalIncludeDirectories"))
        add_paths(reader, &project->include_folders, value);
    else if (same_text(name, "ForcedIncludeFiles"))
        add_paths(reader, &project->forced_includes, value);
    else if (same_text(name, "PreprocessorDefinitions"))
        add_texts(reader, &project->definitions, value);
    else if (same_text(name, "WppTraceFunction"))
        add_texts(reader, &project->trace_functions, value);
    else if (same_text(name, "WppScanConfigurationData"))
        add_paths(reader, &project->trace_headers, value);
    else if (same_text(name, "ExcludedFromBuild") && strcasecmp(value, "true") == 0)
        project->sources.count = reader->sources_before_item;
    else if (same_text(name, "ClCompile"))
        reader->sources_before_item = project->sources.count;
}

static void end_element(void *context, const char *name)
{
    struct reader *reader = context;
    char *value = text_end(&reader->value);

    text_begin(&reader->value);
    if (reader->skipped_depth)
        reader->skipped_depth--;
    else
        take_setting(reader, name, value);
    free(value);
}

static void take_text(void *context, const char *text, int length)
{
    const struct reader *reader = context;

    fwrite(text, 1, (size_t)length, reader->value.to);
}

static void parse(struct msbuild_project *project, const char *text, size_t length)
{
    struct reader reader = {.project = project, .folder = folder_of(project->path)};
    XML_Parser parser = XML_ParserCreate(NULL);

    if (!parser)
        die("out of memory");
    text_begin(&reader.value);
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, take_text);
    if (XML_Parse(parser, text, (int)length, XML_TRUE) != XML_STATUS_OK)
        project->problem = text_format("%s:%lu: %s", project->path,
                                       (unsigned long)XML_GetCurrentLineNumber(parser),
                                       XML_ErrorString(XML_GetErrorCode(parser)));
    free(text_end(&reader.value));
    XML_ParserFree(parser);
}

struct msbuild_project *project_read(const char *path)
{
    struct known_project *entry = allocate(sizeof *entry);
    size_t length;
    char *text = file_read(path, &length);

    entry->project.path = path;
    if (text)
        parse(&entry->project, text, length);
    else
        entry->project.problem = text_format("%s cannot be read", path);
    free(text);
    LL_APPEND(known, entry);
    return &entry->project;
}

bool project_lists(const struct msbuild_project *project, const char *source)
{
    for (size_t i = 0; i < project->sources.count; i++) {
        if (source_text_of(project->sources.items[i]) == source_text_of(source))
            return true;
    }
    return false;
}

static const struct msbuild_project *known_project_listing(const char *source)
{
    const struct known_project *entry = known;

    while (entry && !project_lists(&entry->project, source))
        entry = entry->next;
    return entry ? &entry->project : NULL;
}

const struct msbuild_project *project_listing(const char *source)
{
    const struct msbuild_project *project = known_project_listing(source);

    if (project)
        return project;

    struct word_list neighbours = folder_entries(folder_of(source));
    for (size_t i = 0; i < neighbours.count; i++) {
        if (file_kind_of(neighbours.items[i]) == FILE_PROJECT)
            project_read(neighbours.items[i]);
    }
    words_free(&neighbours);
    return known_project_listing(source);
}
