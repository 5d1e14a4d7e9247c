/* The locks that a driver sees: spin locks, wait locks, and those of interrupts and callbacks. */
#pragma once

#include "wdf/object/object.h"

struct wdf_lock {
    const char *name; /* "spin lock" */
    bool is_passive;
    KEVENT is_free;        /* if it is passive */
    KSPIN_LOCK spin;       /* if not */
    PKINTERRUPT interrupt; /* if this is set, it stands for that one's spin lock */

    _Atomic(const void *) holder;
    KIRQL previous_irql;
    unsigned callback_depth;
    const struct stack *taken_at;
    struct wdf_lock *next; /* of those that its holder has */
};

void wdf_lock_init(struct wdf_lock *lock, const char *name, bool is_passive);
bool wdf_lock_is_held(const struct wdf_lock *lock);

/* False at the timeout, which only a passive lock takes; or, with a finding, for its holder. */
bool wdf_lock_acquire(struct wdf_lock *lock, const LONGLONG *timeout);
void wdf_lock_release(struct wdf_lock *lock);

/* For a lock that the kernel has taken or is about to release, as it does around an ISR. */
void wdf_lock_note_acquired(struct wdf_lock *lock);
void wdf_lock_note_released(struct wdf_lock *lock);

static inline struct wdf_lock *wdf_lock_enter(struct wdf_lock *lock)
{
    return lock && wdf_lock_acquire(lock, NULL) ? lock : NULL;
}

static inline void wdf_lock_leave(struct wdf_lock *const *lock)
{
    if (*lock)
        wdf_lock_release(*lock);
}

/* Holds the lock, which may be NULL, for the rest of the block. */
#define SERIALISED(lock) SCOPED(struct wdf_lock *, wdf_lock_leave) = wdf_lock_enter(lock)

/* The lock that AutomaticSerialization gives a callback of the object's: NULL under no scope. */
NTSTATUS wdf_choose_lock(const struct wdf_object *object, bool is_passive, struct wdf_lock **lock);

/* Leaving reports and releases each lock that the callback `name` has taken and kept. */
void wdf_locks_enter_callback(void);
void wdf_locks_leave_callback(const char *name);
