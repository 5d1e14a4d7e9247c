/* Building the program so that its runs can tell which lines they reached: see cli/coverage/. */
#pragma once

#include "cli/build/build.h"
#include "cli/build/sources.h"

/* The compiler calls this at the start of each block of code. */
#define BLOCK_HOOK "__sanitizer_cov_trace_pc"

/* Whether no function in it can be the driver's, so that its own calls need no following. */
bool has_only_test_code(const struct build_sources *sources, const struct translation_unit *unit);

/* The driver's units get every hook; a test's, what it takes to stop a thread that spins. */
void add_hook_flags(struct word_list *command, const struct build_sources *sources,
                    const struct translation_unit *unit);
void add_coverage_link_flags(struct word_list *command);

/* Lets the scheduler switch threads at each access, and see whether a loop will end. */
void add_access_hooks(struct word_list *command);

/* Leads the hooks for comparisons to the library: see harness/requests/comparisons.h. */
void add_comparison_link_flags(struct word_list *command);

/* Fills in the files whose lines count. */
void choose_counted_files(struct built_program *program, const struct build_sources *sources);
