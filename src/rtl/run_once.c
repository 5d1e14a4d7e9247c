/* The word's low bits are its state. The rest leads to the waiters, and at last is the context. */
#include "ke/call.h"

enum {
    FRESH,
    RUNNING,
    DONE,
    STATE_MASK
};

struct waiter {
    struct waiter *next;
    KEVENT released;
};

static unsigned state_of(const void *word)
{
    return (uintptr_t)word & STATE_MASK;
}

static void *pointer_of(void *word)
{
    return (void *)((uintptr_t)word & ~(uintptr_t)STATE_MASK);
}

static void *word_of(void *pointer, unsigned state)
{
    return (void *)((uintptr_t)pointer | state);
}

static bool replace(PRTL_RUN_ONCE once, void *old, void *word)
{
    return InterlockedCompareExchangePointer(&once->Ptr, word, old) == old;
}

static void wait_for_runner(PRTL_RUN_ONCE once, void *word)
{
    struct waiter waiter = {.next = pointer_of(word)};

    KeInitializeEvent(&waiter.released, NotificationEvent, FALSE);
    if (replace(once, word, word_of(&waiter, RUNNING)))
        KeWaitForSingleObject(&waiter.released, Executive, KernelMode, FALSE, NULL);
}

VOID RtlRunOnceInitialize(PRTL_RUN_ONCE RunOnce)
{
    KERNEL_CALL(APC_LEVEL);
    if (REQUIRE_POINTER(RunOnce))
        RunOnce->Ptr = NULL;
}

NTSTATUS RtlRunOnceBeginInitialize(PRTL_RUN_ONCE RunOnce, ULONG Flags, PVOID *Context)
{
    KERNEL_CALL(APC_LEVEL);
    if (!REQUIRE_POINTER(RunOnce) || Flags & ~RTL_RUN_ONCE_CHECK_ONLY)
        return STATUS_INVALID_PARAMETER;

    void *word;
    while (state_of(word = ReadPointerAcquire(&RunOnce->Ptr)) != DONE) {
        if (Flags & RTL_RUN_ONCE_CHECK_ONLY)
            return STATUS_UNSUCCESSFUL;
        if (state_of(word) == RUNNING)
            wait_for_runner(RunOnce, word);
        else if (replace(RunOnce, word, word_of(NULL, RUNNING)))
            return STATUS_PENDING;
    }
    if (Context)
        *Context = pointer_of(word);
    return STATUS_SUCCESS;
}

NTSTATUS RtlRunOnceComplete(PRTL_RUN_ONCE RunOnce, ULONG Flags, PVOID Context)
{
    KERNEL_CALL(APC_LEVEL);
    if (!REQUIRE_POINTER(RunOnce) || Flags & ~RTL_RUN_ONCE_INIT_FAILED)
        return STATUS_INVALID_PARAMETER;
    if (state_of(ReadPointerAcquire(&RunOnce->Ptr)) != RUNNING)
        return STATUS_UNSUCCESSFUL;
    if (state_of(Context))
        report(RULE_BAD_ARGUMENT, "the low two bits of a run-once context are not zero");

    void *outcome = Flags ? NULL : word_of(pointer_of(Context), DONE);
    struct waiter *next = pointer_of(InterlockedExchangePointer(&RunOnce->Ptr, outcome));
    while (next) {
        struct waiter *waiter = next;

        next = waiter->next;
        KeSetEvent(&waiter->released, 0, FALSE);
    }
    return STATUS_SUCCESS;
}

static bool initialize(PRTL_RUN_ONCE once, PRTL_RUN_ONCE_INIT_FN routine, PVOID parameter,
                       PVOID *context)
{
    DRIVER_CALLBACK("run-once routine", routine);
    return routine(once, parameter, context);
}

NTSTATUS RtlRunOnceExecuteOnce(PRTL_RUN_ONCE RunOnce, PRTL_RUN_ONCE_INIT_FN InitFn, PVOID Parameter,
                               PVOID *Context)
{
    KERNEL_CALL(APC_LEVEL);
    if (!require_pointer((const void *)InitFn, 1, "InitFn"))
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = RtlRunOnceBeginInitialize(RunOnce, 0, Context);
    if (status != STATUS_PENDING)
        return status;
    if (initialize(RunOnce, InitFn, Parameter, Context))
        return RtlRunOnceComplete(RunOnce, 0, Context ? *Context : NULL);
    RtlRunOnceComplete(RunOnce, RTL_RUN_ONCE_INIT_FAILED, NULL);
    return STATUS_UNSUCCESSFUL;
}
