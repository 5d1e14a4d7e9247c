/* The picture of a memory finding: a bar for each of its ranges, under each address space. */
#pragma once

#include <stdio.h>

#include "cli/results/results.h"

/* Writes HTML, or nothing if there is no range. */
void picture_write(FILE *to, const struct result_range *ranges);
