#include "wdf/support/locks.h"

/* The thread's list of the locks that it holds must not lead into a dead object. */
static void destroy_lock(void *object)
{
    struct wdf_lock *lock = &((struct wdf_lock_object *)object)->lock;

    if (!wdf_lock_is_held(lock))
        return;
    report_with_note(RULE_WDF_MISUSE, lock->taken_at, "acquired here",
                     "%s deleted a %s that this thread holds", current_routine(), lock->name);
    wdf_lock_release(lock);
}

const struct wdf_type wdf_spin_lock_type = {"WDFSPINLOCK", sizeof(struct wdf_lock_object),
                                            .destroy = destroy_lock};
const struct wdf_type wdf_wait_lock_type = {"WDFWAITLOCK", sizeof(struct wdf_lock_object),
                                            .destroy = destroy_lock};

static NTSTATUS create_lock(const struct wdf_type *type, const WDF_OBJECT_ATTRIBUTES *attributes,
                            void *handle)
{
    bool is_passive = type == &wdf_wait_lock_type;
    struct wdf_lock_object *made;

    RETURN_IF_FAILED(wdf_create(type, attributes, NULL, &made));
    wdf_lock_init(&made->lock, is_passive ? "wait lock" : "spin lock", is_passive);
    return wdf_finish_creation(made, STATUS_SUCCESS, handle);
}

static void release_lock(struct wdf_lock_object *object)
{
    if (object)
        wdf_lock_release(&object->lock);
}

NTSTATUS WdfSpinLockCreate(PWDF_OBJECT_ATTRIBUTES SpinLockAttributes, WDFSPINLOCK *SpinLock)
{
    WDF_CALL(DISPATCH_LEVEL);
    return WDF_RESULT(SpinLock) ? create_lock(&wdf_spin_lock_type, SpinLockAttributes, SpinLock)
                                : STATUS_INVALID_PARAMETER;
}

VOID WdfSpinLockAcquire(WDFSPINLOCK SpinLock)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_lock_object *object = wdf_require(&wdf_spin_lock_type, SpinLock);

    if (object)
        wdf_lock_acquire(&object->lock, NULL);
}

VOID WdfSpinLockRelease(WDFSPINLOCK SpinLock)
{
    WDF_CALL(HIGH_LEVEL);
    release_lock(wdf_require(&wdf_spin_lock_type, SpinLock));
}

NTSTATUS WdfWaitLockCreate(PWDF_OBJECT_ATTRIBUTES LockAttributes, WDFWAITLOCK *Lock)
{
    WDF_CALL(DISPATCH_LEVEL);
    return WDF_RESULT(Lock) ? create_lock(&wdf_wait_lock_type, LockAttributes, Lock)
                            : STATUS_INVALID_PARAMETER;
}

NTSTATUS WdfWaitLockAcquire(WDFWAITLOCK Lock, PLONGLONG Timeout)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_lock_object *object = wdf_require(&wdf_wait_lock_type, Lock);

    if (!object || !WDF_OPTIONAL(Timeout))
        return STATUS_INVALID_PARAMETER;
    if (current_thread.irql <= DISPATCH_LEVEL && (!Timeout || *Timeout))
        require_irql_at_most(PASSIVE_LEVEL, RULE_WDF_IRQL);
    return wdf_lock_acquire(&object->lock, Timeout) ? STATUS_SUCCESS : STATUS_TIMEOUT;
}

VOID WdfWaitLockRelease(WDFWAITLOCK Lock)
{
    WDF_CALL(DISPATCH_LEVEL);
    release_lock(wdf_require(&wdf_wait_lock_type, Lock));
}

static struct wdf_lock *require_own_lock(WDFOBJECT handle)
{
    const struct wdf_object *object = wdf_require(NULL, handle);

    if (object && !object->lock)
        report_about(RULE_WDF_LOCK_MISSING, &object->row, "%s got a %s, which has no lock",
                     current_routine(), object->type->name);
    return object ? object->lock : NULL;
}

VOID WdfObjectAcquireLock(WDFOBJECT Object)
{
    WDF_CALL(HIGH_LEVEL);
    struct wdf_lock *lock = require_own_lock(Object);

    if (!lock)
        return;
    require_irql_at_most(lock->is_passive ? APC_LEVEL : DISPATCH_LEVEL, RULE_WDF_IRQL);
    wdf_lock_acquire(lock, NULL);
}

VOID WdfObjectReleaseLock(WDFOBJECT Object)
{
    WDF_CALL(DISPATCH_LEVEL);
    struct wdf_lock *lock = require_own_lock(Object);

    if (lock)
        wdf_lock_release(lock);
}
