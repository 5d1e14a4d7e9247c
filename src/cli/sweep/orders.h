/*
 * Which orders of threads get a run. They are variations, in the waves of plan.h, but have a budget
 * of their own on each machine. Two seeds with a plan come first; then the holds that earlier runs
 * found promising, with a random seed now and then.
 */
#pragma once

#include "cli/results/results.h"

struct order_plan;

struct order_plan *orders_new(struct check_results *results);

/* Whether a run should look for promising holds. */
bool orders_want_survey(const struct order_plan *plan, const struct sweep_run *run);

/* Once a wave has ended, for each of its runs in their order. */
void orders_learn(struct order_plan *plan, struct machine_result *machine, struct sweep_run *run);

/* Adds the orders of the next wave to `wave`. */
void orders_next_wave(struct order_plan *plan, struct sweep_variation **wave);

/* Tells the results what was left untried, and why. */
void orders_conclude(const struct order_plan *plan);
