/* The report for a terminal or a log: each defect, the table of machines, and one last line. */
#pragma once

#include <stdio.h>

#include "cli/results.h"

void text_report_write(FILE *to, const struct results *results);

/* "file:line: note: message" */
void text_report_note(FILE *to, const struct frame *place, const char *message);
