#include "cli/project/inf/install.h"

#include <fnmatch.h>
#include <string.h>

#include "cli/project/inf/add_reg.h"
#include "cli/project/inf/models.h"
#include "cli/project/paths.h"
#include "cli/support/files.h"
#include "settings/installation.h"

#define HEX  "[[:xdigit:]]"
#define HEX4 HEX HEX HEX HEX
#define PCI_ID_PART                                                                                \
    "@(@(VEN|DEV)_" HEX4 "|SUBSYS_" HEX4 HEX4 "|REV_" HEX HEX "|CC_" HEX4 "?(" HEX HEX "))"
#define PCI_ID "PCI\\\\" PCI_ID_PART "*(&" PCI_ID_PART ")"

enum {
    ASSOCIATED_SERVICE = 0x2, /* the flag of AddService for the device's own driver */
    MAX_ID_LENGTH = 200
};

/* A section, in the driver's own INF file or in one that it includes. */
struct section {
    const struct inf_file *file;
    const char *name;
    struct section *next;
};

static bool may_read_section(struct inf_installation *to)
{
    if (++to->sections_read == INF_MAX_SECTIONS + 1)
        to->problem = arena_format("%s refers to more sections than the limit of %d",
                                   to->file->path, INF_MAX_SECTIONS);
    return !to->problem;
}

/* Windows' own INF files are not here, and install only Windows' own drivers. */
static const struct inf_file *file_with(struct inf_installation *to, const struct section *from,
                                        const char *name)
{
    struct word_list included = inf_values(from->file, from->name, "Include");

    for (size_t i = 0; i < included.count && may_read_section(to); i++) {
        const char *folder = arena_keep(folder_of(from->file->path));
        const char *path = arena_keep(windows_path(folder, path_name(included.items[i])));

        if (!path)
            path = arena_keep(
                windows_path(folder, arena_format("%s.inx", path_stem(included.items[i]))));

        const struct inf_file *file = path ? inf_read(path) : NULL;
        if (file && file->problem)
            to->problem = file->problem;
        else if (file && inf_has_section(file, name))
            return file;
    }
    return from->file;
}

/* The section and those that it needs, which come before it. Needs does not nest. */
static struct section *with_needs(struct inf_installation *to, const char *name)
{
    struct section *own = arena_allocate(sizeof *own), *first = own;
    struct word_list needs = inf_values(to->file, name, "Needs");

    *own = (struct section){to->file, name, NULL};
    for (size_t i = needs.count; i-- && may_read_section(to);) {
        struct section *needed = arena_allocate(sizeof *needed);

        *needed = (struct section){file_with(to, own, needs.items[i]), needs.items[i], first};
        if (inf_has_section(needed->file, needed->name))
            first = needed;
        else
            arena_add(&to->skipped, arena_format("%s needs [%s], which no INF file beside it has",
                                                 to->file->path, needed->name));
    }
    return first;
}

static void add_registry(struct inf_installation *to, const struct section *sections,
                         const char *key)
{
    for (const struct section *section = sections; section; section = section->next) {
        struct word_list names = inf_values(section->file, section->name, "AddReg");

        for (size_t i = 0; i < names.count && may_read_section(to); i++) {
            if (!inf_has_section(section->file, names.items[i]))
                arena_add(&to->warnings, arena_format("%s has no [%s], which an AddReg names",
                                                      section->file->path, names.items[i]));
            inf_add_registry(to, section->file, names.items[i], key);
        }
    }
}

/* Each pair is a key of the section, and the name of the value that it becomes. */
static void copy_numbers(struct inf_installation *to, const struct section *from, const char *key,
                         const char *const (*pairs)[2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *text = inf_value(from->file, from->name, pairs[i][0]);
        unsigned long long number;

        if (*text && inf_number(text, &number))
            inf_set_number(to, key, pairs[i][1] ? pairs[i][1] : pairs[i][0], (uint32_t)number);
    }
}

static bool runs_binary(const struct inf_file *file, const struct inf_line *service,
                        const char *binary)
{
    const char *path = inf_value(file, inf_field(service, 2), "ServiceBinary");

    return binary && same_name(path_name(path), arena_format("%s.sys", binary));
}

/* How likely the service is to be that of the driver under test. */
static int service_rank(const struct inf_file *file, const struct inf_line *line,
                        const char *binary)
{
    const char *name = inf_field(line, 0);
    unsigned long long flags;

    if (!same_name(line->key, "AddService") || !*name || strlen(name) >= SETTINGS_NAME_SIZE ||
        strpbrk(name, "\\/"))
        return 0;
    return 1 + 2 * runs_binary(file, line, binary) +
           (inf_number(inf_field(line, 1), &flags) && flags & ASSOCIATED_SERVICE);
}

static void install_service(struct inf_installation *to, const struct section *from,
                            const struct inf_line *line, bool is_drivers)
{
    static const char *const numbers[][2] = {
        {"ServiceType", "Type"}, {"StartType", "Start"}, {"ErrorControl"}};
    const struct section service = {from->file, inf_field(line, 2), NULL};
    const char *key =
        arena_format("services\\%s", is_drivers ? DEFAULT_SERVICE : inf_field(line, 0));
    const char *shown = inf_value(service.file, service.name, "DisplayName");

    copy_numbers(to, &service, key, numbers, COUNT_OF(numbers));
    if (*shown)
        inf_set_text(to, key, "DisplayName", shown);
    add_registry(to, &service, key);
}

