/* Locks that last until the end of the enclosing block. */
#pragma once

#include "base/quick_lock.h"
#include "base/threads.h"

/* What the end of a block must release: at most one of these. */
struct scoped_lock {
    pthread_mutex_t *mutex;
    struct quick_lock *quick;
    struct recursive_lock *recursive;
};

static inline struct scoped_lock scope_lock(pthread_mutex_t *mutex)
{
    mutex_lock(mutex);
    return (struct scoped_lock){.mutex = mutex};
}

static inline struct scoped_lock scope_lock_quick(struct quick_lock *lock)
{
    quick_take(lock);
    return (struct scoped_lock){.quick = lock};
}

static inline struct scoped_lock scope_lock_recursive(struct recursive_lock *lock)
{
    return (struct scoped_lock){.recursive = recursive_take(lock) ? lock : NULL};
}

static inline __attribute__((always_inline)) void scope_unlock(const struct scoped_lock *lock)
{
    if (lock->mutex)
        pthread_mutex_unlock(lock->mutex);
    if (lock->quick)
        quick_release(lock->quick);
    if (lock->recursive)
        recursive_release(lock->recursive);
}

#define SCOPE_JOIN_(a, b) a##b
#define SCOPE_JOIN(a, b)  SCOPE_JOIN_(a, b)

/* Declares a variable whose only use is that `on_exit` gets its address when the block ends. */
#define SCOPED(type, on_exit)                                                                      \
    type SCOPE_JOIN(scoped_, __LINE__) __attribute__((cleanup(on_exit), unused))

/* clang-format off */
#define SCOPE_LOCK_FOR(lock) _Generic(lock, pthread_mutex_t *: scope_lock,                         \
                                            struct quick_lock *: scope_lock_quick,                 \
                                            struct recursive_lock *: scope_lock_recursive)
/* clang-format on */

/* Raising an exception skips the unlock, so raise outside the block. */
#define LOCKED(lock) SCOPED(struct scoped_lock, scope_unlock) = SCOPE_LOCK_FOR(lock)(lock)
