/*
 * NDK's regions on a verbs adapter. User space has no fast registration, so that is a registration
 * with a type 2 window bound over it: the window's key stays the same, and a peer can invalidate
 * it. An NDK window is made in the same way, as rxe checks an access against the registration only.
 */
#pragma once

#include "rdma/verbs/registration.h"

bool verbs_open_pd(struct rdma_pd *pd);
void verbs_close_pd(struct rdma_pd *pd);
NTSTATUS verbs_name(struct rdma_region *region, uint32_t *token);
NTSTATUS verbs_grant(struct rdma_region *region, struct rdma_qp *qp);
NTSTATUS verbs_invalidate(struct rdma_region *region, struct rdma_qp *qp);
void verbs_revoke(struct rdma_region *region);
void verbs_close_region(struct rdma_region *region);

/* Takes from the adapter each fast region whose pages are no longer mapped. */
void regions_lose_pages(struct verbs_card *card);

/* The adapter has invalidated this token for a peer. */
void verbs_hear_invalidation(struct rdma_pd *pd, uint32_t token);

/* The registration behind a valid region that is not the privileged one. */
const struct verbs_registration *registration_of(const struct rdma_region *region);

/* Verbs' access flags for local rights. On iWARP the peer writes into a read's sink. */
int local_access(const struct verbs_card *card, unsigned rights);
