/*
 * A link carries connections and bytes between engines. Regions, queues, ordering and the states of
 * a connection are not its business: it takes requests from qp.h, reaches memory through access.h,
 * and tells connection.h what the peer did. All but the first three run under the engine's lock.
 */
#pragma once

#include <wdk/ndk/request.h>

#include "rdma/nic.h"

struct rdma_connection;
struct rdma_endpoint;
struct rdma_connect_params;

struct rdma_link {
    NDK_RDMA_TECHNOLOGY technology;     /* unless `start` finds another */
    const struct rdma_offload *offload; /* NULL if the processor moves the bytes */

    /* Chooses the engine's lock, and keys its tokens. False if the host cannot. */
    bool (*start)(struct rdma_nic *nic);
    void (*halt)(struct rdma_nic *nic); /* optional: its own threads end, as a shutdown begins */
    void (*stop)(struct rdma_nic *nic);

    /* Claims the endpoint's address, filling in a port if it has none. */
    NTSTATUS (*bind)(struct rdma_endpoint *endpoint);
    void (*unbind)(struct rdma_endpoint *endpoint);

    /* Each sends one step of a connection. A connect that is under way gives STATUS_PENDING. */
    NTSTATUS (*connect)(struct rdma_connection *connection, const struct rdma_connect_params *own);
    void (*accept)(struct rdma_connection *connection, const struct rdma_connect_params *params);
    void (*reject)(struct rdma_connection *connection, const struct rdma_connect_params *params);
    void (*confirm)(struct rdma_connection *connection);
    void (*disconnect)(struct rdma_connection *connection);

    /* The connection is over, and the link forgets it. A peer that does not know sees an abort. */
    void (*hang_up)(struct rdma_connection *connection);

    /* qp_peek may have a request now. */
    void (*transmit)(struct rdma_qp *qp);

    /*
     * Optional. Carries out a write here and now, for a QP that has no requests. False if there is
     * anything to wait for or to report: then nothing has happened, and it comes again as a
     * request.
     */
    bool (*write_at_once)(struct rdma_qp *qp, const NDK_SGE *source, uint64_t address,
                          uint32_t token);

    /* A message that found no receive would find one now. Not for a link that offloads. */
    void (*receive_posted)(struct rdma_qp *qp);

    /* The QP is about to complete its requests as cancelled, so the link must let go of them. */
    void (*flush)(struct rdma_qp *qp);

    /* A consumer has found a CQ empty, and lends its thread for progress. */
    void (*poll)(struct rdma_nic *nic);

    /* A consumer is arming a CQ, and may not look again until it is told to. */
    void (*await)(struct rdma_nic *nic);

    /*
     * Optional: waits for what the engine has sent to itself. Returns a count that grows whenever
     * something of that kind arrives.
     */
    uint64_t (*settle)(struct rdma_nic *nic);
};

extern const struct rdma_link local_link;
extern const struct rdma_link iwarp_link;
extern const struct rdma_link verbs_link;
