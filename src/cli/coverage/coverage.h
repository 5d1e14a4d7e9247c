/* What all runs together reached of the driver. It lasts until exit. */
#pragma once

#include "cli/coverage/code_map.h"
#include "verify/debug_info.h"

/* A line that has code. */
struct covered_line {
    int number;
    bool is_reached;
};

struct covered_file {
    const char *path; /* absolute */
    struct covered_line *lines;
    size_t line_count;
    size_t reached_count;
};

/* Files and lines are in their order. */
struct driver_coverage {
    struct covered_file *files;
    size_t file_count;
    size_t line_count;
    size_t reached_count;
    bool counts_the_test;          /* no source is the driver's alone */
    struct source_place *uncalled; /* entry points */
    size_t uncalled_count;
};

void coverage_find_lines(struct driver_coverage *coverage, struct code_map *map);
void coverage_find_uncalled(struct driver_coverage *coverage, struct code_map *map);

/* Rounded down, so that 100 means every line. */
static inline size_t coverage_percent(size_t reached, size_t all)
{
    return all ? 100 * reached / all : 0;
}
