/* The lock behind executive resources, and push locks, which are nothing more. */
#include "ke/sync/shared_lock.h"

#include "ke/call.h"
#include "ke/dispatcher.h"
#include "ke/sync/lock_order.h"

_Static_assert(sizeof(struct ke_shared_lock) == sizeof(EX_PUSH_LOCK), "a push lock is one word");

struct request {
    struct ke_shared_lock *lock;
    enum ke_lock_mode mode;
    uint16_t writers_ahead; /* writers_arrived, when this request arrived */
};

static bool can_have(const struct request *request)
{
    const struct ke_shared_lock *lock = request->lock;

    if (lock->exclusive)
        return false;
    if (request->mode == LOCK_EXCLUSIVE)
        return lock->readers == 0;
    return request->mode == LOCK_SHARED_FIRST ||
           (int16_t)(lock->writers_served - request->writers_ahead) >= 0;
}

static bool claim(void *context)
{
    const struct request *request = context;

    if (!can_have(request))
        return false;
    if (request->mode == LOCK_EXCLUSIVE) {
        request->lock->exclusive = true;
        request->lock->writers_served++;
    } else {
        request->lock->readers++;
    }
    return true;
}

bool shared_lock_take(struct ke_shared_lock *lock, enum ke_lock_mode mode, bool wait,
                      const char *what)
{
    struct request request = {lock, mode, lock->writers_arrived};

    if (!wait && !can_have(&request))
        return false;
    lock->writers_arrived += mode == LOCK_EXCLUSIVE;
    if (wait)
        lock_order_want(lock, mode != LOCK_EXCLUSIVE);
    if (!dispatcher_wait(claim, &request, NEVER, what))
        return false;
    lock_order_taken(lock, mode != LOCK_EXCLUSIVE);
    return true;
}

bool shared_lock_give_up(struct ke_shared_lock *lock, bool exclusive)
{
    if (exclusive ? !lock->exclusive : !lock->readers)
        return false;
    if (exclusive)
        lock->exclusive = false;
    else
        lock->readers--;
    lock_order_released(lock);
    dispatcher_signalled();
    return true;
}

VOID ExInitializePushLock(PEX_PUSH_LOCK PushLock)
{
    LIBRARY_CALL();
    if (!REQUIRE_POINTER(PushLock))
        return;
    lock_order_forget(PushLock, sizeof *PushLock);
    *PushLock = 0;
}

static void acquire_push_lock(PEX_PUSH_LOCK PushLock, enum ke_lock_mode mode)
{
    require_apcs_disabled();
    if (!REQUIRE_POINTER(PushLock))
        return;

    LOCKED(&dispatcher_lock);
    shared_lock_take((struct ke_shared_lock *)PushLock, mode, true, "a push lock");
}

static void release_push_lock(PEX_PUSH_LOCK PushLock, bool exclusive)
{
    if (!REQUIRE_POINTER(PushLock))
        return;

    LOCKED(&dispatcher_lock);
    if (!shared_lock_give_up((struct ke_shared_lock *)PushLock, exclusive))
        report(RULE_LOCK_NOT_OWNED, "%s got a push lock that is not held %s", current_routine(),
               exclusive ? "exclusively" : "shared");
}

VOID ExAcquirePushLockExclusive(PEX_PUSH_LOCK PushLock)
{
    KERNEL_CALL(APC_LEVEL);
    acquire_push_lock(PushLock, LOCK_EXCLUSIVE);
}

VOID ExAcquirePushLockShared(PEX_PUSH_LOCK PushLock)
{
    KERNEL_CALL(APC_LEVEL);
    acquire_push_lock(PushLock, LOCK_SHARED);
}

VOID ExReleasePushLockExclusive(PEX_PUSH_LOCK PushLock)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    release_push_lock(PushLock, true);
}

VOID ExReleasePushLockShared(PEX_PUSH_LOCK PushLock)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    release_push_lock(PushLock, false);
}
