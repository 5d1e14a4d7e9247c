#include "scheduler/owner.h"

#include <unwind.h>

#include "base/hash.h"
#include "scheduler/thread.h"
#include "verify/trace.h"

enum {
    LARGEST_FRAME_WORDS = 1024
};

/*
 * A function that is entered again and again is in its caller's loop. That matters only on the
 * test's threads: the kernel's call the driver for ever. gcc tells of inlined functions as well.
 */
static const struct frame_record *frame_of_step(const struct scheduler_thread *self,
                                                const struct frame_record *call,
                                                enum thread_step step)
{
    const struct frame_record *frame = stack_caller(call);

    if (step == STEP_CALLBACK)
        return is_tests_thread(self) ? frame : NULL;
    if (step == STEP_ENTRY)
        return is_tests_thread(self) && scheduler.sees_memory ? stack_caller(frame) : NULL;
    return frame;
}

/*
 * The record of the owner's call, if the step shows that it was compiled with hooks. Without those
 * for blocks, a loop such as `while (!is_ready());` shows only by the entries of what it calls.
 */
static const struct frame_record *
hooked_call(const struct loop_owner *owner, const struct frame_record *call, enum thread_step step)
{
    if (step == STEP_ENTRY && trace_keeps_calls && trace_is_in_progress(owner->frame))
        return stack_caller(call);
    return step == STEP_BLOCK || step == STEP_ACCESS ? call : NULL;
}

__attribute__((no_sanitize("address"))) bool owner_note_step(struct loop_owner *owner,
                                                             const struct scheduler_thread *self,
                                                             enum thread_step step)
{
    const struct frame_record *call = stack_programs_call();
    const struct frame_record *frame = frame_of_step(self, call, step);

    if (!frame || frame < owner->frame)
        return false;
    if (frame > owner->frame)
        *owner = (struct loop_owner){frame};
    call = hooked_call(owner, call, step);
    if (call && (!owner->head || call->return_address < owner->head)) {
        owner->head = call->return_address;
        owner->stack = stack_from(call);
    }
    return true;
}

struct frame_variables variables_of_caller(void)
{
    const struct frame_record *call = stack_programs_call();
    const uintptr_t *end = (const uintptr_t *)stack_caller(call);

    if (!end || end - (const uintptr_t *)call > LARGEST_FRAME_WORDS)
        return (struct frame_variables){0};
    return (struct frame_variables){(const uintptr_t *)(call + 1), end};
}

static _Unwind_Reason_Code hash_if_programs(struct _Unwind_Context *frame, void *hash)
{
    static const int kept[] = {3, 12, 13, 14, 15}; /* rbx and r12 to r15, as DWARF numbers them */

    if (is_own_code((const void *)_Unwind_GetIP(frame)))
        return _URC_NO_REASON;
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        *(uint64_t *)hash = hash_mix(*(uint64_t *)hash, _Unwind_GetGR(frame, kept[i]));
    return _URC_END_OF_STACK;
}

uint64_t registers_of_caller(void)
{
    uint64_t hash = 0;

    _Unwind_Backtrace(hash_if_programs, &hash);
    return hash;
}
