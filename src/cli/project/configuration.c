#include "cli/project/configuration.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    MAX_COMPARED = 32 /* each costs an evaluation */
};

/* Oldest first. The last is also for a project that names none. */
static const struct target_version {
    const char *name;
    unsigned long winnt;
    const char *kmdf_minor;
} target_versions[] = {
    {"Vista", 0x0600, "9"},        {"Windows7", 0x0601, "9"},   {"Windows8", 0x0602, "11"},
    {"WindowsV6.3", 0x0603, "13"}, {"Windows10", 0x0A00, "15"},
};

static const char *property(const struct msbuild *build, const char *name)
{
    return arena_trimmed(msbuild_property(build, name));
}

static const struct target_version *target_version_of(const struct msbuild *build)
{
    const struct target_version *version = target_versions;

    while (version < &target_versions[COUNT_OF(target_versions) - 1] &&
           !same_name(version->name, property(build, "TargetVersion")))
        version++;
    return version;
}

static bool is_for_debugging(const struct msbuild *build)
{
    const char *stated = property(build, "UseDebugLibraries");

    return *stated ? same_name(stated, "true")
                   : strcasestr(property(build, "Configuration"), "debug") != NULL;
}

/* The kernel's toolset counts most, then debugging, and then the version of Windows. */
static unsigned long rank_of(const struct msbuild *build)
{
    if (build->problem)
        return 0;
    return (unsigned long)same_name(property(build, "IsKernelModeToolset"), "true") << 17 |
           (unsigned long)is_for_debugging(build) << 16 | target_version_of(build)->winnt;
}

static struct word_list configurations_of(const struct msbuild *build, bool only_x64)
{
    struct word_list names = {0};
    const struct msbuild_item *item;

    DL_FOREACH (msbuild_items(build, "ProjectConfiguration"), item) {
        struct word_list parts = arena_split(msbuild_unescape(item->identity), "|");

        if (parts.count == 2 && (!only_x64 || same_name(parts.items[1], "x64")))
            arena_add(&names, parts.items[0]);
    }
    return names;
}

static const char *named(const struct word_list *names, const char *wanted)
{
    for (size_t i = 0; wanted && i < names->count; i++) {
        if (same_name(names->items[i], wanted) ||
            same_name(arena_format("%s|x64", names->items[i]), wanted))
            return names->items[i];
    }
    return NULL;
}

void configuration_choose(struct msbuild_project *project, const char *wanted,
                          const char *solution_folder)
{
    struct msbuild_request request = {wanted ? wanted : "Debug", solution_folder};

    project->configuration = request.configuration;
    project->build = msbuild_evaluate(project->path, &request);
    project->configurations = configurations_of(project->build, true);

    bool lacks_x64 = !project->configurations.count;
    if (lacks_x64)
        project->configurations = configurations_of(project->build, false);

    const char *chosen = named(&project->configurations, wanted);
    for (size_t i = 0; i < (chosen ? 1 : project->configurations.count) && i < MAX_COMPARED; i++) {
        request.configuration = chosen ? chosen : project->configurations.items[i];

        struct msbuild *build = msbuild_evaluate(project->path, &request);
        if (!i || rank_of(build) > rank_of(project->build)) {
            project->build = build;
            project->configuration = request.configuration;
        }
        if (build->problem)
            break;
    }
    if (lacks_x64 && project->configurations.count)
        project_warn(project, "has no configuration for x64, so its settings for one platform are "
                              "left out");
}

static void add_property(struct word_list *macros, const struct msbuild_project *project,
                         const char *name, const char *otherwise)
{
    const char *value = property(project->build, name);

    if (msbuild_why_unknown(value)) {
        project_warn(project,
                     arena_format("gets the usual %s: %s", name, msbuild_why_unknown(value)));
        value = "";
    }
    if (*value || *otherwise)
        arena_add(macros, arena_format("%s=%s", name, *value ? value : otherwise));
}

/* _NT_TARGET_VERSION has either form: 0x0603, or 0xA000008 for a release of Windows 10. */
static void add_versions(struct word_list *macros, const struct msbuild_project *project)
{
    unsigned long version = strtoul(property(project->build, "_NT_TARGET_VERSION"), NULL, 16);
    unsigned long winnt = target_version_of(project->build)->winnt;

    if (!version && winnt < 0x0A00)
        version = winnt;
    if (!version)
        return;
    if (version <= 0xFFFF)
        version <<= 16;
    add_property(macros, project, "NTDDI_VERSION", arena_format("0x%08lX", version));
    arena_add(macros, arena_format("_WIN32_WINNT=0x%04lX", version >> 16));
    arena_add(macros, arena_format("WINVER=0x%04lX", version >> 16));
}

struct word_list configuration_macros(const struct msbuild_project *project)
{
    const struct msbuild *build = project->build;
    struct word_list macros = {0};

    /* wdk/dialect.h defines DBG, unless it is told that this is a free build. */
    arena_add(&macros, is_for_debugging(build) ? "DBG=1" : "PINION_FREE_BUILD");
    if (is_for_debugging(build)) {
        arena_add(&macros, "MSC_NOOPT");
        arena_add(&macros, "DEPRECATE_DDK_FUNCTIONS=1");
    }
    arena_add(&macros, "AMD64");
    arena_add(&macros, "WINNT=1");
    add_versions(&macros, project);
    if (same_name(property(build, "DriverType"), "KMDF")) {
        add_property(&macros, project, "KMDF_VERSION_MAJOR", "1");
        add_property(&macros, project, "KMDF_VERSION_MINOR", target_version_of(build)->kmdf_minor);
        add_property(&macros, project, "KMDF_MINIMUM_VERSION_REQUIRED", "");
    }
    if (same_name(property(build, "CharacterSet"), "Unicode")) {
        arena_add(&macros, "UNICODE");
        arena_add(&macros, "_UNICODE");
    }
    return macros;
}
