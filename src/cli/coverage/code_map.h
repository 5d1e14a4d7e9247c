/* The functions and blocks of a program that was built with hooks, and which of them ran. */
#pragma once

#include <elfutils/libdw.h>

#include "cli/support/base.h"
#include "cli/support/text_table.h"

struct code_function {
    uint64_t start;
    uint64_t end;
    Dwarf_Die entry;
};

/* A function's address, used for anything but a call. */
struct code_reference {
    uint64_t from;
    uint64_t to;
    bool is_in_code; /* or else in a table */
};

/* Addresses are those in the file. Blocks and functions are in their order. */
struct code_map {
    const char *path;
    Dwarf *debug;
    uint64_t *blocks; /* where each call of the hook returns to */
    size_t block_count;
    struct code_function *functions;
    size_t function_count;
    struct code_reference *references;
    size_t reference_count;
    struct text_table *counted; /* the files whose lines count, by real path */
    struct text_table *real_paths;
    uint64_t *reached; /* bits, as a tally has them */
};

/* NULL if the program has no hooks. Nothing is reached yet, and no room is made for that. */
struct code_map *code_map_read(const char *path, const struct word_list *counted_files);

/* NULL if no function with hooks has that address. */
const struct code_function *code_function_at(const struct code_map *map, uint64_t address);

/* Whether a run entered the block that holds `address`, which lies in `function`. */
bool code_was_reached(const struct code_map *map, const struct code_function *function,
                      uint64_t address);

/* The real path of a file that the debug information names, or NULL if its lines do not count. */
const char *code_counted_path(struct code_map *map, const char *file);
