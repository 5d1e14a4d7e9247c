/* What a build lacks, read from what the compiler and the linker said in the C locale. */
#pragma once

#include "cli/dialect/unit.h"

/* Each list is sorted, and has a name once. */
struct missing_names {
    struct word_list headers;
    struct word_list routines;
    struct word_list names; /* of types, constants and the like */
};

void missing_read_compiler(struct missing_names *missing, const char *output);

/* `rule` is what `cc -M -MG` printed for the unit: it names all missing headers, not the first. */
void missing_read_dependencies(struct missing_names *missing, const struct translation_unit *unit,
                               const char *rule);

void missing_read_linker(struct missing_names *missing, const char *output);

/* What the source calls a symbol. */
const char *source_name(const char *symbol);

/* Lists it on standard error, telling what Pinion lacks from what the sources do. */
void missing_report(const struct missing_names *missing);

/* Assembly that defines each routine as a call to pinion_missing_routine. */
char *missing_stubs(const struct missing_names *missing);
