/* Code that runs inside a call from the driver, but plays the device or the I/O manager. */
#pragma once

#include <stdbool.h>

#include "base/scope.h"

extern _Thread_local bool is_outside_driver;

static inline bool outside_enter(void)
{
    bool outer = is_outside_driver;

    is_outside_driver = true;
    return outer;
}

static inline void outside_leave(const bool *outer)
{
    is_outside_driver = *outer;
}

/* The rules for a driver's own code do not apply to the rest of the block. */
#define OUTSIDE_DRIVER() SCOPED(bool, outside_leave) = outside_enter()
