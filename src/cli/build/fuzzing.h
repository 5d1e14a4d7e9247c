/* Linking the two programs of `pinion fuzz`, whose `main`s are in src/main/. */
#pragma once

#include "cli/build/sources.h"

/* For any kind of program, before its objects; and for the fuzzer, after them. */
void add_fuzzing_start(struct word_list *command, enum program_kind kind);
void add_fuzzer_end(struct word_list *command);

void tell_of_unused_tests(const struct build_sources *sources);
