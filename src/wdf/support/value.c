/* Reading and writing the values of a registry key. */
#include "wdf/support/key.h"
#include "wdf/support/memory.h"
#include "wdf/support/string.h"

static void free_value(KEY_VALUE_PARTIAL_INFORMATION **value)
{
    free(*value);
}

#define SCOPED_VALUE __attribute__((cleanup(free_value))) KEY_VALUE_PARTIAL_INFORMATION *

/* Microsoft's own samples read keys that they opened with only the standard rights. */
static bool is_write_only(HANDLE handle)
{
    struct ke_object *key;
    ACCESS_MASK access = 0;

    if (NT_SUCCESS(handle_retain(handle, NULL, &key, &access)))
        object_release(key);
    return (access & (KEY_SET_VALUE | KEY_QUERY_VALUE | GENERIC_READ | GENERIC_ALL)) ==
           KEY_SET_VALUE;
}

/* The whole value, in host memory that the caller frees even after a failure. */
static NTSTATUS read_value(WDFKEY key, PCUNICODE_STRING ValueName,
                           KEY_VALUE_PARTIAL_INFORMATION **value)
{
    HANDLE handle = wdf_key_handle(key);
    ULONG size = sizeof **value;
    NTSTATUS status;

    if (!handle || !WDF_TEXT(ValueName))
        return STATUS_INVALID_PARAMETER;
    if (is_write_only(handle))
        return wdf_refuse(STATUS_ACCESS_DENIED, "got a key that was opened only for writing");
    do {
        free(*value);
        if (!(*value = malloc(size)))
            return STATUS_INSUFFICIENT_RESOURCES;
        status = ZwQueryValueKey(handle, (PUNICODE_STRING)ValueName, KeyValuePartialInformation,
                                 *value, size, &size);
    } while (status == STATUS_BUFFER_OVERFLOW);
    return status;
}

/* `text` points into the value, and leaves its terminator out. */
static NTSTATUS read_text(WDFKEY key, PCUNICODE_STRING name, KEY_VALUE_PARTIAL_INFORMATION **value,
                          PUNICODE_STRING text)
{
    RETURN_IF_FAILED(read_value(key, name, value));
    if ((*value)->Type != REG_SZ && (*value)->Type != REG_EXPAND_SZ)
        return STATUS_OBJECT_TYPE_MISMATCH;
    if ((*value)->DataLength >= MAXUSHORT)
        return STATUS_INVALID_BUFFER_SIZE;

    PWCH units = (PWCH)(*value)->Data;
    size_t count = (*value)->DataLength / sizeof(WCHAR);
    count -= count && !units[count - 1];
    *text = (UNICODE_STRING){(USHORT)(count * sizeof(WCHAR)), (USHORT)(*value)->DataLength, units};
    return STATUS_SUCCESS;
}

NTSTATUS WdfRegistryQueryValue(WDFKEY Key, PCUNICODE_STRING ValueName, ULONG ValueLength,
                               PVOID Value, PULONG ValueLengthQueried, PULONG ValueType)
{
    WDF_PASSIVE_CALL();
    SCOPED_VALUE value = NULL;

    if (!WDF_OPTIONAL(ValueLengthQueried) || !WDF_OPTIONAL(ValueType) ||
        (Value && !require_pointer(Value, ValueLength, "Value")))
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(read_value(Key, ValueName, &value));
    if (ValueLengthQueried)
        *ValueLengthQueried = value->DataLength;
    if (ValueType)
        *ValueType = value->Type;
    if (value->DataLength > (Value ? ValueLength : 0))
        return STATUS_BUFFER_OVERFLOW;
    if (Value)
        memcpy(Value, value->Data, value->DataLength);
    return STATUS_SUCCESS;
}

NTSTATUS WdfRegistryQueryULong(WDFKEY Key, PCUNICODE_STRING ValueName, PULONG Value)
{
    WDF_PASSIVE_CALL();
    SCOPED_VALUE value = NULL;

    RETURN_IF_FAILED(WDF_POINTER(Value) ? read_value(Key, ValueName, &value)
                                        : STATUS_INVALID_PARAMETER);
    if (value->Type != REG_DWORD || value->DataLength != sizeof *Value)
        return STATUS_OBJECT_TYPE_MISMATCH;
    memcpy(Value, value->Data, sizeof *Value);
    return STATUS_SUCCESS;
}

