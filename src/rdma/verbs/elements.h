/* A request's local bytes, in the adapter's terms. */
#pragma once

#include "rdma/request.h"
#include "rdma/verbs/card.h"

/*
 * Fills `list`, which has room for each element, and gives the count. False if one cannot be used;
 * that makes no finding. Logical addresses are registered for just this request, until
 * elements_release.
 */
bool elements_translate(struct rdma_pd *pd, struct rdma_request *request, struct ibv_sge *list,
                        int *count);
void elements_release(struct rdma_request *request);

/* Makes the adapter fail each request whose logical addresses are no longer mapped. */
void elements_lose_pages(struct verbs_card *card);
