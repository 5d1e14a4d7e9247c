/* Plain TCP between two processes on loopback: what any link over it could at best reach. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct tcp_run {
    size_t size;
    size_t count;
    bool echoes; /* each message comes back before the next goes; otherwise it is a stream */
    bool sleeps; /* in the kernel; otherwise it polls busily */
};

/* Seconds for one message, one way. */
double raw_tcp_time(const struct tcp_run *run);
