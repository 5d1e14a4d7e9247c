#include "verify/symbols.h"

#include <elfutils/libdwfl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/library.h"
#include "base/scope.h"

/* clang-format off */
#define LIBDW_ROUTINES(X)                                                                          \
    X(dwfl_begin) X(dwfl_report_begin) X(dwfl_linux_proc_report) X(dwfl_report_end)                \
    X(dwfl_linux_proc_find_elf) X(dwfl_addrmodule) X(dwfl_module_info) X(dwfl_module_nextcu)       \
    X(dwfl_module_addrname) X(dwarf_haspc) X(dwarf_getsrc_die) X(dwarf_linesrc) X(dwarf_lineno)
/* clang-format on */

/* Loaded at the first report: linking libdw would slow the start of every run that has none. */
static struct {
    LIBDW_ROUTINES(LIBRARY_MEMBER)
} dw;

static pthread_mutex_t symbols_lock = PTHREAD_MUTEX_INITIALIZER;
static Dwfl *session;

/* Only what is inside each file counts: libdw's own search may ask a server on the network. */
static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                             const char *file, const char *link, GElf_Word crc, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc,
        (void)found;
    return -1;
}

static bool open_session(void)
{
    static Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debuginfo};
#define ROUTINE(name) LIBRARY_ROUTINE(dw, name)
    static const struct library_routine routines[] = {LIBDW_ROUTINES(ROUTINE)};
#undef ROUTINE

    if (LIBRARY_LOAD("libdw.so.1", routines))
        return false;
    callbacks.find_elf = dw.dwfl_linux_proc_find_elf;
    session = dw.dwfl_begin(&callbacks);
    return session;
}

static Dwfl_Module *module_at(Dwarf_Addr pc)
{
    Dwfl_Module *module = dw.dwfl_addrmodule(session, pc);

    if (module)
        return module;
    dw.dwfl_report_begin(session);
    dw.dwfl_linux_proc_report(session, getpid());
    dw.dwfl_report_end(session, NULL, NULL);
    return dw.dwfl_addrmodule(session, pc);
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

static const char *relative_to_here(const char *file)
{
    char here[PATH_MAX];
    size_t length = getcwd(here, sizeof here) ? strlen(here) : 0;

    if (length && strncmp(file, here, length) == 0 && file[length] == '/')
        file += length + 1;
    return strncmp(file, "./", 2) == 0 ? file + 2 : file;
}

static bool is_runtime_source(const char *file)
{
    return strstr(file, "/libsanitizer/") || strstr(file, "/compiler-rt/") ||
           strstr(file, "/bits/string_fortified.h");
}

static bool resolve(const void *return_address, struct source_place *place)
{
    Dwarf_Addr pc = (uintptr_t)return_address - 1;
    Dwfl_Module *module = module_at(pc);

    if (!module)
        return false;

    Dwarf_Line *line = line_at(module, pc);
    const char *file = line ? dw.dwarf_linesrc(line, NULL, NULL) : NULL;
    const char *function = dw.dwfl_module_addrname(module, pc);

    *place = (struct source_place){.function = function ? function : "?"};
    if (file)
        dw.dwarf_lineno(line, &place->line);
    else
        file = dw.dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    place->file = relative_to_here(file);
    return !is_runtime_source(file);
}

static size_t resolve_all(const struct stack *stack, struct source_place *places)
{
    size_t count = 0;

    LOCKED(&symbols_lock);
    if (!stack || (!session && !open_session()))
        return 0;
    for (size_t i = 0; i < stack_depth(stack); i++) {
        if (resolve(stack_frame(stack, i), &places[count]) && places[count].line)
            count++;
    }
    /* A program built without -g still has its functions' names. */
    if (count == 0 && resolve(stack_frame(stack, 0), &places[0]))
        count = 1;
    return count;
}

struct resolve_request {
    const struct stack *stack;
    struct source_place *places;
    size_t count;
};

static void *resolve_request(void *context)
{
    struct resolve_request *request = context;

    request->count = resolve_all(request->stack, request->places);
    return NULL;
}

size_t symbols_resolve(const struct stack *stack, struct source_place places[STACK_DEPTH])
{
    struct resolve_request request = {stack, places, 0};
    pthread_t thread;

    /* libdw needs far more stack than a signal handler has. */
    if (is_on_own_stack(__builtin_frame_address(0)))
        resolve_request(&request);
    else if (pthread_create(&thread, NULL, resolve_request, &request) == 0)
        pthread_join(thread, NULL);
    return request.count;
}
