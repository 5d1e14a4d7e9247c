#include "ndk/completion.h"

#include <stdlib.h>

#include "verify/fault.h"

struct late_operation {
    struct ke_deferred work;
    struct ndk_operation operation[]; /* and what follows it in the caller's structure */
};

bool operation_may_proceed(struct ndk_operation *operation)
{
    enum pinion_fault fault = fault_choose(PINION_FAULT_FAIL | PINION_FAULT_LATE);

    if (fault == PINION_FAULT_NONE)
        return true;
    operation->status = STATUS_INSUFFICIENT_RESOURCES;
    operation->route = fault == PINION_FAULT_LATE ? ROUTE_CALLBACK : ROUTE_RETURN;
    return false;
}

static enum completion_mode mode_of(const struct ndk_operation *operation)
{
    enum completion_mode mode = machine_settings->completion;

    if (operation->route == ROUTE_RETURN)
        return COMPLETION_INLINE;
    return operation->route == ROUTE_CALLBACK && mode == COMPLETION_INLINE ? COMPLETION_LATE : mode;
}

bool operation_is_late(const struct ndk_operation *operation)
{
    return mode_of(operation) == COMPLETION_LATE;
}

static NTSTATUS finish_locked(struct ndk_operation *operation)
{
    if (operation->object->is_closing)
        operation->status = STATUS_CANCELLED;
    return operation->finish(operation);
}

static NTSTATUS finish(struct ndk_operation *operation)
{
    if (!operation->finish)
        return operation->status;

    LOCKED(operation->object->lock);
    return finish_locked(operation);
}

static void call_back(struct ndk_operation *operation)
{
    struct ndk_object *object = operation->object;
    NTSTATUS status = finish(operation);

    if (operation->create_routine) {
        AT_DISPATCH_LEVEL();
        DRIVER_CALLBACK("NDK create completion", operation->create_routine);
        operation->create_routine(operation->context, status,
                                  NT_SUCCESS(status) ? &object->interface.Header : NULL);
    } else {
        AT_DISPATCH_LEVEL();
        DRIVER_CALLBACK("NDK request completion", operation->routine);
        operation->routine(operation->context, status);
    }
    anchor_release(&object->anchor);
}

static void call_back_deferred(struct ke_deferred *work)
{
    struct late_operation *late = CONTAINING_RECORD(work, struct late_operation, work);

    call_back(late->operation);
    free(late);
}

NTSTATUS operation_complete(struct ndk_operation *operation, size_t size)
{
    enum completion_mode mode = mode_of(operation);
    struct late_operation *copy = mode == COMPLETION_LATE ? malloc(sizeof *copy + size) : NULL;

    /* The host has no memory for a pending operation, and NDK allows it to complete inline. */
    if (mode != COMPLETION_EARLY && !copy)
        return finish(operation);
    anchor_hold(&operation->object->anchor);
    if (copy) {
        memcpy(copy->operation, operation, size);
        copy->work = (struct ke_deferred){.run = call_back_deferred};
        deferred_queue(&copy->work);
    } else {
        call_back(operation);
    }
    return STATUS_PENDING;
}

NTSTATUS operation_run(struct ndk_operation *operation, size_t size,
                       NTSTATUS (*begin)(struct ndk_operation *operation))
{
    {
        LOCKED(operation->object->lock);
        NTSTATUS status = begin(operation);

        if (!NT_SUCCESS(status))
            return status;
        if (mode_of(operation) == COMPLETION_INLINE)
            return finish_locked(operation);
    }
    return operation_complete(operation, size);
}

bool creation_is_valid(const struct ndk_creation *creation)
{
    return creation->parent && require_routine(creation->routine, "CreateCompletion") &&
           require_pointer(creation->output, sizeof(void *), "the address of the new object");
}

void *creation_begin(struct ndk_creation *creation, const struct ndk_object_kind *kind)
{
    if (operation_may_proceed(&creation->operation) &&
        !(creation->object = object_new(kind, creation->parent)))
        creation->operation.status = STATUS_INSUFFICIENT_RESOURCES;
    return creation->object;
}

NTSTATUS creation_end(struct ndk_creation *creation)
{
    struct ndk_operation *operation = &creation->operation;
    bool is_made = NT_SUCCESS(operation->status);

    if (!is_made && creation->object)
        object_drop(creation->object);
    operation->object = is_made ? creation->object : creation->parent;
    operation->create_routine = creation->routine;
    operation->context = creation->context;

    NTSTATUS status = operation_complete(operation, sizeof *operation);
    if (status == STATUS_SUCCESS)
        *(void **)creation->output = &creation->object->interface;
    return status;
}

static void deliver(struct ke_deferred *work)
{
    struct ndk_notice *notice = CONTAINING_RECORD(work, struct ndk_notice, work);
    struct ndk_object *object = notice->object;

    quick_take(object->lock);
    NTSTATUS status = notice->status;
    bool is_owed = notice->is_completion || !object->is_closing;
    if (--notice->due)
        deferred_queue(work);
    quick_release(object->lock);

    object_in_event = notice->is_completion ? NULL : object;
    if (is_owed && notice->call) {
        notice->call(notice, status);
    } else if (is_owed) {
        DRIVER_CALLBACK(notice->what, notice->routine);
        notice->routine(notice->context, status);
    }
    object_in_event = NULL;
    anchor_release(&object->anchor);
}

void notice_raise(struct ndk_notice *notice, NTSTATUS status)
{
    if ((!notice->routine && !notice->call) ||
        (notice->object->is_closing && !notice->is_completion))
        return;
    anchor_hold(&notice->object->anchor);
    notice->status = status;
    if (notice->due++ == 0) {
        notice->work.run = deliver;
        deferred_queue(&notice->work);
    }
}

struct ndk_turnstile *turnstile_enter(struct ndk_turnstile *turnstile,
                                      const struct ndk_object *object)
{
    if (!atomic_exchange_explicit(&turnstile->is_taken, true, memory_order_acquire))
        return turnstile;
    report_about(RULE_NDK_OVERLAPPING_CALLS, &object->row,
                 "%s was called while another thread was in a call on the same queue of this %s",
                 current_routine(), object->row.key.kind->name);
    return NULL;
}
