/* Numbers that look random. They repeat with the machine's `seed`, so keep no secret by them. */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

typedef GUID UUID;

/* Below MAXLONG. The sequence depends on *Seed alone, but is not the one that Windows gives. */
ULONG RtlRandomEx(PULONG Seed);
#define RtlRandom RtlRandomEx

NTSTATUS ExUuidCreate(UUID *Uuid);

PINION_END_DECLS
