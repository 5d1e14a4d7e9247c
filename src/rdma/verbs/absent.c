/* The link of a Pinion that is built without rdma-core. */
#include "rdma/link.h"
#include "verify/finding.h"

static bool refuse(struct rdma_nic *nic)
{
    report_limit("%s has `link = verbs`, but Pinion was built without rdma-core; install "
                 "libibverbs-dev and librdmacm-dev, and build it again",
                 nic->settings->name);
    return false;
}

const struct rdma_link verbs_link = {.start = refuse};
