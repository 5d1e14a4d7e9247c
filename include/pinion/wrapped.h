/*
 * POSIX's threads and waits, as the library has them. Nothing calls these by name: code that is
 * linked with --wrap=NAME calls __wrap_NAME in place of NAME. Each keeps POSIX's contract.
 */
#pragma once

#include <pthread.h>
#include <wdm.h>

PINION_BEGIN_DECLS

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *context);
int __wrap_pthread_join(pthread_t thread, void **result);
int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex);
int __wrap_pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);
int __wrap_pthread_cond_broadcast(pthread_cond_t *condition);

/* Notes for `pinion check` that the caller's block of code was reached. */
void __wrap___sanitizer_cov_trace_pc(void);

PINION_END_DECLS
