/* A reader-writer lock that serves in order of arrival. Zeroed, it is free. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ke_shared_lock {
    uint16_t readers;
    uint16_t writers_arrived; /* both wrap round */
    uint16_t writers_served;
    bool exclusive;
};

enum ke_lock_mode {
    LOCK_EXCLUSIVE,
    LOCK_SHARED,
    LOCK_SHARED_FIRST, /* ahead of writers that wait */
};

/* These expect the dispatcher's lock. */
bool shared_lock_take(struct ke_shared_lock *lock, enum ke_lock_mode mode, bool wait,
                      const char *what);

/* False if it is not held in that way. */
bool shared_lock_give_up(struct ke_shared_lock *lock, bool exclusive);

static inline unsigned shared_lock_writers_waiting(const struct ke_shared_lock *lock)
{
    return (uint16_t)(lock->writers_arrived - lock->writers_served);
}
