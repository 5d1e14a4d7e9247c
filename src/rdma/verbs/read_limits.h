/* The read limits in an rdma_cm event. iWARP's drivers disagree about whose they are. */
#pragma once

#include <rdma/rdma_cma.h>
#include <stdbool.h>

enum {
    VENDOR_INTEL = 0x8086,
    VENDOR_CHELSIO = 0x1425,
    VERBS_READS_UNSTATED = UINT8_MAX /* above any limit of this side's, so it lowers none */
};

/* How many reads the peer can answer at once, and how many it may have in flight. */
struct verbs_peer_reads {
    uint8_t inbound;
    uint8_t outbound;
};

static inline struct verbs_peer_reads peer_reads_in(const struct rdma_cm_event *event,
                                                    bool is_iwarp, uint32_t vendor)
{
    const struct rdma_conn_param *heard = &event->param.conn;
    const struct verbs_peer_reads as_documented = {heard->initiator_depth,
                                                   heard->responder_resources};

    if (!is_iwarp || vendor == VENDOR_CHELSIO)
        return as_documented;
    /* siw and irdma give this side's own IRD and ORD here, as negotiated. */
    if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
        return (struct verbs_peer_reads){heard->responder_resources, heard->initiator_depth};
    /* irdma gives its own IRD, and nothing about the peer's. That follows once it has accepted. */
    if (vendor == VENDOR_INTEL)
        return (struct verbs_peer_reads){VERBS_READS_UNSTATED, heard->initiator_depth};
    return as_documented;
}
