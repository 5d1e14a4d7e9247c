/* Other libraries, doing what Pinion does. The address of each is NULL if it was not found. */
#pragma once

#include "../bench.h"

/* Registering and deregistering 4 KiB with the tcp provider. */
extern const struct contender libfabric_registration __attribute__((weak));

/* A put of 8 bytes on the `self` transport, with the flush that completes it at the target. */
extern const struct contender ucx_put __attribute__((weak));
