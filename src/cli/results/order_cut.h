/*
 * Cutting an order down to the holds that its finding needs, by delta debugging (Zeller and
 * Hildebrandt, 2002). Each trial is an order that lists its holds, and so also tells its story.
 */
#pragma once

#include "cli/results/results.h"

/* Zero it first. */
struct order_cuts {
    struct order_cut *cuts; /* one for each problem that a plain run or an order has shown */
};

/* For each plain run and each order, in the sweep's own order. */
void cuts_learn(struct order_cuts *cuts, struct machine_result *machine,
                const struct sweep_run *run);

void cuts_next_wave(struct order_cuts *cuts, struct sweep_variation **wave);

/* Adds the order `id`, which it keeps, to a wave. */
void order_add(struct sweep_variation **wave, struct machine_result *machine, const char *id);

/* If orders showed the defect, makes the one with the fewest holds its first sighting. */
void defect_prefer_shortest_order(struct result_defect *defect);
