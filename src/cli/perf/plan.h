/* One measurement. The client sends it as the private data of its connect. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PLAN_MAGIC = 'frep',
    PLAN_MOST_SIZE = 256 << 20,
    PLAN_MOST_DEPTH = 4096
};

enum perf_operation {
    OPERATION_SEND,
    OPERATION_WRITE,
    OPERATION_READ,
    OPERATION_COUNT
};

enum perf_figure {
    FIGURE_LATENCY,
    FIGURE_BANDWIDTH,
    FIGURE_COUNT
};

/* Where one end's buffer is, for the other. The server's is the private data of its accept. */
struct perf_descriptor {
    uint64_t address;
    uint64_t token;
};

struct perf_plan {
    uint32_t magic;
    uint32_t operation;
    uint32_t figure;
    uint32_t size;
    uint32_t depth;
    uint32_t is_last;
    struct perf_descriptor client;
};

static inline bool plan_is_valid(const struct perf_plan *plan)
{
    return plan->magic == PLAN_MAGIC && plan->operation < OPERATION_COUNT &&
           plan->figure < FIGURE_COUNT && plan->size >= 1 && plan->size <= PLAN_MOST_SIZE &&
           plan->depth >= 1 && plan->depth <= PLAN_MOST_DEPTH;
}
