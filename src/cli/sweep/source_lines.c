#include "cli/sweep/source_lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Kept open, since each run of a sweep may ask about the same few files. */
static struct module {
    const char *path;
    Dwarf *debug; /* NULL if it has no debug information */
    struct module *next;
} * modules;

static Dwarf *debug_information(const char *path)
{
    struct module *module;

    LL_FOREACH(modules, module)
    {
        if (same_text(module->path, path))
            return module->debug;
    }

    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    module = allocate(sizeof *module);
    module->path = text_copy(path);
    module->debug = file < 0 ? NULL : dwarf_begin(file, DWARF_C_READ);
    if (file >= 0 && !module->debug)
        close(file);
    LL_PREPEND(modules, module);
    return module->debug;
}

static const char *function_at(Dwarf_Die *unit, uint64_t offset)
{
    Dwarf_Die *scopes = NULL;
    const char *name = NULL;
    int count = dwarf_getscopes(unit, offset, &scopes);

    for (int i = 0; i < count && !name; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_compile_unit)
            name = dwarf_diename(&scopes[i]);
    }
    free(scopes);
    return name ? name : "?";
}

const char *short_path(const char *file)
{
    char here[PATH_MAX];

    if (getcwd(here, sizeof here) && starts_with(file, here) && file[strlen(here)] == '/')
        file += strlen(here) + 1;
    return starts_with(file, "./") ? file + 2 : file;
}

static bool is_runtime(const char *module)
{
    static const char *const names[] = {"libpinion.", "libasan.", "libubsan.", "libc."};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (starts_with(basename(module), names[i]))
            return true;
    }
    return false;
}

bool stack_add_address(struct result_frame **stack, const char *module, uint64_t offset)
{
    Dwarf *debug = is_runtime(module) ? NULL : debug_information(module);
    Dwarf_CU *cursor = NULL;
    Dwarf_Die unit;

    while (debug && dwarf_get_units(debug, cursor, &cursor, NULL, NULL, &unit, NULL) == 0) {
        Dwarf_Line *line = dwarf_haspc(&unit, offset) > 0 ? dwarf_getsrc_die(&unit, offset) : NULL;
        const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
        int number;

        if (file && dwarf_lineno(line, &number) == 0 && number) {
            stack_add(stack, short_path(file), number, function_at(&unit, offset));
            return true;
        }
    }
    return false;
}
