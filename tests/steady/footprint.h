/* What this process holds of its host. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct footprint {
    size_t heap;     /* bytes that are allocated and not freed */
    size_t resident; /* bytes */
    size_t descriptors;
    size_t mappings;
};

struct footprint footprint_now(void);
size_t open_descriptors(void);

/* A sanitizer has a heap and mappings of its own, and dies if it is refused more. */
bool is_sanitized(void);