NTSTATUS WdfRegistryQueryUnicodeString(WDFKEY Key, PCUNICODE_STRING ValueName,
                                       PUSHORT ValueByteLength, PUNICODE_STRING Value)
{
    WDF_PASSIVE_CALL();
    SCOPED_VALUE value = NULL;
    UNICODE_STRING text;

    if (!WDF_OPTIONAL(ValueByteLength) || !WDF_OPTIONAL(Value))
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(read_text(Key, ValueName, &value, &text));
    if (ValueByteLength)
        *ValueByteLength = text.MaximumLength;
    if (!Value)
        return STATUS_SUCCESS;
    if (Value->MaximumLength < text.MaximumLength)
        return STATUS_BUFFER_OVERFLOW;
    RtlCopyUnicodeString(Value, &text);
    return STATUS_SUCCESS;
}

NTSTATUS WdfRegistryQueryString(WDFKEY Key, PCUNICODE_STRING ValueName, WDFSTRING String)
{
    WDF_PASSIVE_CALL();
    SCOPED_VALUE value = NULL;
    UNICODE_STRING text;

    RETURN_IF_FAILED(read_text(Key, ValueName, &value, &text));
    return wdf_string_assign(String, &text);
}

static NTSTATUS collect(PCUNICODE_STRING text, PWDF_OBJECT_ATTRIBUTES attributes,
                        WDFCOLLECTION collection)
{
    WDFSTRING string;

    RETURN_IF_FAILED(WdfStringCreate(text, attributes, &string));
    return wdf_finish_creation(string, WdfCollectionAdd(collection, string), NULL);
}

NTSTATUS WdfRegistryQueryMultiString(WDFKEY Key, PCUNICODE_STRING ValueName,
                                     PWDF_OBJECT_ATTRIBUTES StringsAttributes,
                                     WDFCOLLECTION Collection)
{
    WDF_PASSIVE_CALL();
    SCOPED_VALUE value = NULL;
    NTSTATUS status = STATUS_RESOURCE_DATA_NOT_FOUND;

    RETURN_IF_FAILED(read_value(Key, ValueName, &value));
    if (value->Type != REG_MULTI_SZ)
        return STATUS_OBJECT_TYPE_MISMATCH;
    if (fault_injected())
        return STATUS_INSUFFICIENT_RESOURCES;

    const WCHAR *end = (PWCH)value->Data + value->DataLength / sizeof(WCHAR);
    for (PWCH at = (PWCH)value->Data; at < end && *at; at++) {
        UNICODE_STRING text = {.Buffer = at};

        while (at < end && *at)
            at++;
        text.Length = text.MaximumLength = (USHORT)((at - text.Buffer) * sizeof(WCHAR));
        RETURN_IF_FAILED(status = collect(&text, StringsAttributes, Collection));
    }
    return status;
}

NTSTATUS WdfRegistryQueryMemory(WDFKEY Key, PCUNICODE_STRING ValueName, POOL_TYPE PoolType,
                                PWDF_OBJECT_ATTRIBUTES MemoryAttributes, WDFMEMORY *Memory,
                                PULONG ValueType)
{
    WDF_PASSIVE_CALL();
    SCOPED_VALUE value = NULL;
    struct wdf_memory *memory;

    if (!WDF_RESULT(Memory) || !WDF_OPTIONAL(ValueType))
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(read_value(Key, ValueName, &value));
    if (!value->DataLength)
        return STATUS_RESOURCE_DATA_NOT_FOUND;
    RETURN_IF_FAILED(wdf_memory_create(MemoryAttributes, PoolType, value->DataLength, &memory));
    memcpy(memory->buffer, value->Data, value->DataLength);
    if (ValueType)
        *ValueType = value->Type;
    *Memory = HANDLE_OF(memory);
    return STATUS_SUCCESS;
}

