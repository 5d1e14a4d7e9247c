/* What all objects that a thread can wait for have in common. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <wdm.h>

#include "ke/deferred.h"

/* DISPATCHER_HEADER.Type. Neither zero nor a fill pattern, so that a missing initialisation shows.
 */
enum dispatcher_type {
    DISPATCHER_NOTIFICATION_EVENT = 0x51,
    DISPATCHER_SYNCHRONIZATION_EVENT,
    DISPATCHER_TYPES_END
};

/* Guards the state of every such object. */
extern pthread_mutex_t dispatcher_lock;

/* False, and a finding, unless `object` has been initialised. */
bool dispatcher_require(const DISPATCHER_HEADER *object);

/* Ends the waits that an object's new state satisfies. Expects the lock. */
void dispatcher_signalled(void);

/* Takes what a thread waits for, if it can. It runs under the lock, on any thread. */
typedef bool wait_claim(void *context);

/* Blocks until `claim` succeeds; false at the deadline. `what` is for reports. Expects the lock. */
bool dispatcher_wait(wait_claim *claim, void *context, uint64_t deadline, const char *what);

/* The same for one of the kernel's own threads that has nothing to do. */
void dispatcher_idle(wait_claim *claim, void *context);
