/* What the runs reached, for the terminal and the HTML page. Each is silent without coverage. */
#pragma once

#include <stdio.h>

#include "cli/results/results.h"

void coverage_write_text(FILE *to, const struct driver_coverage *coverage);
void coverage_write_html(FILE *to, const struct driver_coverage *coverage);
