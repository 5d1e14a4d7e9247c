#include "cli/project/inf/models.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define VERSION(major, minor, build) ((long long)(major) << 40 | (long long)(minor) << 32 | (build))
#define THIS_WINDOWS                 VERSION(10, 0, 22621)

/*
 * A decoration is NT[architecture][.major[.minor[.product type[.suites[.build]]]]]. The highest
 * rank wins, and one below zero is for another system. A script may be meant to put the
 * architecture in.
 */
static long long rank_of(const char *decoration)
{
    char *rest = arena_format("%s", decoration);
    const char *system = strsep(&rest, ".");
    unsigned long long parts[5] = {0};

    for (size_t i = 0; rest && i < COUNT_OF(parts); i++) {
        if (!inf_number(strsep(&rest, "."), &parts[i]) ||
            parts[i] > (i < 2 ? UINT8_MAX : UINT32_MAX))
            return -1;
    }

    long long version = VERSION(parts[0], parts[1], (long long)parts[4]);
    bool is_exact = same_name(system, "NTamd64");
    if (version > THIS_WINDOWS ||
        !(is_exact || same_name(system, "NT") || strpbrk(system, "@$#<{_")))
        return -1;
    /* Between two of one version, that for a workstation or for any product comes first. */
    return version << 2 | is_exact << 1 | (parts[2] <= 1);
}

static const char *models_section(const struct inf_line *manufacturer)
{
    const char *name = inf_field(manufacturer, 0), *section = name;
    long long best = -1;

    for (size_t i = 1; i < manufacturer->fields.count; i++) {
        long long rank = rank_of(inf_field(manufacturer, i));

        if (rank > best) {
            best = rank;
            section = arena_format("%s.%s", name, inf_field(manufacturer, i));
        }
    }
    return section;
}

struct inf_model *inf_models(const struct inf_file *file)
{
    struct inf_model *models = NULL;
    struct name_table *seen = NULL;

    for (const struct inf_line *maker = inf_lines(file, "Manufacturer"); maker;
         maker = maker->next) {
        const char *section = models_section(maker);
        const struct inf_line *line = table_get(seen, section) ? NULL : inf_lines(file, section);

        table_set(&seen, section, section);
        for (; line; line = line->next) {
            struct inf_model *model = arena_allocate(sizeof *model);

            model->line = line;
            DL_APPEND(models, model);
        }
    }
    return models;
}

const char *inf_install_section(const struct inf_file *file, const char *name)
{
    static const char *const endings[] = {".NTamd64", ".NT", ""};

    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const char *section = arena_format("%s%s", name, endings[i]);

        if (inf_has_section(file, section))
            return section;
    }
    return NULL;
}
