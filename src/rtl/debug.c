/* What a driver, or a routine in a header, finds wrong by itself. */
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

VOID KeBugCheckEx(ULONG BugCheckCode, ULONG_PTR BugCheckParameter1, ULONG_PTR BugCheckParameter2,
                  ULONG_PTR BugCheckParameter3, ULONG_PTR BugCheckParameter4)
{
    struct finding finding;

    finding_begin(&finding, RULE_BUG_CHECK,
                  "the driver stops the system with bug check 0x%X (0x%lX, 0x%lX, 0x%lX, 0x%lX)",
                  BugCheckCode, BugCheckParameter1, BugCheckParameter2, BugCheckParameter3,
                  BugCheckParameter4);
    finding_stop(&finding);
}

VOID KeBugCheck(ULONG BugCheckCode)
{
    KeBugCheckEx(BugCheckCode, 0, 0, 0, 0);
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
