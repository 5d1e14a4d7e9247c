/* How much memory the host lets this process pin for a device. */
#pragma once

#include <stdint.h>

#define LOCKED_MEMORY_CURE                                                                         \
    "raise `ulimit -l`: put `USER - memlock unlimited` in /etc/security/limits.conf and log in "   \
    "again, or give a container --ulimit memlock=-1"

/* In bytes. UINT64_MAX if there is no limit, or the process is exempt from it. */
uint64_t locked_memory_limit(void);
