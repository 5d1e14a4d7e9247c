/* The story of an order, for the HTML report: a lane for each thread, and time running down. */
#pragma once

#include "cli/results/story.h"

/* Writes nothing for a story with no events. */
void lanes_write(FILE *to, struct order_story story, const struct result_problem *problem);
