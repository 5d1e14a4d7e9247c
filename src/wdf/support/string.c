#include "wdf/support/string.h"

#include "wdf/object/buffer.h"

struct string {
    struct wdf_object object;
    UNICODE_STRING text;
};

static const struct ledger_kind text_kind = WDF_BUFFER_KIND("text of a WDFSTRING");

static void free_buffer(void *object)
{
    wdf_buffer_free(&text_kind, ((struct string *)object)->text.Buffer);
}

static const struct wdf_type string_type = {"WDFSTRING", sizeof(struct string),
                                            .ends_at_passive = true, .destroy = free_buffer};

bool wdf_require_text(PCUNICODE_STRING text, const char *argument)
{
    return wdf_require_pointer(text, sizeof *text, argument) &&
           (!text->Length || wdf_require_pointer(text->Buffer, text->Length, argument));
}

static size_t terminated_size(PCUNICODE_STRING text)
{
    return text->Length + sizeof(WCHAR);
}

/* `buffer` is zeroed, and has room for the terminator. */
static UNICODE_STRING copy_into(PWCH buffer, PCUNICODE_STRING text)
{
    if (text->Length)
        memcpy(buffer, text->Buffer, text->Length);
    return (UNICODE_STRING){text->Length, (USHORT)min(terminated_size(text), MAXUSHORT - 1U),
                            buffer};
}

NTSTATUS wdf_copy_text(PUNICODE_STRING copy, PCUNICODE_STRING text)
{
    if (text && !WDF_TEXT(text))
        return STATUS_INVALID_PARAMETER;

    PWCH buffer = text ? calloc(1, terminated_size(text)) : NULL;
    if (text && !buffer)
        return STATUS_INSUFFICIENT_RESOURCES;

    PWCH old = copy->Buffer;
    *copy = text ? copy_into(buffer, text) : (UNICODE_STRING){0};
    free(old);
    return STATUS_SUCCESS;
}

static NTSTATUS assign(struct string *string, PCUNICODE_STRING text)
{
    PWCH buffer =
        wdf_buffer_allocate(&text_kind, PagedPool | POOL_ZERO_ALLOCATION, terminated_size(text));

    if (!buffer)
        return STATUS_INSUFFICIENT_RESOURCES;

    UNICODE_STRING copy = copy_into(buffer, text);
    free_buffer(string);
    string->text = copy;
    return STATUS_SUCCESS;
}

NTSTATUS wdf_string_assign(WDFSTRING handle, PCUNICODE_STRING text)
{
    struct string *string = wdf_require(&string_type, handle);

    if (!string)
        return STATUS_INVALID_PARAMETER;
    return fault_injected() ? STATUS_INSUFFICIENT_RESOURCES : assign(string, text);
}

NTSTATUS WdfStringCreate(PCUNICODE_STRING UnicodeString, PWDF_OBJECT_ATTRIBUTES StringAttributes,
                         WDFSTRING *String)
{
    WDF_PASSIVE_CALL();
    struct string *string;

    if (!WDF_RESULT(String) || (UnicodeString && !WDF_TEXT(UnicodeString)))
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(wdf_create(&string_type, StringAttributes, NULL, &string));
    return wdf_finish_creation(
        string, UnicodeString ? assign(string, UnicodeString) : STATUS_SUCCESS, String);
}

VOID WdfStringGetUnicodeString(WDFSTRING String, PUNICODE_STRING UnicodeString)
{
    WDF_CALL(PASSIVE_LEVEL);
    const struct string *string = wdf_require(&string_type, String);

    if (WDF_RESULT(UnicodeString) && string)
        *UnicodeString = string->text;
}
