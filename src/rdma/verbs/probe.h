/* Finding out what an adapter really does, by trying it on a connection to itself. */
#pragma once

#include "rdma/verbs/library.h"

/* What cannot be tried counts as missing. */
struct verbs_abilities {
    bool connects_to_itself;
    bool honours_iova; /* siw takes any base for a region, and then goes by the host's address */
    bool has_windows;  /* of type 2, which can be bound again under the same key */
    uint32_t max_inline;
};

/* `bound` has an address of the adapter's. The result is kept for as long as the process lasts. */
struct verbs_abilities probe_adapter(struct rdma_cm_id *bound);
