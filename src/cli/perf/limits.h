/* What a measurement needs of the adapter. */
#pragma once

#include "cli/perf/plan.h"

uint32_t initiator_slots(const struct perf_plan *plan);
uint32_t receive_slots(const struct perf_plan *plan);

/* Lowers the depth until the adapter's queues can hold it. */
void fit_depth(struct perf_plan *plan);

/* False, with a message that names the limit, if the adapter cannot carry the plan out. */
bool check_limits(const struct perf_plan *plan);
