#include "ndk/object.h"

#include <stdlib.h>

#include "ndk/kinds.h"

_Thread_local const struct ndk_object *object_in_event;

_Atomic(struct ndk_object *) known_objects[1 << KNOWN_OBJECT_BITS];

static void forget_known(struct ndk_object *object)
{
    atomic_compare_exchange_strong(known_slot(&object->interface), &object, NULL);
}

static const struct ndk_object_kind *kind_of(const struct ndk_object *object)
{
    return CONTAINING_RECORD(object->row.key.kind, const struct ndk_object_kind, ledger);
}

static void end_deferred(struct ke_deferred *work)
{
    object_end(CONTAINING_RECORD(work, struct ndk_object, ending));
}

static void end_later(struct rdma_anchor *anchor)
{
    deferred_queue(&CONTAINING_RECORD(anchor, struct ndk_object, anchor)->ending);
}

static void *enter(const struct ndk_object_kind *kind, struct rdma_nic *nic, NDK_VERSION version)
{
    struct ndk_object *object = ledger_new(&kind->ledger, kind->size);

    if (!object)
        return NULL;
    object->interface.Header.Version = version;
    object->interface.Header.ObjectType = kind->type;
    object->interface.Dispatch = kind->dispatch;
    object->nic = nic;
    object->lock = nic->lock;
    atomic_init(&object->anchor.count, 1);
    object->anchor.on_last = end_later;
    object->ending.run = end_deferred;
    if (ledger_open(&object->row, &object->interface, 0))
        return object;
    free(object);
    return NULL;
}

struct ndk_adapter *object_new_adapter(const struct ndk_object_kind *kind, struct rdma_nic *nic,
                                       NDK_VERSION version)
{
    struct ndk_adapter *adapter = enter(kind, nic, version);

    if (adapter) {
        adapter->object.adapter = adapter;
        adapter->version = version;
    }
    return adapter;
}

void *object_new(const struct ndk_object_kind *kind, struct ndk_object *parent)
{
    struct ndk_object *object = enter(kind, parent->nic, parent->adapter->version);

    if (object) {
        object->adapter = parent->adapter;
        object->adapter->open_objects++;
        object_depend(object, parent);
    }
    return object;
}

void object_depend(struct ndk_object *object, struct ndk_object *parent)
{
    anchor_hold(&parent->anchor);
    object->parents[object->parent_count++] = parent;
}

struct ndk_object *object_find(const struct ndk_object_kind *kind, const void *handle)
{
    struct ndk_object *object = ledger_find(&kind->ledger, handle);

    return object ? object : ledger_find_closed(&kind->ledger, handle);
}

/* The ledger would name the wrong line, since a row ends only when the close does. */
static void report_closed(const struct ndk_object *object)
{
    struct finding finding;

    finding_begin(&finding, RULE_STALE_OBJECT, "%s got the %s after it was closed",
                  current_routine(), object->row.key.kind->name);
    if (object->row.opened_at)
        finding_note(&finding, object->row.opened_at, "created here");
    if (object->closed_at)
        finding_note(&finding, object->closed_at, "closed here");
    finding_submit(&finding);
}

void *object_require_unknown(const struct ndk_object_kind *kind, const void *handle)
{
    struct ndk_object *object = object_find(kind, handle);

    if (!object)
        return ledger_require(&kind->ledger, handle);

    /* Under the lock, or a close in between would leave the object known. */
    LOCKED(object->lock);
    if (object->is_closing && object == object_in_event)
        return object;
    if (object->is_closing) {
        report_closed(object);
        return NULL;
    }
    atomic_store_explicit(known_slot(handle), object, memory_order_release);
    return object;
}

void *object_require_beside(const struct ndk_object_kind *kind, const void *handle,
                            const struct ndk_object *user)
{
    struct ndk_object *object = object_require(kind, handle);

    if (!object || object->nic == user->nic)
        return object;
    report_about(RULE_BAD_ARGUMENT, &object->row, "%s got a %s of another device",
                 current_routine(), kind->ledger.name);
    return NULL;
}

