/* The run-time library's routines, which name a key by its path and need no handle. */
#include "io/registry/registry.h"
#include "io/text.h"
#include "verify/fault.h"

#define STRING_TAG        'grtS'
#define DEFAULT_TYPE_MASK 0xFF

struct query {
    const RTL_QUERY_REGISTRY_TABLE *entry;
    PVOID context;
    struct registry_key *top; /* these two with a reference */
    struct registry_key *key;
};

/* A value as the driver gets it. */
struct item {
    PWSTR name;
    ULONG type;
    void *data;
    ULONG size;
};

static char *text_from_wide(PCWSTR wide, const char *argument)
{
    UNICODE_STRING string = {0};

    if (require_pointer(wide, sizeof *wide, argument))
        RtlInitUnicodeString(&string, wide);
    return text_from_unicode(&string);
}

/* Expects the I/O lock. */
static NTSTATUS locate_key(ULONG relative_to, PCWSTR path, enum registry_key_creation creation,
                           struct registry_key **key)
{
    static const char *const bases[] = {
        [RTL_REGISTRY_ABSOLUTE] = "",
        [RTL_REGISTRY_SERVICES] = SERVICES_KEY "\\",
        [RTL_REGISTRY_CONTROL] = CONTROL_SET_KEY "\\Control\\",
        [RTL_REGISTRY_WINDOWS_NT] =
            MACHINE_KEY "\\Software\\Microsoft\\Windows NT\\CurrentVersion\\",
        [RTL_REGISTRY_DEVICEMAP] = MACHINE_KEY "\\Hardware\\DeviceMap\\",
        [RTL_REGISTRY_USER] = "\\Registry\\User\\.Default\\",
    };
    ULONG base = relative_to & ~RTL_REGISTRY_OPTIONAL;

    if (relative_to & RTL_REGISTRY_HANDLE)
        return key_of_handle((HANDLE)path, key);
    if (base >= RTL_NUMBER_OF(bases))
        return STATUS_INVALID_PARAMETER;

    SCOPED_TEXT rest = text_from_wide(path || !base ? path : u"", "Path");
    SCOPED_TEXT whole = rest ? text_printf("%s%s", bases[base], rest) : NULL;
    return whole ? key_open(NULL, whole, creation, key) : STATUS_INSUFFICIENT_RESOURCES;
}

static bool is_text(ULONG type)
{
    return type == REG_SZ || type == REG_EXPAND_SZ || type == REG_MULTI_SZ;
}

static NTSTATUS store_text(PUNICODE_STRING EntryContext, struct item item)
{
    if (!REQUIRE_POINTER(EntryContext))
        return STATUS_INVALID_PARAMETER;
    if (item.size > (EntryContext->Buffer ? EntryContext->MaximumLength : MAXUSHORT))
        return STATUS_BUFFER_TOO_SMALL;
    if (!EntryContext->Buffer) {
        EntryContext->MaximumLength = (USHORT)max(item.size, sizeof(WCHAR));
        EntryContext->Buffer =
            ExAllocatePoolZero(PagedPool, EntryContext->MaximumLength, STRING_TAG);
    }
    if (!EntryContext->Buffer)
        return STATUS_NO_MEMORY;
    if (!require_pointer(EntryContext->Buffer, item.size, "the Buffer of EntryContext"))
        return STATUS_INVALID_PARAMETER;
    memmove(EntryContext->Buffer, item.data, item.size);
    EntryContext->Length = (USHORT)(max(item.size, sizeof(WCHAR)) - sizeof(WCHAR));
    return STATUS_SUCCESS;
}

/* A longer value's buffer starts with its own size, which is positive if it wants a header. */
static NTSTATUS store_bytes(PLONG EntryContext, struct item item)
{
    ULONG header[] = {item.size, item.type};
    size_t skipped = 0;

    if (item.size > sizeof(ULONG)) {
        if (!REQUIRE_POINTER(EntryContext))
            return STATUS_INVALID_PARAMETER;
        skipped = *EntryContext < 0 ? 0 : sizeof header;
        if ((size_t)llabs(*EntryContext) < skipped + item.size)
            return STATUS_BUFFER_TOO_SMALL;
    }
    if (!require_pointer(EntryContext, skipped + item.size, "EntryContext"))
        return STATUS_INVALID_PARAMETER;
    memcpy(EntryContext, header, skipped);
    if (item.size)
        memmove((char *)EntryContext + skipped, item.data, item.size);
    return STATUS_SUCCESS;
}

static NTSTATUS hand_over(const struct query *query, struct item item)
{
    const RTL_QUERY_REGISTRY_TABLE *entry = query->entry;

    if (entry->Flags & RTL_QUERY_REGISTRY_DIRECT)
        return is_text(item.type) ? store_text(entry->EntryContext, item)
                                  : store_bytes(entry->EntryContext, item);

    DRIVER_CALLBACK("query routine", entry->QueryRoutine);
    NTSTATUS status = entry->QueryRoutine(item.name, item.type, item.data, item.size,
                                          query->context, entry->EntryContext);
    return status == STATUS_BUFFER_TOO_SMALL ? STATUS_SUCCESS : status;
}

