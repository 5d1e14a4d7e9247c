/* The lock objects that a driver creates. */
#pragma once

#include "wdf/object/lock.h"

struct wdf_lock_object {
    struct wdf_object object;
    struct wdf_lock lock;
};

extern const struct wdf_type wdf_spin_lock_type;
extern const struct wdf_type wdf_wait_lock_type;
