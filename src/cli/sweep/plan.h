/*
 * Which variations get a run, and in what order. Runs go in waves. A wave is chosen from what the
 * earlier waves have shown, and by a budget of runs, so the choice is the same however many run at
 * a time, and whichever ends first.
 */
#pragma once

#include "cli/results/results.h"
#include "verify/tally.h"

struct sweep_plan;

/* What one run has shown that no earlier wave had. */
struct run_news {
    struct tally_place *places;
    size_t place_count;
    unsigned own_visits; /* to the place that it varied */
    bool has_new_code;
};

struct sweep_plan *plan_new(size_t budget);

/* Fills in the places of `news`. Only plan_learn changes the plan, so any order will do here. */
void plan_read_tally(const struct sweep_plan *plan, const struct sweep_run *run,
                     const struct run_tally *tally, struct run_news *news);

/* Once a wave has ended, for each of its runs in their order. Frees what `news` holds. */
void plan_learn(struct sweep_plan *plan, struct machine_result *machine,
                const struct sweep_run *run, struct run_news *news);

/* Takes the variations of the next wave, as a list. NULL when the sweep is over. */
struct sweep_variation *plan_next_wave(struct sweep_plan *plan);

/* Tells the results what was left untried. */
void plan_conclude(struct sweep_plan *plan, struct check_results *results);
