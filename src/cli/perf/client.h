/* The active end, which takes the times. */
#pragma once

#include "cli/perf/plan.h"
#include "cli/perf/request.h"

/* Seconds for one operation. A send's or write's latency is half of a round trip. */
struct perf_timing {
    double mean;
    double median; /* this and the next are for latency only */
    double percentile_99;
};

/* Connects, warms up, times `count` operations, checks the bytes, and disconnects. */
struct perf_timing client_measure(const SOCKADDR_INET *server, const struct perf_plan *plan,
                                  size_t count);
