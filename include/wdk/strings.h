/* Counted strings. Their lengths are in bytes, and they need no terminator. */
#pragma once

#include <wdk/types.h>

#ifdef __cplusplus
extern "C++" template <typename Unit> constexpr Unit *pinion_writable(const Unit *text)
{
    return const_cast<Unit *>(text);
}
#else
#define pinion_writable(text) ((void *)(text))
#endif

PINION_BEGIN_DECLS

/* An initialiser for a counted string, from a literal or an array. */
#define RTL_CONSTANT_STRING(text)                                                                  \
    {                                                                                              \
        sizeof(text) - sizeof((text)[0]), sizeof(text), pinion_writable(text)                      \
    }

/* The string borrows SourceString, which may be NULL. One that is too long to count is cut. */
VOID RtlInitUnicodeString(PUNICODE_STRING DestinationString, PCWSTR SourceString);

PINION_END_DECLS
