/* Counted strings. */
#include "ke/call.h"

VOID RtlInitUnicodeString(PUNICODE_STRING DestinationString, PCWSTR SourceString)
{
    size_t count = 0;

    LIBRARY_CALL();
    if (!REQUIRE_POINTER(DestinationString))
        return;
    while (SourceString && SourceString[count] && count < MAXUSHORT / sizeof(WCHAR) - 1)
        count++;
    *DestinationString = (UNICODE_STRING){
        (USHORT)(count * sizeof(WCHAR)),
        SourceString ? (USHORT)((count + 1) * sizeof(WCHAR)) : 0,
        (PWCH)SourceString,
    };
}