/* With its terminator, in bytes, of at most `limit`. */
static ULONG string_size(const void *text, ULONG limit)
{
    ULONG units = 0;

    while (units < limit / sizeof(WCHAR) && ((PCWSTR)text)[units++])
        continue;
    return units * (ULONG)sizeof(WCHAR);
}

static NTSTATUS expand(const struct query *query, struct item item)
{
    NTSTATUS status = STATUS_SUCCESS;
    ULONG size;

    if (query->entry->Flags & RTL_QUERY_REGISTRY_NOEXPAND || !is_text(item.type))
        return hand_over(query, item);
    if (item.type != REG_MULTI_SZ)
        return hand_over(query, (struct item){item.name, REG_SZ, item.data, item.size});
    for (char *at = item.data, *end = at + item.size;
         NT_SUCCESS(status) && (size = string_size(at, (ULONG)(end - at))) > sizeof(WCHAR);
         at += size)
        status = hand_over(query, (struct item){item.name, REG_SZ, at, size});
    return status;
}

static ULONG default_size(struct item item)
{
    ULONG size = 0;
    ULONG part;

    do
        size += part = string_size((char *)item.data + size, MAXULONG);
    while (item.type == REG_MULTI_SZ && part > sizeof(WCHAR));
    return size;
}

static NTSTATUS use_default(const struct query *query, const char *name)
{
    const RTL_QUERY_REGISTRY_TABLE *entry = query->entry;
    struct item item = {entry->Name, entry->DefaultType & DEFAULT_TYPE_MASK, entry->DefaultData,
                        entry->DefaultLength};

    if (item.type == REG_NONE && entry->Flags & RTL_QUERY_REGISTRY_REQUIRED) {
        report_refusal("%s found no value %s in the registry", current_routine(), name);
        return STATUS_OBJECT_NAME_NOT_FOUND;
    }
    if (item.type == REG_NONE)
        return STATUS_SUCCESS;
    if ((item.size || is_text(item.type)) && !require_pointer(item.data, item.size, "DefaultData"))
        return STATUS_INVALID_PARAMETER;
    if (!item.size && is_text(item.type))
        item.size = default_size(item);
    return expand(query, item);
}

/* The driver gets a copy, since it may change the registry. Finds it by name, or else by index. */
static NTSTATUS copy_value(const struct registry_key *key, const char *name, size_t index,
                           struct item *item)
{
    size_t name_size;

    LOCKED(&io_lock);
    const struct registry_value *value = name ? value_find(key, name) : value_at(key, index);
    if (!value)
        return STATUS_NO_MORE_ENTRIES;
    *item = (struct item){wide_from_text(value->name, strlen(value->name), &name_size), value->type,
                          malloc(max(value->size, 1)), value->size};
    if (!item->name || !item->data)
        return STATUS_INSUFFICIENT_RESOURCES;
    memcpy(item->data, value->data, value->size);
    return STATUS_SUCCESS;
}

static NTSTATUS delete_value(struct registry_key *key, PCWSTR ValueName)
{
    SCOPED_TEXT name = text_from_wide(ValueName, "ValueName");

    LOCKED(&io_lock);
    return name ? value_delete(key, name) : STATUS_INSUFFICIENT_RESOURCES;
}

static NTSTATUS use_value(const struct query *query, const char *name, size_t index)
{
    const RTL_QUERY_REGISTRY_TABLE *entry = query->entry;
    struct item item = {0};
    NTSTATUS status = copy_value(query->key, name, index, &item);

    if (NT_SUCCESS(status) && entry->Flags & RTL_QUERY_REGISTRY_TYPECHECK &&
        item.type != entry->DefaultType >> RTL_QUERY_REGISTRY_TYPECHECK_SHIFT)
        status = STATUS_OBJECT_TYPE_MISMATCH;
    if (NT_SUCCESS(status))
        status = expand(query, item);
    if (NT_SUCCESS(status) && entry->Flags & RTL_QUERY_REGISTRY_DELETE)
        status = delete_value(query->key, item.name);
    free(item.name);
    free(item.data);
    return status;
}

static NTSTATUS use_every_value(const struct query *query)
{
    ULONG flags = query->entry->Flags;
    NTSTATUS status;
    size_t count = 0;

    if (flags & RTL_QUERY_REGISTRY_NOVALUE)
        return hand_over(query, (struct item){.type = REG_NONE});
    while (
        NT_SUCCESS(status = use_value(query, NULL, flags & RTL_QUERY_REGISTRY_DELETE ? 0 : count)))
        count++;
    if (status != STATUS_NO_MORE_ENTRIES)
        return status;
    return !count && flags & RTL_QUERY_REGISTRY_REQUIRED ? STATUS_OBJECT_NAME_NOT_FOUND
                                                         : STATUS_SUCCESS;
}

