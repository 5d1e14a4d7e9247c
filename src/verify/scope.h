/* Locks that last until the end of the enclosing block. */
#pragma once

#include <pthread.h>
#include <stddef.h>

static inline pthread_mutex_t *scope_lock(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void scope_unlock(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

#define SCOPE_JOIN_(a, b) a##b
#define SCOPE_JOIN(a, b)  SCOPE_JOIN_(a, b)

/* Declares a variable whose only use is that `on_exit` gets its address when the block ends. */
#define SCOPED(type, on_exit)                                                                      \
    type SCOPE_JOIN(scoped_, __LINE__) __attribute__((cleanup(on_exit), unused))

/* Raising an exception skips the unlock, so raise outside the block. */
#define LOCKED(mutex) SCOPED(pthread_mutex_t *, scope_unlock) = scope_lock(mutex)
