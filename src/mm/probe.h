/* Judging a range of virtual addresses, as a probe does. Expects the memory lock. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

struct mm_probe {
    const char *refusal; /* why the access is not allowed, or NULL if it is */
    bool pageable;
};

struct mm_probe probe_range(const void *address, size_t length, KPROCESSOR_MODE mode, bool write);

/* False, and a finding, if `address` is a pool block that has been freed. */
bool require_not_freed(const void *address);
