#include "rdma/verbs/library.h"

#include "verify/finding.h"

struct rdma_core core;

bool rdma_core_load(void)
{
#define ROUTINE(name) LIBRARY_ROUTINE(core, name)
    static const struct library_routine routines[] = {RDMA_CORE_ROUTINES(ROUTINE)};
#undef ROUTINE
    /* It brings libibverbs with it. */
    const char *problem = core.rdma_connect ? NULL : LIBRARY_LOAD("librdmacm.so.1", routines);

    if (problem)
        report_limit("the verbs link needs rdma-core; install librdmacm1 and ibverbs-providers: %s",
                     problem);
    return !problem;
}
