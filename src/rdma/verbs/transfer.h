/* Posting sends, reads and writes to the adapter, and taking their results. */
#pragma once

#include "rdma/verbs/queues.h"

void verbs_transmit(struct rdma_qp *qp);

/* Takes all results, and posts what they let go ahead. This may end the connection. */
void transfers_advance(struct verbs_queues *queues);
