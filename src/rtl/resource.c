/* The lengths in hardware resource descriptors. A large range keeps only their high 32 bits. */
#include "ke/call.h"

static const struct encoding {
    USHORT flag;
    unsigned shift;
} encodings[] = {
    {0, 0},
    {CM_RESOURCE_MEMORY_LARGE_40, 40 - 32},
    {CM_RESOURCE_MEMORY_LARGE_48, 48 - 32},
    {CM_RESOURCE_MEMORY_LARGE_64, 64 - 32},
};

static unsigned shift_of(UCHAR type, USHORT flags)
{
    for (size_t i = 1; type == CmResourceTypeMemoryLarge && i < RTL_NUMBER_OF(encodings); i++) {
        if (flags & encodings[i].flag)
            return encodings[i].shift;
    }
    return 0;
}

/* Sets the type and flags of a descriptor that can hold each of `bits`, and gives its shift. */
static NTSTATUS encode(UCHAR wanted, ULONGLONG bits, UCHAR *type, USHORT *flags, unsigned *shift)
{
    size_t choices = wanted == CmResourceTypePort ? 1 : RTL_NUMBER_OF(encodings);

    if (wanted != CmResourceTypePort && wanted != CmResourceTypeMemory &&
        wanted != CmResourceTypeMemoryLarge)
        return STATUS_INVALID_PARAMETER;
    for (size_t i = 0; i < choices; i++) {
        *shift = encodings[i].shift;
        if ((ULONGLONG)(ULONG)(bits >> *shift) << *shift != bits)
            continue;
        *type = wanted == CmResourceTypePort ? wanted
                : i                          ? CmResourceTypeMemoryLarge
                                             : CmResourceTypeMemory;
        if (wanted != CmResourceTypePort)
            *flags = (*flags & ~CM_RESOURCE_MEMORY_LARGE) | encodings[i].flag;
        return STATUS_SUCCESS;
    }
    return STATUS_UNSUCCESSFUL;
}

ULONGLONG RtlCmDecodeMemIoResource(PCM_PARTIAL_RESOURCE_DESCRIPTOR Descriptor, PULONGLONG Start)
{
    LIBRARY_CALL();
    if (!REQUIRE_POINTER(Descriptor))
        return 0;
    if (Start && REQUIRE_POINTER(Start))
        *Start = (ULONGLONG)Descriptor->u.Generic.Start.QuadPart;
    return (ULONGLONG)Descriptor->u.Generic.Length << shift_of(Descriptor->Type, Descriptor->Flags);
}

NTSTATUS RtlCmEncodeMemIoResource(PCM_PARTIAL_RESOURCE_DESCRIPTOR Descriptor, UCHAR Type,
                                  ULONGLONG Length, ULONGLONG Start)
{
    LIBRARY_CALL();
    unsigned shift;
    NTSTATUS status = REQUIRE_POINTER(Descriptor)
                          ? encode(Type, Length, &Descriptor->Type, &Descriptor->Flags, &shift)
                          : STATUS_INVALID_PARAMETER;

    if (status != STATUS_SUCCESS)
        return status;
    Descriptor->u.Generic.Start.QuadPart = (LONGLONG)Start;
    Descriptor->u.Generic.Length = (ULONG)(Length >> shift);
    return status;
}

ULONGLONG RtlIoDecodeMemIoResource(PIO_RESOURCE_DESCRIPTOR Descriptor, PULONGLONG Alignment,
                                   PULONGLONG MinimumAddress, PULONGLONG MaximumAddress)
{
    LIBRARY_CALL();
    if (!REQUIRE_POINTER(Descriptor))
        return 0;

    unsigned shift = shift_of(Descriptor->Type, Descriptor->Flags);
    if (Alignment && REQUIRE_POINTER(Alignment))
        *Alignment = (ULONGLONG)Descriptor->u.Generic.Alignment << shift;
    if (MinimumAddress && REQUIRE_POINTER(MinimumAddress))
        *MinimumAddress = (ULONGLONG)Descriptor->u.Generic.MinimumAddress.QuadPart;
    if (MaximumAddress && REQUIRE_POINTER(MaximumAddress))
        *MaximumAddress = (ULONGLONG)Descriptor->u.Generic.MaximumAddress.QuadPart;
    return (ULONGLONG)Descriptor->u.Generic.Length << shift;
}

NTSTATUS RtlIoEncodeMemIoResource(PIO_RESOURCE_DESCRIPTOR Descriptor, UCHAR Type, ULONGLONG Length,
                                  ULONGLONG Alignment, ULONGLONG MinimumAddress,
                                  ULONGLONG MaximumAddress)
{
    LIBRARY_CALL();
    unsigned shift;

    if (!REQUIRE_POINTER(Descriptor))
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = encode(Type, Length, &Descriptor->Type, &Descriptor->Flags, &shift);
    if (status != STATUS_SUCCESS)
        return status;
    if (Alignment >> shift > MAXULONG)
        return STATUS_UNSUCCESSFUL;

    /* An alignment finer than the encoding's unit is met by that unit. */
    Descriptor->u.Generic.Alignment = Alignment ? max((ULONG)(Alignment >> shift), 1U) : 0;
    Descriptor->u.Generic.Length = (ULONG)(Length >> shift);
    Descriptor->u.Generic.MinimumAddress.QuadPart = (LONGLONG)MinimumAddress;
    Descriptor->u.Generic.MaximumAddress.QuadPart = (LONGLONG)MaximumAddress;
    return status;
}