static NTSTATUS move_to(struct query *query, const char *subkey)
{
    struct registry_key *key;

    LOCKED(&io_lock);
    NTSTATUS status = key_open(query->top, subkey, CREATE_NO_KEY, &key);
    if (!NT_SUCCESS(status))
        return status;
    object_retain(&key->object);
    object_release(&query->key->object);
    query->key = key;
    return status;
}

static NTSTATUS run_entry(struct query *query)
{
    const RTL_QUERY_REGISTRY_TABLE *entry = query->entry;
    bool is_direct = entry->Flags & RTL_QUERY_REGISTRY_DIRECT;
    bool is_subkey = entry->Flags & RTL_QUERY_REGISTRY_SUBKEY;
    NTSTATUS status = STATUS_SUCCESS;

    if (((is_direct || is_subkey) && !entry->Name) ||
        (is_direct && (is_subkey || entry->QueryRoutine)))
        return STATUS_INVALID_PARAMETER;

    SCOPED_TEXT name = text_from_wide(entry->Name ? entry->Name : u"", "an entry's Name");
    if (!name)
        return STATUS_INSUFFICIENT_RESOURCES;
    if (is_subkey || entry->Flags & RTL_QUERY_REGISTRY_TOPKEY)
        status = move_to(query, is_subkey ? name : "");
    if (!NT_SUCCESS(status) || (is_subkey && !entry->QueryRoutine))
        return status;
    if (!is_direct && !entry->QueryRoutine)
        return STATUS_INVALID_PARAMETER;
    if (is_subkey || !entry->Name)
        return use_every_value(query);
    status = use_value(query, name, 0);
    return status == STATUS_NO_MORE_ENTRIES ? use_default(query, name) : status;
}

static bool is_last(const RTL_QUERY_REGISTRY_TABLE *entry)
{
    return !entry->QueryRoutine && !entry->Name &&
           !(entry->Flags & (RTL_QUERY_REGISTRY_SUBKEY | RTL_QUERY_REGISTRY_DIRECT));
}

static NTSTATUS begin_query(struct query *query, ULONG relative_to, PCWSTR path)
{
    LOCKED(&io_lock);
    NTSTATUS status = fault_injected() ? STATUS_INSUFFICIENT_RESOURCES
                                       : locate_key(relative_to, path, CREATE_NO_KEY, &query->top);

    if (status == STATUS_OBJECT_NAME_NOT_FOUND && !(relative_to & RTL_REGISTRY_OPTIONAL))
        report_refusal("%s found no key at its Path in the registry", current_routine());
    if (!NT_SUCCESS(status))
        return status;
    query->key = query->top;
    object_retain(&query->top->object);
    object_retain(&query->key->object);
    return status;
}

NTSTATUS RtlQueryRegistryValues(ULONG RelativeTo, PCWSTR Path, PRTL_QUERY_REGISTRY_TABLE QueryTable,
                                PVOID Context, PVOID Environment)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct query query = {QueryTable, Context};
    NTSTATUS status = begin_query(&query, RelativeTo, Path);

    (void)Environment;
    if (!NT_SUCCESS(status))
        return status;
    for (; NT_SUCCESS(status); query.entry++) {
        if (!require_pointer(query.entry, sizeof *query.entry, "an entry of QueryTable"))
            status = STATUS_INVALID_PARAMETER;
        else if (is_last(query.entry))
            break;
        else
            status = run_entry(&query);
    }
    object_release(&query.key->object);
    object_release(&query.top->object);
    return status;
}

NTSTATUS RtlCheckRegistryKey(ULONG RelativeTo, PWSTR Path)
{
    struct registry_key *key;

    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&io_lock);
    return locate_key(RelativeTo, Path, CREATE_NO_KEY, &key);
}

NTSTATUS RtlCreateRegistryKey(ULONG RelativeTo, PWSTR Path)
{
    struct registry_key *key;

    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&io_lock);
    return locate_key(RelativeTo, Path, CREATE_LAST_KEY, &key);
}

NTSTATUS RtlWriteRegistryValue(ULONG RelativeTo, PCWSTR Path, PCWSTR ValueName, ULONG ValueType,
                               PVOID ValueData, ULONG ValueLength)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    SCOPED_TEXT name = text_from_wide(ValueName ? ValueName : u"", "ValueName");
    struct registry_key *key;

    if (ValueLength && !require_pointer(ValueData, ValueLength, "ValueData"))
        return STATUS_INVALID_PARAMETER;

    LOCKED(&io_lock);
    NTSTATUS status =
        name ? locate_key(RelativeTo, Path, CREATE_LAST_KEY, &key) : STATUS_INSUFFICIENT_RESOURCES;
    return NT_SUCCESS(status) ? value_set(key, name, ValueType, ValueData, ValueLength) : status;
}

NTSTATUS RtlDeleteRegistryValue(ULONG RelativeTo, PCWSTR Path, PCWSTR ValueName)
{
    struct registry_key *key;

    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&io_lock);
    NTSTATUS status = locate_key(RelativeTo, Path, CREATE_NO_KEY, &key);
    return NT_SUCCESS(status) ? delete_value(key, ValueName) : status;
}
