/* The routines for counted strings that can allocate their result from paged pool. */
#include "ke/call.h"
#include "rtl/format.h"
#include "verify/fault.h"

#define STRING_TAG 'grtS'

static NTSTATUS allocate(STRING *string, size_t size)
{
    if (!require_buffer(string, sizeof *string, "DestinationString"))
        return STATUS_INVALID_PARAMETER;
    if (size > MAXUSHORT)
        return STATUS_INVALID_PARAMETER_2;

    /* Windows gives an empty string a buffer too. */
    PCHAR buffer =
        fault_injected() ? NULL : ExAllocatePoolWithTag(PagedPool, max(size, 1), STRING_TAG);
    if (!buffer)
        return STATUS_NO_MEMORY;
    *string = (STRING){0, (USHORT)size, buffer};
    return STATUS_SUCCESS;
}

/* Makes `destination` as long as `count` characters, with room for `spare` more. */
static NTSTATUS prepare(struct rtl_output *room, void *destination, enum rtl_char_width width,
                        size_t count, size_t spare, bool allocates)
{
    NTSTATUS status = allocates ? allocate(destination, (count + spare) * width) : STATUS_SUCCESS;

    if (!NT_SUCCESS(status))
        return status;
    if (!require_room(room, destination, width, "DestinationString"))
        return STATUS_INVALID_PARAMETER;
    if (count + spare > room->capacity)
        return STATUS_BUFFER_OVERFLOW;
    ((STRING *)destination)->Length = (USHORT)(count * width);
    return STATUS_SUCCESS;
}

static NTSTATUS copy_terminated(void *destination, enum rtl_char_width width, struct rtl_chars text,
                                bool allocates)
{
    struct rtl_output room = {.width = width};

    output_chars(&room, text);
    NTSTATUS status = prepare(&room, destination, width, room.needed, 1, allocates);
    if (NT_SUCCESS(status)) {
        output_chars(&room, text);
        output_terminate(&room);
    }
    return status;
}

NTSTATUS RtlAnsiStringToUnicodeString(PUNICODE_STRING DestinationString, PCANSI_STRING SourceString,
                                      BOOLEAN AllocateDestinationString)
{
    struct rtl_chars text;

    KERNEL_CALL(APC_LEVEL);
    if (!require_counted(&text, SourceString, NARROW, "SourceString"))
        return STATUS_INVALID_PARAMETER;
    return copy_terminated(DestinationString, WIDE, text, AllocateDestinationString);
}

NTSTATUS RtlUnicodeStringToAnsiString(PANSI_STRING DestinationString, PCUNICODE_STRING SourceString,
                                      BOOLEAN AllocateDestinationString)
{
    struct rtl_chars text;

    KERNEL_CALL(APC_LEVEL);
    if (!require_counted(&text, SourceString, WIDE, "SourceString"))
        return STATUS_INVALID_PARAMETER;
    return copy_terminated(DestinationString, NARROW, text, AllocateDestinationString);
}

BOOLEAN RtlCreateUnicodeString(PUNICODE_STRING DestinationString, PCWSTR SourceString)
{
    struct rtl_chars text;

    KERNEL_CALL(APC_LEVEL);
    return require_text(&text, SourceString, WIDE, MAXUSHORT, "SourceString") &&
           NT_SUCCESS(copy_terminated(DestinationString, WIDE, text, true));
}

NTSTATUS RtlStringFromGUID(const GUID *Guid, PUNICODE_STRING GuidString)
{
    char buffer[sizeof "{01234567-0123-0123-0123-0123456789ab}"];
    struct rtl_output text = {buffer, sizeof buffer, NARROW};

    KERNEL_CALL(APC_LEVEL);
    if (!REQUIRE_POINTER(Guid))
        return STATUS_INVALID_PARAMETER;
    output_repeat(&text, '{', 1);
    output_guid(&text, Guid);
    output_repeat(&text, '}', 1);
    return copy_terminated(GuidString, WIDE, (struct rtl_chars){buffer, text.count, NARROW}, true);
}

static NTSTATUS change_case(PUNICODE_STRING destination, PCUNICODE_STRING source, case_fold *fold,
                            bool allocates)
{
    struct rtl_output room;
    struct rtl_chars text;

    if (!require_counted(&text, source, WIDE, "SourceString"))
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = prepare(&room, destination, WIDE, text.count, 0, allocates);
    for (size_t i = 0; NT_SUCCESS(status) && i < text.count; i++)
        output_repeat(&room, fold(char_at(text, i), WIDE), 1);
    return status;
}

NTSTATUS RtlUpcaseUnicodeString(PUNICODE_STRING DestinationString, PCUNICODE_STRING SourceString,
                                BOOLEAN AllocateDestinationString)
{
    KERNEL_CALL(APC_LEVEL);
    return change_case(DestinationString, SourceString, upper_case_of, AllocateDestinationString);
}

NTSTATUS RtlDowncaseUnicodeString(PUNICODE_STRING DestinationString, PCUNICODE_STRING SourceString,
                                  BOOLEAN AllocateDestinationString)
{
    KERNEL_CALL(APC_LEVEL);
    return change_case(DestinationString, SourceString, lower_case_of, AllocateDestinationString);
}

/* Above APC_LEVEL, the pool has its own finding for a paged block. */
static void free_buffer(void *counted)
{
    STRING *string = counted;

    if (!REQUIRE_POINTER(string) || !string->Buffer)
        return;
    ExFreePool(string->Buffer);
    *string = (STRING){0};
}

VOID RtlFreeUnicodeString(PUNICODE_STRING UnicodeString)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    free_buffer(UnicodeString);
}

VOID RtlFreeAnsiString(PANSI_STRING AnsiString)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    free_buffer(AnsiString);
}
