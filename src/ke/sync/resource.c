/* Executive resources: a shared lock that knows its owners, so that each may take it again. */
#include <utlist.h>

#include "ke/call.h"
#include "ke/dispatcher.h"
#include "ke/object/process.h"
#include "ke/sync/lock_order.h"
#include "ke/sync/shared_lock.h"

struct owner {
    ERESOURCE_THREAD thread;
    ULONG depth;
    struct owner *next;
};

/* All but the row is guarded by the dispatcher's lock. */
struct resource {
    struct ledger_row row;
    struct ke_shared_lock lock;
    struct owner *owners;
    ULONG readers_waiting;
};

static void forget_owners(struct ledger_row *row)
{
    struct resource *resource = (struct resource *)row;

    for (struct owner *owner; (owner = resource->owners); free(owner))
        resource->owners = owner->next;
}

static const struct ledger_kind resource_kind = {
    .name = "executive resource",
    .release = "ExDeleteResourceLite",
    .opened = "initialised",
    .closed = "deleted",
    .forget = forget_owners,
};

ERESOURCE_THREAD ExGetCurrentResourceThread(void)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return (ERESOURCE_THREAD)KeGetCurrentThread();
}

static ERESOURCE_THREAD own_thread(void)
{
    return (ERESOURCE_THREAD)&this_thread()->header;
}

static struct owner *find_owner(const struct resource *resource, ERESOURCE_THREAD thread)
{
    struct owner *owner;

    LL_SEARCH_SCALAR(resource->owners, owner, thread, thread);
    return owner;
}

NTSTATUS ExInitializeResourceLite(PERESOURCE Resource)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!REQUIRE_POINTER(Resource))
        return STATUS_INVALID_PARAMETER;

    struct resource *resource = ledger_new(&resource_kind, sizeof *resource);
    if (!resource || !ledger_open(&resource->row, Resource, 0))
        stop_exhausted("an executive resource");
    return STATUS_SUCCESS;
}

static bool is_held(const struct resource *resource)
{
    LOCKED(&dispatcher_lock);
    return resource->lock.exclusive || resource->lock.readers;
}

NTSTATUS ExDeleteResourceLite(PERESOURCE Resource)
{
    KERNEL_CALL(APC_LEVEL);
    struct resource *resource = ledger_require(&resource_kind, Resource);

    if (!resource)
        return STATUS_INVALID_PARAMETER;
    if (is_held(resource))
        report_about(RULE_LOCK_OWNED, &resource->row, "%s got a resource that is still held",
                     current_routine());
    lock_order_forget(&resource->lock, sizeof resource->lock);
    ledger_close(&resource->row);
    return STATUS_SUCCESS;
}

static bool acquire_again(struct resource *resource, struct owner *owner, enum ke_lock_mode mode,
                          bool wait)
{
    if (mode == LOCK_EXCLUSIVE && !resource->lock.exclusive) {
        if (!wait)
            return false;
        report(RULE_LOCK_OWNED, "%s waits for a resource that this thread holds shared",
               current_routine());
    }
    owner->depth++;
    return true;
}

static bool acquire(PERESOURCE address, enum ke_lock_mode mode, bool wait)
{
    struct resource *resource = ledger_require(&resource_kind, address);
    ERESOURCE_THREAD thread = own_thread();

    require_apcs_disabled();
    if (!resource)
        return false;

    LOCKED(&dispatcher_lock);
    struct owner *owner = find_owner(resource, thread);
    if (owner)
        return acquire_again(resource, owner, mode, wait);

    resource->readers_waiting += mode != LOCK_EXCLUSIVE;
    bool taken = shared_lock_take(&resource->lock, mode, wait, "an executive resource");
    resource->readers_waiting -= mode != LOCK_EXCLUSIVE;
    if (!taken)
        return false;
    owner = malloc(sizeof *owner);
    if (!owner)
        stop_exhausted("a resource's owner");
    *owner = (struct owner){thread, 1};
    LL_PREPEND(resource->owners, owner);
    return true;
}

