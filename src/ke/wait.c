/* Waiting. Whoever signals an object ends the waits there and then, so a reset cannot undo it. */
#include <time.h>

#include "ke/call.h"
#include "ke/deferred.h"
#include "ke/dispatcher.h"

#define TICKS_FROM_1601_TO_1970 116444736000000000LL

enum {
    NANOSECONDS_PER_TICK = 100,
    TICKS_PER_SECOND = 10 * 1000 * 1000
};

struct waiter {
    DISPATCHER_HEADER *const *objects;
    ULONG count;
    bool needs_all;
    NTSTATUS status; /* STATUS_TIMEOUT until the wait is satisfied */
};

bool dispatcher_require(const DISPATCHER_HEADER *object)
{
    if (!require_pointer(object, sizeof *object, "the object"))
        return false;
    if (object->Type >= DISPATCHER_NOTIFICATION_EVENT && object->Type < DISPATCHER_TYPES_END)
        return true;
    report(RULE_BAD_POINTER, "%s got an object that was never initialised", current_routine());
    return false;
}

static void consume(DISPATCHER_HEADER *object)
{
    if (object->Type == DISPATCHER_SYNCHRONIZATION_EVENT)
        object->SignalState = 0;
}

static bool try_satisfy(void *context)
{
    struct waiter *waiter = context;
    ULONG i = 0;

    /* Finds the first object that decides it: a signalled one for any, an unsignalled for all. */
    while (i < waiter->count && (waiter->objects[i]->SignalState > 0) == waiter->needs_all)
        i++;
    if ((i == waiter->count) != waiter->needs_all)
        return false;
    waiter->status = STATUS_WAIT_0 + (waiter->needs_all ? 0 : (NTSTATUS)i);
    for (ULONG each = 0; each < waiter->count; each++) {
        if (waiter->needs_all || each == i)
            consume(waiter->objects[each]);
    }
    return true;
}

static LONGLONG system_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return TICKS_FROM_1601_TO_1970 + now.tv_sec * TICKS_PER_SECOND +
           now.tv_nsec / NANOSECONDS_PER_TICK;
}

static uint64_t deadline_of(const LARGE_INTEGER *timeout)
{
    uint64_t deadline;

    if (!timeout)
        return NEVER;

    uint64_t ticks = timeout->QuadPart <= 0 ? -(uint64_t)timeout->QuadPart
                                            : (uint64_t)max(timeout->QuadPart - system_time(), 0);
    if (__builtin_mul_overflow(ticks, NANOSECONDS_PER_TICK, &deadline) ||
        __builtin_add_overflow(deadline, monotonic_nanoseconds(), &deadline))
        return NEVER;
    return deadline;
}

static NTSTATUS wait_for(PVOID objects[], ULONG count, bool needs_all, const LARGE_INTEGER *Timeout)
{
    struct waiter waiter = {(DISPATCHER_HEADER **)objects, count, needs_all, STATUS_TIMEOUT};

    if (Timeout && !REQUIRE_POINTER(Timeout))
        return STATUS_INVALID_PARAMETER;
    for (ULONG i = 0; i < count; i++) {
        if (!dispatcher_require(objects[i]))
            return STATUS_INVALID_PARAMETER;
    }

    bool polls = Timeout && Timeout->QuadPart == 0;
    if (polls) {
        deferred_hurry();
    } else if (current_thread.irql >= DISPATCH_LEVEL) {
        report(RULE_WAIT_AT_DISPATCH, "%s waits at IRQL %d, where a thread may only poll",
               current_routine(), current_thread.irql);
        polls = true; /* whatever would end the wait may be stuck behind this thread */
    }

    LOCKED(&dispatcher_lock);
    dispatcher_wait(try_satisfy, &waiter, polls ? 0 : deadline_of(Timeout), "an object");
    return waiter.status;
}

NTSTATUS KeWaitForSingleObject(PVOID Object, KWAIT_REASON WaitReason, KPROCESSOR_MODE WaitMode,
                               BOOLEAN Alertable, PLARGE_INTEGER Timeout)
{
    (void)WaitReason, (void)WaitMode, (void)Alertable;
    KERNEL_CALL(DISPATCH_LEVEL);
    return wait_for(&Object, 1, false, Timeout);
}

NTSTATUS KeWaitForMultipleObjects(ULONG Count, PVOID Object[], WAIT_TYPE WaitType,
                                  KWAIT_REASON WaitReason, KPROCESSOR_MODE WaitMode,
                                  BOOLEAN Alertable, PLARGE_INTEGER Timeout,
                                  PKWAIT_BLOCK WaitBlockArray)
{
    ULONG most = WaitBlockArray ? MAXIMUM_WAIT_OBJECTS : THREAD_WAIT_OBJECTS;

    (void)WaitReason, (void)WaitMode, (void)Alertable;
    KERNEL_CALL(DISPATCH_LEVEL);
    if (Count == 0 || Count > most) {
        report(RULE_BAD_ARGUMENT, "%s got %u objects, but takes 1 to %u %s wait blocks",
               current_routine(), Count, most, WaitBlockArray ? "with" : "without");
        return STATUS_INVALID_PARAMETER;
    }
    if (!require_pointer(Object, Count * sizeof *Object, "Object"))
        return STATUS_INVALID_PARAMETER;
    return wait_for(Object, Count, WaitType == WaitAll, Timeout);
}

NTSTATUS KeDelayExecutionThread(KPROCESSOR_MODE WaitMode, BOOLEAN Alertable,
                                PLARGE_INTEGER Interval)
{
    (void)WaitMode, (void)Alertable;
    KERNEL_CALL(DISPATCH_LEVEL);
    if (!REQUIRE_POINTER(Interval))
        return STATUS_INVALID_PARAMETER;
    wait_for(NULL, 0, false, Interval);
    return STATUS_SUCCESS;
}
