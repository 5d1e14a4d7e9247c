/* The commands. Each gets its own name as argv[0], and returns the exit status. */
#pragma once

#include <stdbool.h>

int command_check(int argc, char **argv);
int command_run(int argc, char **argv);
int command_fuzz(int argc, char **argv);
int command_cc(int argc, char **argv);
int command_machines(int argc, char **argv);
int command_rules(int argc, char **argv);
int command_perf(int argc, char **argv);
int command_doctor(int argc, char **argv);

bool asks_for_help(const char *word);
