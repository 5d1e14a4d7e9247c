/* What a driver, or a routine in a header, finds wrong by itself, and its aids to debugging. */
#include <string.h>

#include "ke/call.h"
#include "ke/exception.h"

VOID RtlAssert(const VOID *FailedAssertion, const VOID *FileName, ULONG LineNumber, PCSTR Message)
{
    (void)FileName, (void)LineNumber; /* the stack has them */
    report(RULE_ASSERTION, "assertion failed: %s%s%.*s",
           FailedAssertion ? (const char *)FailedAssertion : "", Message ? ": " : "",
           Message ? (int)strcspn(Message, "\n") : 0, Message ? Message : "");
}

VOID DbgBreakPoint(void)
{
    if (!raise_here(STATUS_BREAKPOINT, 0))
        report(RULE_BREAKPOINT, "a breakpoint is hit, with no debugger to take it");
}

USHORT RtlCaptureStackBackTrace(ULONG FramesToSkip, ULONG FramesToCapture, PVOID *BackTrace,
                                PULONG BackTraceHash)
{
    KERNEL_CALL(HIGH_LEVEL);
    const struct stack *stack = stack_walked();
    size_t depth = stack_depth(stack);
    size_t count = depth > FramesToSkip ? min(depth - FramesToSkip, FramesToCapture) : 0;
    ULONG hash = 0;

    if (count && !require_pointer(BackTrace, count * sizeof *BackTrace, "BackTrace"))
        return 0;
    for (size_t i = 0; i < count; i++) {
        BackTrace[i] = (PVOID)stack_frame(stack, FramesToSkip + i);
        hash += PtrToUlong(BackTrace[i]);
    }
    if (BackTraceHash && REQUIRE_POINTER(BackTraceHash))
        *BackTraceHash = hash;
    return (USHORT)count;
}

NTSTATUS MmIsVerifierEnabled(PULONG VerifierFlags)
{
    KERNEL_CALL(APC_LEVEL);
    if (REQUIRE_POINTER(VerifierFlags))
        *VerifierFlags = 0;
    return STATUS_NOT_SUPPORTED;
}

VOID pinion_list_corrupt(const LIST_ENTRY *entry, PCSTR routine)
{
    /* The interlocked list routines are made of the plain ones. */
    if (is_own_code(__builtin_return_address(0)))
        routine = current_routine();
    report(RULE_LIST_CORRUPT, "%s found a list entry %s", routine,
           entry->Flink && entry->Blink ? "whose neighbours do not point back to it"
                                        : "with a null link");
}