static void install_services(struct inf_installation *to, const char *binary)
{
    const struct section *sections = with_needs(to, arena_format("%s.Services", to->section));
    const struct inf_line *own = NULL;
    int best = 0;

    for (const struct section *at = sections; at; at = at->next) {
        for (const struct inf_line *line = inf_lines(at->file, at->name);
             line && may_read_section(to); line = line->next) {
            if (service_rank(at->file, line, binary) > best) {
                best = service_rank(at->file, line, binary);
                own = line;
                to->service = inf_field(line, 0);
                to->installs_binary = runs_binary(at->file, line, binary);
            }
        }
    }
    for (const struct section *at = sections; at && !to->problem; at = at->next) {
        for (const struct inf_line *line = inf_lines(at->file, at->name); line; line = line->next) {
            if (service_rank(at->file, line, binary))
                install_service(to, at, line, line == own);
        }
    }
}

static void install_section(struct inf_installation *to, const char *binary)
{
    static const char *const numbers[][2] = {
        {"Characteristics"}, {"*IfType"}, {"*MediaType"}, {"*PhysicalMediaType"}, {"BusType"}};
    const struct section own = {to->file, to->section, NULL};

    copy_numbers(to, &own, INSTALLED_DEVICE, numbers, COUNT_OF(numbers));
    add_registry(to, with_needs(to, to->section), INSTALLED_DEVICE);
    add_registry(to, with_needs(to, arena_format("%s.HW", to->section)),
                 "hardware\\" INSTALLED_DEVICE);
    install_services(to, binary);
    inf_set_keyword_defaults(to);
}

static bool is_pci(const char *id)
{
    return strncasecmp(id, "PCI\\", 4) == 0;
}

/* An id with a gap for a script to fill is left out. The line's other ids stand in for it. */
static void add_ids(struct inf_installation *to, const struct inf_line *model)
{
    for (size_t i = 1; i < model->fields.count; i++) {
        const char *id = model->fields.items[i];

        if (strlen(id) > MAX_ID_LENGTH ||
            (is_pci(id) && fnmatch(PCI_ID, id, FNM_EXTMATCH | FNM_CASEFOLD) != 0))
            arena_add(&to->skipped, arena_format("%s:%d: %.200s is no id of a PCI device",
                                                 to->file->path, model->number, id));
        else if (*id)
            arena_add(&to->hardware_ids, id);
    }
}

static struct inf_installation *install_from(const struct inf_file *file, const char *name,
                                             const struct inf_model *models, const char *binary)
{
    struct inf_installation *installation = arena_allocate(sizeof *installation);

    installation->file = file;
    installation->problem = file->problem;
    installation->section = file->problem ? NULL : inf_install_section(file, name);
    if (!installation->section)
        return installation;
    for (const struct inf_model *model = models; model; model = model->next) {
        if (same_name(inf_field(model->line, 0), name))
            add_ids(installation, model->line);
    }
    install_section(installation, binary);
    return installation;
}

static int rank_of(const struct inf_installation *installation)
{
    const struct word_list *ids = &installation->hardware_ids;

    return 8 * (installation->problem != NULL) + 4 * installation->installs_binary +
           2 * (ids->count && is_pci(ids->items[0])) + (installation->section != NULL);
}

struct inf_installation *inf_install(const struct inf_file *file, const char *binary)
{
    const struct inf_model *models = file->problem ? NULL : inf_models(file);
    struct inf_installation *best = NULL;
    struct name_table *tried = NULL;
    struct word_list names = {0};

    for (const struct inf_model *model = models; model && names.count < INF_MAX_MODELS;
         model = model->next) {
        if (!table_get(tried, inf_field(model->line, 0)))
            arena_add(&names, inf_field(model->line, 0));
        table_set(&tried, inf_field(model->line, 0), model);
    }
    arena_add(&names, "DefaultInstall");
    for (size_t i = 0; i < names.count; i++) {
        struct inf_installation *next = install_from(file, names.items[i], models, binary);

        if (!best || rank_of(next) > rank_of(best))
            best = next;
    }
    return best;
}

const char *inf_installation_text(const struct inf_installation *installation)
{
    struct text_stream text;

    text_begin(&text);
    if (installation->service)
        fprintf(text.to, "service\n%s\n", installation->service);
    for (size_t i = 0; i < installation->hardware_ids.count; i++)
        fprintf(text.to, "id\n%s\n", installation->hardware_ids.items[i]);
    for (const struct inf_value *value = installation->values; value; value = value->next) {
        if (value->is_deleted)
            continue;
        fprintf(text.to, "key\n%s\n", value->key);
        if (!value->name)
            continue;
        fprintf(text.to, "name\n%s\ndata\n%d", value->name, (int)value->form);
        for (size_t i = 0; i < value->size; i++)
            fprintf(text.to, " %02x", (unsigned char)value->data[i]);
        fputc('\n', text.to);
    }
    return arena_keep(text_end(&text));
}
