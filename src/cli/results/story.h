/* Orders of threads, in words. The caller frees each text. */
#pragma once

#include "cli/results/results.h"

/* What the run's threads did before `problem`: the first event, and how many. */
struct order_story {
    const struct story_event *events;
    size_t length;
};

struct order_story story_of(const struct sweep_run *run, const struct result_problem *problem);

/* The story as notes, each of which names its thread. */
struct result_note *story_notes(struct order_story story);

char *describe_thread(const struct story_event *event);

char *describe_uncontrolled(const char *cause);

/* NULL if no order was tried. */
char *describe_orders(const struct check_results *results);