static NTSTATUS write_value(WDFKEY key, PCUNICODE_STRING ValueName, ULONG type, void *data,
                            size_t size)
{
    HANDLE handle = wdf_key_handle(key);

    if (!handle || !WDF_TEXT(ValueName) || size > MAXULONG)
        return STATUS_INVALID_PARAMETER;
    if (fault_injected())
        return STATUS_INSUFFICIENT_RESOURCES;
    return ZwSetValueKey(handle, (PUNICODE_STRING)ValueName, 0, type, data, (ULONG)size);
}

static NTSTATUS write_text(WDFKEY key, PCUNICODE_STRING name, PCUNICODE_STRING text)
{
    UNICODE_STRING copy = {0};

    RETURN_IF_FAILED(wdf_copy_text(&copy, text));

    NTSTATUS status = write_value(key, name, REG_SZ, copy.Buffer, copy.Length + sizeof(WCHAR));
    free(copy.Buffer);
    return status;
}

NTSTATUS WdfRegistryAssignValue(WDFKEY Key, PCUNICODE_STRING ValueName, ULONG ValueType,
                                ULONG ValueLength, PVOID Value)
{
    WDF_PASSIVE_CALL();
    return write_value(Key, ValueName, ValueType, Value, ValueLength);
}

NTSTATUS WdfRegistryAssignULong(WDFKEY Key, PCUNICODE_STRING ValueName, ULONG Value)
{
    WDF_PASSIVE_CALL();
    return write_value(Key, ValueName, REG_DWORD, &Value, sizeof Value);
}

NTSTATUS WdfRegistryAssignUnicodeString(WDFKEY Key, PCUNICODE_STRING ValueName,
                                        PCUNICODE_STRING Value)
{
    WDF_PASSIVE_CALL();
    return WDF_TEXT(Value) ? write_text(Key, ValueName, Value) : STATUS_INVALID_PARAMETER;
}

NTSTATUS WdfRegistryAssignString(WDFKEY Key, PCUNICODE_STRING ValueName, WDFSTRING String)
{
    WDF_PASSIVE_CALL();
    UNICODE_STRING text;

    WdfStringGetUnicodeString(String, &text);
    return write_text(Key, ValueName, &text);
}

/* The size of the strings as one value. Unless `to` is NULL, it is zeroed and gets them. */
static size_t join_strings(WDFCOLLECTION strings, char *to)
{
    size_t size = 0;
    UNICODE_STRING text;

    for (ULONG i = 0; i < WdfCollectionGetCount(strings); i++) {
        WdfStringGetUnicodeString(WdfCollectionGetItem(strings, i), &text);
        if (to && text.Length)
            memcpy(to + size, text.Buffer, text.Length);
        size += text.Length + sizeof(WCHAR);
    }
    return size + sizeof(WCHAR);
}

NTSTATUS WdfRegistryAssignMultiString(WDFKEY Key, PCUNICODE_STRING ValueName,
                                      WDFCOLLECTION StringsCollection)
{
    WDF_PASSIVE_CALL();
    if (!WdfCollectionGetCount(StringsCollection))
        return STATUS_INVALID_PARAMETER;

    char *joined = calloc(1, join_strings(StringsCollection, NULL));
    NTSTATUS status = joined ? write_value(Key, ValueName, REG_MULTI_SZ, joined,
                                           join_strings(StringsCollection, joined))
                             : STATUS_INSUFFICIENT_RESOURCES;
    free(joined);
    return status;
}

NTSTATUS WdfRegistryAssignMemory(WDFKEY Key, PCUNICODE_STRING ValueName, ULONG ValueType,
                                 WDFMEMORY Memory, PWDFMEMORY_OFFSET MemoryOffsets)
{
    WDF_PASSIVE_CALL();
    struct wdf_bytes part;

    RETURN_IF_FAILED(wdf_memory_part(wdf_require(&wdf_memory_type, Memory), MemoryOffsets, &part));
    return write_value(Key, ValueName, ValueType, part.start, part.length);
}

NTSTATUS WdfRegistryRemoveValue(WDFKEY Key, PCUNICODE_STRING ValueName)
{
    WDF_PASSIVE_CALL();
    HANDLE handle = wdf_key_handle(Key);

    return handle && WDF_TEXT(ValueName) ? ZwDeleteValueKey(handle, (PUNICODE_STRING)ValueName)
                                         : STATUS_INVALID_PARAMETER;
}
