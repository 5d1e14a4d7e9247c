/* Bytes that are registered with the adapter, wherever they lie in the host. */
#pragma once

#include "rdma/region.h"
#include "rdma/verbs/card.h"

/* Zero it before its first use. */
struct verbs_registration {
    struct ibv_mr *mr;
    uint64_t base; /* the adapter's number for the first byte */
    void *alias;   /* where scattered pages were joined, if they had to be */
    size_t alias_size;
};

/* Registers the bytes for use in this process's own requests. */
NTSTATUS registration_open(struct verbs_registration *registration, struct rdma_pd *pd,
                           const struct rdma_pieces *bytes, int access);

/* The same, so that a peer can name them from `base` on. */
NTSTATUS registration_open_at(struct verbs_registration *registration, struct rdma_pd *pd,
                              const struct rdma_pieces *bytes, int access, uint64_t base);

/* Safe on one that is not open. */
void registration_close(struct verbs_registration *registration);

/* Says why the adapter would not take more memory or another queue. The status follows errno. */
NTSTATUS refuse_resource(const struct verbs_card *card, const char *what);
