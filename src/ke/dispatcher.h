/* What all objects that a thread can wait for have in common. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <wdm.h>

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
