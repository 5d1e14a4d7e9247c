/* Assertions. Each is evaluated whatever DBG is, and one that fails is a finding. */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

/* Reports a failed assertion, and returns. Message may be NULL. */
VOID RtlAssert(const VOID *FailedAssertion, const VOID *FileName, ULONG LineNumber, PCSTR Message);

#define PINION_VERIFY(fact, text, message)                                                         \
    ((fact) ? TRUE : (RtlAssert(text, __FILE__, __LINE__, message), FALSE))

/* The VERIFY forms also give the truth of the fact. */
#define NT_VERIFY(fact)                 __extension__({ PINION_VERIFY(fact, #fact, NULL); })
#define NT_VERIFYMSG(message, fact)     __extension__({ PINION_VERIFY(fact, #fact, message); })
#define ASSERT(fact)                    ((void)PINION_VERIFY(fact, #fact, NULL))
#define ASSERTMSG(message, fact)        ((void)PINION_VERIFY(fact, #fact, message))
#define NT_ASSERT(fact)                 ((void)PINION_VERIFY(fact, #fact, NULL))
#define NT_ASSERTMSG(message, fact)     ((void)PINION_VERIFY(fact, #fact, message))
#define NT_FRE_ASSERT(fact)             ((void)PINION_VERIFY(fact, #fact, NULL))
#define NT_FRE_ASSERTMSG(message, fact) ((void)PINION_VERIFY(fact, #fact, message))

PINION_END_DECLS
