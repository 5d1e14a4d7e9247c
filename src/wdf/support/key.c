#include "wdf/support/key.h"

#include "wdf/support/string.h"

static void close_key(void *object)
{
    struct wdf_key *key = object;

    if (key->handle)
        ZwClose(key->handle);
    key->handle = NULL;
}

static const struct wdf_type key_type = {"WDFKEY", sizeof(struct wdf_key), .ends_at_passive = true,
                                         .dispose = close_key};

NTSTATUS wdf_key_create(const WDF_OBJECT_ATTRIBUTES *attributes, void *parent, WDFKEY *Key,
                        struct wdf_key **made)
{
    return WDF_RESULT(Key) ? wdf_create(&key_type, attributes, parent, made)
                           : STATUS_INVALID_PARAMETER;
}

HANDLE wdf_key_handle(WDFKEY handle)
{
    const struct wdf_key *key = wdf_require(&key_type, handle);

    if (key && !key->handle)
        report_about(RULE_WDF_HANDLE, &key->object.row, "%s got a WDFKEY that has been closed",
                     current_routine());
    return key ? key->handle : NULL;
}

static bool name_key(POBJECT_ATTRIBUTES name, WDFKEY parent, PCUNICODE_STRING KeyName)
{
    HANDLE root = parent ? wdf_key_handle(parent) : NULL;

    InitializeObjectAttributes(name, (PUNICODE_STRING)KeyName,
                               OBJ_CASE_INSENSITIVE | OBJ_KERNEL_HANDLE, root, NULL);
    return (root || !parent) && WDF_TEXT(KeyName);
}

NTSTATUS WdfRegistryOpenKey(WDFKEY ParentKey, PCUNICODE_STRING KeyName, ACCESS_MASK DesiredAccess,
                            PWDF_OBJECT_ATTRIBUTES KeyAttributes, WDFKEY *Key)
{
    WDF_PASSIVE_CALL();
    OBJECT_ATTRIBUTES name;
    struct wdf_key *key;

    if (!name_key(&name, ParentKey, KeyName))
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(wdf_key_create(KeyAttributes, NULL, Key, &key));

    AS_PARTS();
    return wdf_finish_creation(key, ZwOpenKey(&key->handle, DesiredAccess, &name), Key);
}

NTSTATUS WdfRegistryCreateKey(WDFKEY ParentKey, PCUNICODE_STRING KeyName, ACCESS_MASK DesiredAccess,
                              ULONG CreateOptions, PULONG CreateDisposition,
                              PWDF_OBJECT_ATTRIBUTES KeyAttributes, WDFKEY *Key)
{
    WDF_PASSIVE_CALL();
    OBJECT_ATTRIBUTES name;
    struct wdf_key *key;

    if (!name_key(&name, ParentKey, KeyName))
        return STATUS_INVALID_PARAMETER;
    RETURN_IF_FAILED(wdf_key_create(KeyAttributes, NULL, Key, &key));

    AS_PARTS();
    NTSTATUS status =
        ZwCreateKey(&key->handle, DesiredAccess, &name, 0, NULL, CreateOptions, CreateDisposition);
    return wdf_finish_creation(key, status, Key);
}

VOID WdfRegistryClose(WDFKEY Key)
{
    WDF_CALL(PASSIVE_LEVEL);
    if (wdf_key_handle(Key))
        WdfObjectDelete(Key);
}

NTSTATUS WdfRegistryRemoveKey(WDFKEY Key)
{
    WDF_PASSIVE_CALL();
    HANDLE handle = wdf_key_handle(Key);

    RETURN_IF_FAILED(handle ? ZwDeleteKey(handle) : STATUS_INVALID_PARAMETER);
    WdfObjectDelete(Key);
    return STATUS_SUCCESS;
}

HANDLE WdfRegistryWdmGetHandle(WDFKEY Key)
{
    WDF_CALL(PASSIVE_LEVEL);
    return wdf_key_handle(Key);
}
