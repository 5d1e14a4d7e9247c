/*
 * An entry point is a function that the driver hands out by its address. The linker knows those, so
 * it is all one whether they go to the I/O manager, to NDIS or to another framework.
 */
#include <dwarf.h>
#include <stdlib.h>

#include "cli/coverage/coverage.h"

static bool has_own_type(struct code_map *map, Dwarf_Die *parameter)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type = *parameter;

    while (dwarf_formref_die(dwarf_attr_integrate(&type, DW_AT_type, &attribute), &type)) {
        if (!dwarf_hasattr(&type, DW_AT_decl_file))
            continue;

        /* libdw has no name for file 0, which to clang is the source itself. */
        const char *file = dwarf_decl_file(&type);
        return !file || code_counted_path(map, file);
    }
    return false;
}

/* Windows knows no type of the driver's, so such a function is in a table for the driver's own use.
 */
static bool takes_own_type(struct code_map *map, const struct code_function *function)
{
    Dwarf_Die child = function->entry;

    for (int end = dwarf_child(&child, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && has_own_type(map, &child))
            return true;
    }
    return false;
}

static bool hands_out(struct code_map *map, const struct code_reference *reference,
                      const struct code_function *function)
{
    if (!reference->is_in_code)
        return !takes_own_type(map, function);

    /* The sanitizer has each function note its own address. */
    const struct code_function *user = code_function_at(map, reference->from);
    return user && user != function && code_was_reached(map, user, reference->from);
}

void coverage_find_uncalled(struct driver_coverage *coverage, struct code_map *map)
{
    bool *is_uncalled = allocate(map->function_count + 1);

    for (size_t i = 0; i < map->reference_count; i++) {
        const struct code_reference *reference = &map->references[i];
        const struct code_function *function = code_function_at(map, reference->to);

        if (function && function->start == reference->to &&
            !code_was_reached(map, function, function->start) &&
            hands_out(map, reference, function))
            is_uncalled[function - map->functions] = true;
    }
    for (size_t i = 0; i < map->function_count; i++) {
        struct code_function *function = &map->functions[i];
        const struct source_place *place;

        if (is_uncalled[i] && !dwarf_hasattr_integrate(&function->entry, DW_AT_artificial) &&
            (place = debug_info_find(map->path, function->start)) &&
            code_counted_path(map, place->file))
            ARRAY_ADD(coverage->uncalled, coverage->uncalled_count, *place);
    }
    free(is_uncalled);
}
