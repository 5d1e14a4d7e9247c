/* Reading hardware resource descriptors. */
#include "ke/call.h"

/* A large range keeps only the high 32 bits of its length. */
static unsigned length_shift(const CM_PARTIAL_RESOURCE_DESCRIPTOR *descriptor)
{
    if (descriptor->Type != CmResourceTypeMemoryLarge)
        return 0;
    if (descriptor->Flags & CM_RESOURCE_MEMORY_LARGE_40)
        return 40 - 32;
    return descriptor->Flags & CM_RESOURCE_MEMORY_LARGE_48 ? 48 - 32 : 64 - 32;
}

ULONGLONG RtlCmDecodeMemIoResource(PCM_PARTIAL_RESOURCE_DESCRIPTOR Descriptor, PULONGLONG Start)
{
    LIBRARY_CALL();
    if (!REQUIRE_POINTER(Descriptor))
        return 0;
    if (Start && REQUIRE_POINTER(Start))
        *Start = (ULONGLONG)Descriptor->u.Generic.Start.QuadPart;
    return (ULONGLONG)Descriptor->u.Generic.Length << length_shift(Descriptor);
}