bool object_begin_close(struct ndk_object *object)
{
    LOCKED(object->lock);
    if (object->is_closing) {
        report_closed(object);
        return false;
    }
    if (object == object_in_event)
        object_in_event = NULL;
    object->is_closing = true;
    object->closed_at = stack_here();
    object->row.leak_reported = true; /* if the close never ends, a dependant is to blame */
    forget_known(object);
    if (object != &object->adapter->object)
        object->adapter->open_objects--;
    if (kind_of(object)->stop)
        kind_of(object)->stop(object);
    return true;
}

static void destroy(struct ndk_object *object)
{
    if (kind_of(object)->destroy) {
        LOCKED(object->lock);
        kind_of(object)->destroy(object);
    }
}

void object_end(struct ndk_object *object)
{
    struct ndk_object *parents[OBJECT_MAX_PARENTS];
    size_t count = object->parent_count;

    memcpy(parents, object->parents, sizeof parents);
    destroy(object);
    if (object->close_routine) {
        AT_DISPATCH_LEVEL();
        DRIVER_CALLBACK("NDK close completion", object->close_routine);
        object->close_routine(object->close_context);
    }
    ledger_close(&object->row);
    while (count)
        anchor_release(&parents[--count]->anchor);
}

/* Whether the caller's hold was the last, which it has then given up without the usual effect. */
static bool take_last_hold(struct ndk_object *object)
{
    unsigned one = 1;

    return atomic_compare_exchange_strong(&object->anchor.count, &one, 0);
}

void object_drop(struct ndk_object *object)
{
    if (!object_begin_close(object))
        return;
    if (take_last_hold(object))
        object_end(object);
    else
        anchor_release(&object->anchor);
}

NTSTATUS object_close(const struct ndk_object_kind *kind, NDK_OBJECT_HEADER *handle,
                      NDK_FN_CLOSE_COMPLETION CloseCompletion, PVOID context)
{
    enum completion_mode mode = machine_settings->completion;
    struct ndk_object *object = object_require(kind, handle);

    /* A close never fails, so a misused one has its finding and says that it is over. */
    if (!object)
        return STATUS_SUCCESS;
    if (!REQUIRE_ROUTINE(CloseCompletion)) {
        object_drop(object);
        return STATUS_SUCCESS;
    }
    if (!object_begin_close(object))
        return STATUS_SUCCESS;
    if (mode == COMPLETION_INLINE && take_last_hold(object)) {
        object_end(object);
        return STATUS_SUCCESS;
    }
    object->close_routine = CloseCompletion;
    object->close_context = context;
    if (mode == COMPLETION_EARLY && take_last_hold(object))
        object_end(object);
    else
        anchor_release(&object->anchor);
    return STATUS_PENDING;
}

void object_discard(struct ledger_row *row)
{
    struct ndk_object *object = (struct ndk_object *)row;

    if (!object->is_closing)
        object_begin_close(object);
    destroy(object);
}

static bool is_open_object(const void *handle)
{
    static const struct ndk_object_kind *const kinds[] = {
        &pd_kind,        &mr_kind,       &mw_kind,
        &cq_kind,        &srq_kind,      &qp_kind,
        &connector_kind, &listener_kind, &shared_endpoint_kind,
    };

    for (size_t i = 0; i < ARRAYSIZE(kinds); i++) {
        if (object_find(kinds[i], handle))
            return object_require(kinds[i], handle);
    }
    return object_require(&adapter_kind, handle);
}

NTSTATUS NdkQueryExtension(NDK_OBJECT_HEADER *pNdkObject, GUID *ExtensionInterfaceID,
                           NDK_VERSION ExtensionInterfaceVersion,
                           NDK_EXTENSION_INTERFACE *pExtensionInterface)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    (void)ExtensionInterfaceVersion;
    if (!is_open_object(pNdkObject) || !REQUIRE_POINTER(ExtensionInterfaceID) ||
        !REQUIRE_POINTER(pExtensionInterface))
        return STATUS_INVALID_PARAMETER;
    return STATUS_NOT_SUPPORTED;
}
