#include "host/locked_memory.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/resource.h>

/*
 * CAP_IPC_LOCK lifts the limit, but not if it was granted within a user namespace. So this asks the
 * kernel, with addresses that never get memory.
 */
static bool may_lock(size_t length)
{
    void *addresses = mmap(NULL, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (addresses == MAP_FAILED)
        return false;

    bool locked = mlock2(addresses, length, MLOCK_ONFAULT) == 0;
    munmap(addresses, length);
    return locked;
}

uint64_t locked_memory_limit(void)
{
    struct rlimit limit;

    getrlimit(RLIMIT_MEMLOCK, &limit);
    return limit.rlim_cur == RLIM_INFINITY || may_lock(limit.rlim_cur + 1) ? UINT64_MAX
                                                                           : limit.rlim_cur;
}
