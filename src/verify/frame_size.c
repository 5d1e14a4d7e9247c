#include "verify/frame_size.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/library.h"

/* clang-format off */
#define LIBDW_ROUTINES(X)                                                                          \
    X(dwarf_begin) X(dwarf_end) X(dwarf_get_units) X(dwarf_getfuncs) X(dwarf_lowpc)                \
    X(dwarf_highpc) X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag) X(dwarf_attr)                   \
    X(dwarf_attr_integrate) X(dwarf_formref_die) X(dwarf_formblock) X(dwarf_aggregate_size)
/* clang-format on */

static struct {
    LIBDW_ROUTINES(LIBRARY_MEMBER)
} dw;

struct sized_function {
    uintptr_t start;
    uintptr_t end;
    size_t locals;
};

static struct sized_function *functions; /* by address */
static size_t count, capacity;

/* A static variable's location is an address or a constant. Any other starts from a register. */
static bool is_automatic(Dwarf_Die *variable)
{
    Dwarf_Attribute location;
    Dwarf_Block expression;

    if (!dw.dwarf_attr(variable, DW_AT_location, &location))
        return false;
    if (dw.dwarf_formblock(&location, &expression) != 0)
        return true; /* a list of locations */
    return expression.length &&
           (*expression.data == DW_OP_fbreg ||
            (*expression.data >= DW_OP_breg0 && *expression.data <= DW_OP_breg31));
}

static size_t size_of(Dwarf_Die *variable)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    Dwarf_Word size;

    if (!dw.dwarf_formref_die(dw.dwarf_attr_integrate(variable, DW_AT_type, &attribute), &type))
        return 0;
    return dw.dwarf_aggregate_size(&type, &size) == 0 ? size : 0;
}

/* Blocks that lie side by side share their space. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the source nests its blocks. */
static size_t locals_of(Dwarf_Die *scope)
{
    size_t own = 0;
    size_t inner = 0;
    Dwarf_Die child;

    for (int ended = dw.dwarf_child(scope, &child); !ended;
         ended = dw.dwarf_siblingof(&child, &child)) {
        int tag = dw.dwarf_tag(&child);

        if (tag == DW_TAG_variable && is_automatic(&child)) {
            own += size_of(&child);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) {
            size_t block = locals_of(&child);

            inner = MAX(inner, block);
        }
    }
    return own + inner;
}

static int add_function(Dwarf_Die *function, void *context)
{
    uintptr_t bias = _r_debug.r_map->l_addr;
    Dwarf_Addr start;
    Dwarf_Addr end;

    (void)context;
    /* What the linker has dropped starts at 0. */
    if (dw.dwarf_lowpc(function, &start) != 0 || dw.dwarf_highpc(function, &end) != 0 || !start)
        return DWARF_CB_OK;
    if (count == capacity) {
        struct sized_function *more = reallocarray(functions, 2 * count + 256, sizeof *more);

        if (!more)
            return DWARF_CB_ABORT;
        functions = more;
        capacity = 2 * count + 256;
    }
    functions[count++] = (struct sized_function){bias + start, bias + end, locals_of(function)};
    return DWARF_CB_OK;
}

/* Functions that overlap are equal, so a search for one byte finds the function around it. */
static int compare_functions(const void *one, const void *other)
{
    const struct sized_function *a = one;
    const struct sized_function *b = other;

    return (a->start >= b->end) - (a->end <= b->start);
}

static void read_program(void)
{
#define ROUTINE(name) LIBRARY_ROUTINE(dw, name)
    static const struct library_routine routines[] = {LIBDW_ROUTINES(ROUTINE)};
#undef ROUTINE
    int file = LIBRARY_LOAD("libdw.so.1", routines) ? -1 : open("/proc/self/exe", O_CLOEXEC);
    Dwarf_CU *unit = NULL;
    Dwarf_Die top;

    if (file < 0)
        return;

    Dwarf *dwarf = dw.dwarf_begin(file, DWARF_C_READ);
    while (dwarf && dw.dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL) == 0)
        dw.dwarf_getfuncs(&top, add_function, NULL, 0);
    dw.dwarf_end(dwarf);
    close(file);
    if (count)
        qsort(functions, count, sizeof *functions, compare_functions);
}

size_t frame_size_at(const void *pc)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const struct sized_function byte = {(uintptr_t)pc, (uintptr_t)pc + 1, 0};

    pthread_once(&once, read_program);

    const struct sized_function *found =
        count ? bsearch(&byte, functions, count, sizeof byte, compare_functions) : NULL;
    return found ? found->locals : 0;
}
