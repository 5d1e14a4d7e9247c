/* Locks that last until the end of the enclosing block. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* A mutex that its holder may take again. Unlike a recursive pthread mutex, that costs no call. */
struct recursive_lock {
    pthread_mutex_t mutex;
    _Atomic(void *) holder; /* its thread pointer */
    unsigned depth;
};

static inline bool recursive_is_held(const struct recursive_lock *lock)
{
    return atomic_load_explicit(&lock->holder, memory_order_relaxed) == __builtin_thread_pointer();
}

static inline struct recursive_lock *recursive_enter(struct recursive_lock *lock)
{
    atomic_store_explicit(&lock->holder, __builtin_thread_pointer(), memory_order_relaxed);
    lock->depth++;
    return lock;
}

static inline struct recursive_lock *recursive_take(struct recursive_lock *lock)
{
    if (!recursive_is_held(lock))
        pthread_mutex_lock(&lock->mutex);
    return recursive_enter(lock);
}

static inline bool recursive_try(struct recursive_lock *lock)
{
    return (recursive_is_held(lock) || pthread_mutex_trylock(&lock->mutex) == 0) &&
           recursive_enter(lock);
}

static inline void recursive_release(struct recursive_lock *lock)
{
    if (--lock->depth)
        return;
    atomic_store_explicit(&lock->holder, NULL, memory_order_relaxed);
    pthread_mutex_unlock(&lock->mutex);
}

/* A lock of either kind, for as long as a block has it. */
struct scoped_lock {
    pthread_mutex_t *mutex;
    struct recursive_lock *recursive;
};

static inline struct scoped_lock scope_lock(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return (struct scoped_lock){.mutex = mutex};
}

static inline struct scoped_lock scope_lock_recursive(struct recursive_lock *lock)
{
    return (struct scoped_lock){.recursive = recursive_take(lock)};
}

static inline void scope_unlock(const struct scoped_lock *lock)
{
    if (lock->recursive)
        recursive_release(lock->recursive);
    else
        pthread_mutex_unlock(lock->mutex);
}

#define SCOPE_JOIN_(a, b) a##b
#define SCOPE_JOIN(a, b)  SCOPE_JOIN_(a, b)

/* Declares a variable whose only use is that `on_exit` gets its address when the block ends. */
#define SCOPED(type, on_exit)                                                                      \
    type SCOPE_JOIN(scoped_, __LINE__) __attribute__((cleanup(on_exit), unused))

/* Raising an exception skips the unlock, so raise outside the block. */
#define LOCKED(lock)                                                                               \
    SCOPED(struct scoped_lock, scope_unlock) = _Generic(lock, struct recursive_lock *              \
                                                        : scope_lock_recursive, default            \
                                                        : scope_lock)(lock)
