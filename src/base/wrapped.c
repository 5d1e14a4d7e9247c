/*
 * The table of threads.h under POSIX's names, for code outside the library that is linked with
 * --wrap. Each is weak, since a program with the static library may have a wrapper of its own.
 */
#include <pinion/wrapped.h>

#include "base/threads.h"

#define WRAPPER __attribute__((weak))

WRAPPER int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                  thread_routine *routine, void *context)
{
    return thread_backend->start(thread, attributes, routine, context, "a thread of the program");
}

WRAPPER int __wrap_pthread_join(pthread_t thread, void **result)
{
    return thread_backend->join(thread, result);
}

WRAPPER int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    return thread_backend->lock(mutex);
}

WRAPPER int __wrap_pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    return thread_backend->wait(condition, mutex, NEVER);
}

WRAPPER int __wrap_pthread_cond_broadcast(pthread_cond_t *condition)
{
    return thread_backend->wake_all(condition);
}
