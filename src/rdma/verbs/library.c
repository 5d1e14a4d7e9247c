#include "rdma/verbs/library.h"

#include <dlfcn.h>

#include "verify/finding.h"

struct rdma_core core;

bool rdma_core_load(void)
{
    static bool is_loaded;

    if (is_loaded)
        return true;

    /* It brings libibverbs with it. */
    void *library = dlopen("librdmacm.so.1", RTLD_NOW);
    is_loaded = library;
#define LOAD(name) is_loaded = is_loaded && (core.name = (__typeof__(name) *)dlsym(library, #name));
    RDMA_CORE_ROUTINES(LOAD)
#undef LOAD
    if (!is_loaded)
        report_limit("the verbs link needs rdma-core; install librdmacm1 and ibverbs-providers: %s",
                     dlerror());
    return is_loaded;
}
