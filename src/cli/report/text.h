/* The report for a terminal or a log: each defect, the table of machines, and one last line. */
#pragma once

#include <stdio.h>

#include "cli/results/results.h"

void text_report_write(FILE *to, const struct check_results *results);

/* "file:line: note: message" */
void text_report_note(FILE *to, const struct result_frame *place, const char *message);

/* One problem with its callers and notes; and the program's output, if that came with it. */
void text_report_problem(FILE *to, const struct result_problem *problem);
void text_report_output(FILE *to, const struct result_problem *problem);
