/* Opening, changing and deleting keys through handles. */
#include "io/driver.h"
#include "io/registry/registry.h"
#include "io/text.h"
#include "verify/fault.h"

NTSTATUS key_give_handle(struct registry_key *key, ACCESS_MASK access, PHANDLE handle)
{
    *handle = key ? handle_open(&key->object, access) : NULL;
    return *handle ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}

/* Without `disposition`, it only opens. */
static NTSTATUS open_key(PHANDLE KeyHandle, ACCESS_MASK access,
                         const OBJECT_ATTRIBUTES *ObjectAttributes, PULONG disposition)
{
    struct registry_key *from = NULL;
    struct registry_key *key;

    if (!REQUIRE_POINTER(KeyHandle) || !REQUIRE_POINTER(ObjectAttributes))
        return STATUS_INVALID_PARAMETER;
    *KeyHandle = NULL;

    SCOPED_TEXT path = text_from_optional(ObjectAttributes->ObjectName);
    if (!path || fault_injected())
        return STATUS_INSUFFICIENT_RESOURCES;

    LOCKED(&io_lock);
    NTSTATUS status = ObjectAttributes->RootDirectory
                          ? key_of_handle(ObjectAttributes->RootDirectory, &from)
                          : STATUS_SUCCESS;
    if (NT_SUCCESS(status))
        status = key_open(from, path, CREATE_NO_KEY, &key);
    if (status == STATUS_OBJECT_NAME_NOT_FOUND && disposition) {
        *disposition = REG_CREATED_NEW_KEY;
        status = key_open(from, path, CREATE_LAST_KEY, &key);
    }
    if (status == STATUS_OBJECT_NAME_NOT_FOUND)
        report_refusal("%s found no key %s in the registry", current_routine(), path);
    return NT_SUCCESS(status) ? key_give_handle(key, access, KeyHandle) : status;
}

NTSTATUS ZwOpenKey(PHANDLE KeyHandle, ACCESS_MASK DesiredAccess,
                   POBJECT_ATTRIBUTES ObjectAttributes)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return open_key(KeyHandle, DesiredAccess, ObjectAttributes, NULL);
}

NTSTATUS ZwCreateKey(PHANDLE KeyHandle, ACCESS_MASK DesiredAccess,
                     POBJECT_ATTRIBUTES ObjectAttributes, ULONG TitleIndex, PUNICODE_STRING Class,
                     ULONG CreateOptions, PULONG Disposition)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    ULONG disposition = REG_OPENED_EXISTING_KEY;
    NTSTATUS status = open_key(KeyHandle, DesiredAccess, ObjectAttributes, &disposition);

    (void)TitleIndex;
    (void)Class;
    (void)CreateOptions; /* every key is volatile */
    if (NT_SUCCESS(status) && Disposition && REQUIRE_POINTER(Disposition))
        *Disposition = disposition;
    return status;
}

NTSTATUS IoOpenDriverRegistryKey(PDRIVER_OBJECT DriverObject, DRIVER_REGKEY_TYPE RegKeyType,
                                 ACCESS_MASK DesiredAccess, ULONG Flags, PHANDLE DriverRegKey)
{
    static const char *const subkeys[] = {"Parameters", "State", "SharedState"};

    KERNEL_CALL(PASSIVE_LEVEL);
    const struct io_driver *driver = driver_require(DriverObject);
    if (!driver || !REQUIRE_POINTER(DriverRegKey) ||
        (unsigned)RegKeyType >= RTL_NUMBER_OF(subkeys) || Flags)
        return STATUS_INVALID_PARAMETER;

    LOCKED(&io_lock);
    return key_give_handle(fault_injected() ? NULL
                                            : key_of_service(driver->service, subkeys[RegKeyType]),
                           DesiredAccess, DriverRegKey);
}

NTSTATUS ZwDeleteKey(HANDLE KeyHandle)
{
    struct registry_key *key;

    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&io_lock);
    NTSTATUS status = key_of_handle(KeyHandle, &key);
    return NT_SUCCESS(status) ? key_delete(key) : status;
}

NTSTATUS ZwFlushKey(HANDLE KeyHandle)
{
    struct registry_key *key;

    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&io_lock);
    return key_of_handle(KeyHandle, &key);
}

NTSTATUS ZwSetValueKey(HANDLE KeyHandle, PUNICODE_STRING ValueName, ULONG TitleIndex, ULONG Type,
                       PVOID Data, ULONG DataSize)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    SCOPED_TEXT name = text_from_optional(ValueName);
    struct registry_key *key;

    (void)TitleIndex;
    if (DataSize && !require_pointer(Data, DataSize, "Data"))
        return STATUS_INVALID_PARAMETER;

    LOCKED(&io_lock);
    NTSTATUS status = name ? key_of_handle(KeyHandle, &key) : STATUS_INSUFFICIENT_RESOURCES;
    return NT_SUCCESS(status) ? value_set(key, name, Type, Data, DataSize) : status;
}

NTSTATUS ZwDeleteValueKey(HANDLE KeyHandle, PUNICODE_STRING ValueName)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    SCOPED_TEXT name = text_from_unicode(ValueName);
    struct registry_key *key;

    LOCKED(&io_lock);
    NTSTATUS status = name ? key_of_handle(KeyHandle, &key) : STATUS_INSUFFICIENT_RESOURCES;
    return NT_SUCCESS(status) ? value_delete(key, name) : status;
}
