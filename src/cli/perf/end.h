/* One end of a measurement: a queue pair, and a buffer that holds a source and a sink. */
#pragma once

#include "cli/perf/plan.h"
#include "cli/perf/request.h"

enum {
    END_READ_LIMIT = 128 /* the adapter lowers it to its own */
};

struct perf_end {
    struct perf_plan plan;
    NDK_PD *pd;
    NDK_CQ *cq;
    NDK_QP *qp;
    NDK_MR *mr;
    NDK_CONNECTOR *connector;
    PMDL mdl;

    UCHAR *source; /* both ends have the same bytes in it */
    UCHAR *sink;
    struct perf_descriptor own;
    struct perf_descriptor peer;

    NTSTATUS status; /* the first failure */
    uint32_t in_flight;
    uint32_t receives_owed;
    uint64_t messages;
    uint64_t empty_messages;
};

/* Boots the machine, and opens that interface. */
void adapter_open(const char *machine, ULONG interface_index);
void adapter_close(void);
extern NDK_ADAPTER *adapter;

/* All but the connector. Its receives are posted. */
void end_open(struct perf_end *end, const struct perf_plan *plan);
void end_close(struct perf_end *end);

/* The disconnect event, whose context is the end. */
VOID end_on_peer_left(PVOID end);

/* From this end's source to the peer's sink, or for a read the other way. */
void end_post(struct perf_end *end, enum perf_operation operation, uint32_t length);

/* Reads the peer's sink into this end's. */
void end_fetch_sink(struct perf_end *end);

/* Replaces the receives that have been used, and counts new results. False after a failure. */
bool end_poll(struct perf_end *end);

/* A write of the whole size has landed when this changes. */
static inline UCHAR end_last_byte(const struct perf_end *end)
{
    return __atomic_load_n(&end->sink[end->plan.size - 1], __ATOMIC_ACQUIRE);
}
