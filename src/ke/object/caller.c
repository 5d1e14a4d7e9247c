/* On whose behalf a thread runs: the process that it is attached to, and its previous mode. */
#include "ke/call.h"
#include "ke/object/process.h"

/* What KAPC_STATE.Reserved holds. */
struct attachment {
    struct ke_process *outer;
    struct ke_process *inner;
    const struct ke_thread *thread; /* NULL once it has been used */
};

struct ke_caller caller_enter_from(KPROCESSOR_MODE mode)
{
    struct ke_caller outer = {current_thread.attached, current_thread.previous_mode};

    current_thread.previous_mode = mode;
    return outer;
}

struct ke_caller caller_become_system(void)
{
    struct ke_caller outer = caller_enter_from(KernelMode);

    current_thread.attached = CONTAINING_RECORD(PsInitialSystemProcess, struct ke_process, header);
    return outer;
}

void caller_restore(const struct ke_caller *outer)
{
    current_thread.attached = outer->attached;
    current_thread.previous_mode = outer->mode;
}

KPROCESSOR_MODE ExGetPreviousMode(void)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    return current_thread.previous_mode;
}

VOID KeStackAttachProcess(PRKPROCESS Process, PRKAPC_STATE ApcState)
{
    KERNEL_CALL(APC_LEVEL);
    struct ke_process *process = object_of(Process, *PsProcessType);

    if (!REQUIRE_POINTER(ApcState))
        return;

    struct ke_process *outer = current_thread.attached;
    current_thread.attached = process ? process : outer;
    *(struct attachment *)ApcState->Reserved =
        (struct attachment){outer, current_thread.attached, &current_thread};
}

VOID KeUnstackDetachProcess(PRKAPC_STATE ApcState)
{
    KERNEL_CALL(APC_LEVEL);
    if (!REQUIRE_POINTER(ApcState))
        return;

    struct attachment *attachment = (struct attachment *)ApcState->Reserved;
    if (attachment->thread != &current_thread || attachment->inner != current_thread.attached) {
        report(RULE_ATTACH_UNBALANCED,
               "%s got a state that is not that of this thread's last KeStackAttachProcess",
               current_routine());
        return;
    }
    current_thread.attached = attachment->outer;
    attachment->thread = NULL;
}
