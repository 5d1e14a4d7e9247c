#include "verify/debug_info.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/library.h"

/* clang-format off */
#define LIBDW_ROUTINES(X)                                                                          \
    X(dwfl_begin) X(dwfl_report_elf) X(dwfl_report_end) X(dwfl_module_nextcu)                      \
    X(dwfl_module_addrname) X(dwarf_haspc) X(dwarf_getsrc_die) X(dwarf_linesrc) X(dwarf_lineno)
/* clang-format on */

/* Loaded at the first report: linking libdw would slow the start of every run that has none. */
static struct {
    LIBDW_ROUTINES(LIBRARY_MEMBER)
} dw;

/* An address that has been looked up. Most stacks of a program share their outer frames. */
struct known_address {
    UT_hash_handle hh;
    uint64_t offset;
    struct source_place place;
};

struct known_module {
    UT_hash_handle hh;
    Dwfl_Module *elf; /* NULL if the file cannot be read */
    struct known_address *addresses;
    char path[];
};

static pthread_mutex_t modules_lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_module *modules;

/* Only what is inside each file counts: libdw's own search may ask a server on the network. */
static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                             const char *file, const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc,
        (void)found;
    return -1;
}

static bool load_libdw(void)
{
#define ROUTINE(name) LIBRARY_ROUTINE(dw, name)
    static const struct library_routine routines[] = {LIBDW_ROUTINES(ROUTINE)};
#undef ROUTINE

    return dw.dwfl_begin || !LIBRARY_LOAD("libdw.so.1", routines);
}

static Dwfl_Module *open_elf(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debuginfo};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (file < 0)
        return NULL;

    Dwfl *session = dw.dwfl_begin(&callbacks);
    Dwfl_Module *elf = session ? dw.dwfl_report_elf(session, path, path, file, 0, true) : NULL;

    if (elf)
        dw.dwfl_report_end(session, NULL, NULL);
    else
        close(file);
    return elf;
}

static struct known_module *module_named(const char *path)
{
    struct known_module *module;
    size_t length = strlen(path);

    HASH_FIND(hh, modules, path, length, module);
    if (module || !load_libdw() || !(module = calloc(1, sizeof *module + length + 1)))
        return module;
    memcpy(module->path, path, length + 1);
    HASH_ADD_KEYPTR(hh, modules, module->path, length, module);
    if (!HASH_ADDED(module)) {
        free(module);
        return NULL;
    }
    module->elf = open_elf(path);
    return module;
}

/* clang writes no address index, which libdw's own look-up needs, so ask each unit in turn. */
static Dwarf_Line *line_at(Dwfl_Module *module, Dwarf_Addr pc)
{
    Dwarf_Addr bias;

    for (Dwarf_Die *unit = NULL; (unit = dw.dwfl_module_nextcu(module, unit, &bias));) {
        if (dw.dwarf_haspc(unit, pc - bias) > 0)
            return dw.dwarf_getsrc_die(unit, pc - bias);
    }
    return NULL;
}

/* Cuts "Ring::Create(int) const" to "Ring::Create". */
static void cut_parameters(char *name)
{
    char *at = strrchr(name, ')');

    for (int depth = 0; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = '\0';
            return;
        }
    }
}

static const char *demangled(const char *symbol)
{
    static char *(*demangle)(const char *symbol, char *buffer, size_t *size, int *status);
    static const struct library_routine routines[] = {{"__cxa_demangle", &demangle}};

    if (strncmp(symbol, "_Z", 2) != 0 || (!demangle && LIBRARY_LOAD("libstdc++.so.6", routines)))
        return symbol;

    char *name = demangle(symbol, NULL, NULL, NULL);
    if (!name)
        return symbol;
    cut_parameters(name);
    return name;
}

static struct source_place look_up(const struct known_module *module, uint64_t offset)
{
    Dwarf_Line *line = line_at(module->elf, offset);
    const char *file = line ? dw.dwarf_linesrc(line, NULL, NULL) : NULL;
    const char *symbol = dw.dwfl_module_addrname(module->elf, offset);
    struct source_place place = {module->path, symbol ? demangled(symbol) : "?"};

    if (file && dw.dwarf_lineno(line, &place.line) == 0 && place.line)
        place.file = file;
    return place;
}

static const struct source_place *place_in(struct known_module *module, uint64_t offset)
{
    struct known_address *known;

    HASH_FIND(hh, module->addresses, &offset, sizeof offset, known);
    if (known)
        return &known->place;
    if (!(known = calloc(1, sizeof *known)))
        return NULL;
    known->offset = offset;
    HASH_ADD(hh, module->addresses, offset, sizeof offset, known);
    if (!HASH_ADDED(known)) {
        free(known);
        return NULL;
    }
    known->place = look_up(module, offset);
    return &known->place;
}

static bool is_runtime_module(const char *path)
{
    static const char *const names[] = {"libpinion.", "libasan.", "libubsan.", "libc."};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strncmp(basename(path), names[i], strlen(names[i])) == 0)
            return true;
    }
    return false;
}

static bool is_runtime_source(const char *file)
{
    return strstr(file, "/libsanitizer/") || strstr(file, "/compiler-rt/") ||
           strstr(file, "/bits/string_fortified.h");
}

bool debug_info_find(const char *module, uint64_t offset, struct source_place *place)
{
    pthread_mutex_lock(&modules_lock);
    struct known_module *known = is_runtime_module(module) ? NULL : module_named(module);
    const struct source_place *found = known && known->elf ? place_in(known, offset) : NULL;
    pthread_mutex_unlock(&modules_lock);

    if (!found || is_runtime_source(found->file))
        return false;
    *place = *found;
    place->file = short_path(found->file);
    return true;
}

const char *short_path(const char *file)
{
    char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;

    if (length && strncmp(file, here, length) == 0 && file[length] == '/')
        file += length + 1;
    return strncmp(file, "./", 2) == 0 ? file + 2 : file;
}
