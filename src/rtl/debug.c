/* What a driver, or a routine in a header, finds wrong by itself. */
#include <string.h>

#include "ke/call.h"

VOID RtlAssert(const VOID *FailedAssertion, const VOID *FileName, ULONG LineNumber, PCSTR Message)
{
    (void)FileName, (void)LineNumber; /* the stack has them */
    report(RULE_ASSERTION, "assertion failed: %s%s%.*s",
           FailedAssertion ? (const char *)FailedAssertion : "", Message ? ": " : "",
           Message ? (int)strcspn(Message, "\n") : 0, Message ? Message : "");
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
