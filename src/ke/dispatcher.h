/*
 * Blocking, for every kind of wait. Whoever changes what a thread waits for ends the wait there and
 * then, so that a reset cannot undo it, and so that a deadlock is known for certain.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <wdm.h>

#include "ke/deferred.h"

/* DISPATCHER_HEADER.Type. Neither zero nor a fill pattern, so a missing initialisation shows. */
enum dispatcher_type {
    DISPATCHER_NOTIFICATION_EVENT = 0x51,
    DISPATCHER_SYNCHRONIZATION_EVENT,
    DISPATCHER_NOTIFICATION_TIMER,
    DISPATCHER_SYNCHRONIZATION_TIMER,
    DISPATCHER_MUTEX,
    DISPATCHER_SEMAPHORE,
    DISPATCHER_THREAD,
    DISPATCHER_PROCESS,
    DISPATCHER_TYPES_END
};

/* Guards the state of all that a thread can wait for. Close no ledger row under it. */
extern pthread_mutex_t dispatcher_lock;

/* False, and a finding, unless `object` has been initialised as a type from `first` to `last`. */
bool dispatcher_require(const void *object, enum dispatcher_type first, enum dispatcher_type last,
                        const char *name);

/* Change and read an object's SignalState. Both take the lock, and return the previous state. */
LONG dispatcher_set(DISPATCHER_HEADER *object, LONG state);
LONG dispatcher_poll(const DISPATCHER_HEADER *object);

/* Ends the waits that a change has satisfied, oldest first. Expects the lock. */
void dispatcher_signalled(void);

/* Takes what a thread waits for, if it can. It runs under the lock, on any thread. */
typedef bool wait_claim(void *context);

/*
 * Blocks until `claim` succeeds; false at the deadline. `what` follows "waits for" in reports.
 * Expects the lock, and no other: a deadlock ends the run here, and shutdown a system thread.
 */
bool dispatcher_wait(wait_claim *claim, void *context, uint64_t deadline, const char *what);

/* The `what` of a wait that is stuck only because a work item is, which then takes the blame. */
extern const char awaiting_work[];

/* A wait for one of the kernel's own threads that has nothing to do. */
void dispatcher_idle(wait_claim *claim, void *context);

/* While this is set, a thread that has an `evict` routine runs it in place of waiting. */
void dispatcher_set_evicting(bool on);

/* For the scheduler, while every thread is blocked. Returns only if none waits here. */
void dispatcher_stop_deadlocked(void);

/* For a report, while every thread is stopped: whether any waits for a lock or a mutex. */
bool dispatcher_has_lock_waiters(void);

/* A Windows timeout as a deadline: negative from now, positive from 1601, NULL for NEVER. */
uint64_t deadline_of(const LARGE_INTEGER *timeout);

/* For spin locks: tries `claim` with no lock, then blocks. Each release must then be announced. */
void spin_until(wait_claim *claim, void *context);
void spin_released(void);