BOOLEAN ExAcquireResourceExclusiveLite(PERESOURCE Resource, BOOLEAN Wait)
{
    KERNEL_CALL(APC_LEVEL);
    return acquire(Resource, LOCK_EXCLUSIVE, Wait);
}

BOOLEAN ExAcquireResourceSharedLite(PERESOURCE Resource, BOOLEAN Wait)
{
    KERNEL_CALL(APC_LEVEL);
    return acquire(Resource, LOCK_SHARED, Wait);
}

BOOLEAN ExAcquireSharedStarveExclusive(PERESOURCE Resource, BOOLEAN Wait)
{
    KERNEL_CALL(APC_LEVEL);
    return acquire(Resource, LOCK_SHARED_FIRST, Wait);
}

static void release(PERESOURCE address, ERESOURCE_THREAD thread)
{
    struct resource *resource = ledger_require(&resource_kind, address);

    if (!resource)
        return;

    LOCKED(&dispatcher_lock);
    struct owner *owner = find_owner(resource, thread);
    if (!owner) {
        report_about(RULE_LOCK_NOT_OWNED, &resource->row,
                     "%s got a resource that the thread does not hold", current_routine());
    } else if (--owner->depth == 0) {
        LL_DELETE(resource->owners, owner);
        free(owner);
        shared_lock_give_up(&resource->lock, resource->lock.exclusive);
    }
}

VOID ExReleaseResourceLite(PERESOURCE Resource)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    release(Resource, own_thread());
}

VOID ExReleaseResourceForThreadLite(PERESOURCE Resource, ERESOURCE_THREAD ResourceThreadId)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    release(Resource, ResourceThreadId);
}

PVOID ExEnterCriticalRegionAndAcquireResourceExclusive(PERESOURCE Resource)
{
    KERNEL_CALL(APC_LEVEL);
    current_thread.regions.critical++;
    acquire(Resource, LOCK_EXCLUSIVE, true);
    return NULL;
}

VOID ExReleaseResourceAndLeaveCriticalRegion(PERESOURCE Resource)
{
    KERNEL_CALL(HIGH_LEVEL); /* leaving the region checks the level */
    release(Resource, own_thread());
    KeLeaveCriticalRegion();
}

VOID ExConvertExclusiveToSharedLite(PERESOURCE Resource)
{
    KERNEL_CALL(APC_LEVEL);
    struct resource *resource = ledger_require(&resource_kind, Resource);
    ERESOURCE_THREAD thread = own_thread();

    if (!resource)
        return;

    LOCKED(&dispatcher_lock);
    if (!resource->lock.exclusive || !find_owner(resource, thread)) {
        report_about(RULE_LOCK_NOT_OWNED, &resource->row,
                     "%s got a resource that this thread does not hold exclusively",
                     current_routine());
        return;
    }
    resource->lock.readers++;
    shared_lock_give_up(&resource->lock, true);
    lock_order_taken(&resource->lock, true);
}

struct resource_state {
    ULONG own_depth;
    bool exclusive;
    ULONG readers_waiting;
    ULONG writers_waiting;
};

static struct resource_state state_of(PERESOURCE address)
{
    const struct resource *resource = ledger_require(&resource_kind, address);
    ERESOURCE_THREAD thread = own_thread();

    if (!resource)
        return (struct resource_state){0};

    LOCKED(&dispatcher_lock);
    const struct owner *owner = find_owner(resource, thread);
    return (struct resource_state){owner ? owner->depth : 0, resource->lock.exclusive,
                                   resource->readers_waiting,
                                   shared_lock_writers_waiting(&resource->lock)};
}

BOOLEAN ExIsResourceAcquiredExclusiveLite(PERESOURCE Resource)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    struct resource_state state = state_of(Resource);

    return state.own_depth && state.exclusive;
}

ULONG ExIsResourceAcquiredSharedLite(PERESOURCE Resource)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return state_of(Resource).own_depth;
}

ULONG ExGetExclusiveWaiterCount(PERESOURCE Resource)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return state_of(Resource).writers_waiting;
}

ULONG ExGetSharedWaiterCount(PERESOURCE Resource)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return state_of(Resource).readers_waiting;
}
