#include "io/registry/registry.h"

#include <utlist.h>

#include "io/text.h"

static struct registry_key *root;

static void free_value(struct registry_key *key, struct registry_value *value)
{
    DL_DELETE(key->values, value);
    free(value->name);
    free(value);
}

static void empty_key(struct ke_object *object)
{
    struct registry_key *key = (struct registry_key *)object;

    for (struct registry_value *value; (value = key->values); free(value)) {
        key->values = value->next;
        free(value->name);
    }
    free(key->name);
}

static const struct _OBJECT_TYPE key_type = {"registry key", empty_key, empty_key};

static int compare_names(const struct registry_key *one, const struct registry_key *other)
{
    return strcasecmp(one->name, other->name);
}

static struct registry_key *key_create(struct registry_key *parent, const char *name, size_t length)
{
    struct registry_key *key = object_create(&key_type, sizeof *key);
    char *copy = strndup(name, length);

    if (!key || !copy || !object_open(&key->object, key)) {
        free(key);
        free(copy);
        return NULL;
    }
    key->name = copy;
    key->parent = parent;
    KeQuerySystemTime(&key->written);
    if (parent)
        DL_INSERT_INORDER(parent->children, key, compare_names);
    return key;
}

static struct registry_key *find_child(const struct registry_key *key, const char *name,
                                       size_t length)
{
    struct registry_key *child;

    DL_FOREACH (key->children, child) {
        if (strncasecmp(child->name, name, length) == 0 && !child->name[length])
            break;
    }
    return child;
}

NTSTATUS key_open(struct registry_key *from, const char *path, enum registry_key_creation creation,
                  struct registry_key **found)
{
    struct registry_key *key = from ? from : root;

    if ((*path == '\\') != !from)
        return STATUS_OBJECT_PATH_SYNTAX_BAD;
    for (const char *name = path + strspn(path, "\\"), *next; *name; name = next) {
        size_t length = strcspn(name, "\\");
        struct registry_key *child = find_child(key, name, length);

        next = name + length + strspn(name + length, "\\");
        if (!child && (key == root ? creation != CREATE_EVERY_KEY
                                   : creation < (*next ? CREATE_EVERY_KEY : CREATE_LAST_KEY)))
            return STATUS_OBJECT_NAME_NOT_FOUND;
        key = child ? child : key_create(key, name, length);
        if (!key)
            return STATUS_INSUFFICIENT_RESOURCES;
    }
    *found = key;
    return key == root ? STATUS_OBJECT_TYPE_MISMATCH : STATUS_SUCCESS;
}

NTSTATUS key_delete(struct registry_key *key)
{
    if (key->children)
        return STATUS_CANNOT_DELETE;
    DL_DELETE(key->parent->children, key);
    key->deleted = true;
    object_release(&key->object);
    return STATUS_SUCCESS;
}

struct registry_key *key_at(const char *path)
{
    struct registry_key *key;

    return path && NT_SUCCESS(key_open(NULL, path, CREATE_EVERY_KEY, &key)) ? key : NULL;
}

struct registry_key *key_of_device(size_t index, ULONG which)
{
    SCOPED_TEXT path = which == PLUGPLAY_REGKEY_DRIVER
                           ? text_printf(DRIVER_KEY, index)
                           : text_printf(HARDWARE_KEY, machine_settings->devices[index].name);

    return key_at(path);
}

struct registry_key *key_of_service(const char *service, const char *subkey)
{
    SCOPED_TEXT path = text_printf(SERVICES_KEY "\\%s\\%s", service, subkey);

    return key_at(path);
}

NTSTATUS key_of_handle(HANDLE handle, struct registry_key **key)
{
    struct ke_object *object;
    NTSTATUS status = handle_retain(handle, &key_type, &object, NULL);

    if (!NT_SUCCESS(status))
        return status;
    *key = (struct registry_key *)object;
    status = (*key)->deleted ? STATUS_KEY_DELETED : STATUS_SUCCESS;
    object_release(object);
    return status;
}

struct registry_value *value_find(const struct registry_key *key, const char *name)
{
    struct registry_value *value = key->values;

    while (value && strcasecmp(value->name, name) != 0)
        value = value->next;
    return value;
}

struct registry_value *value_at(const struct registry_key *key, size_t index)
{
    struct registry_value *value = key->values;

    while (value && index--)
        value = value->next;
    return value;
}

NTSTATUS value_set(struct registry_key *key, const char *name, ULONG type, const void *data,
                   size_t size)
{
    struct registry_value *old = value_find(key, name);
    struct registry_value *value = malloc(sizeof *value + size);
    char *copy = strdup(old ? old->name : name);

    if (!value || !copy) {
        free(value);
        free(copy);
        return STATUS_INSUFFICIENT_RESOURCES;
    }
    *value = (struct registry_value){.name = copy, .type = type, .size = (ULONG)size};
    if (size)
        memcpy(value->data, data, size);
    DL_PREPEND_ELEM(key->values, old, value);
    if (old)
        free_value(key, old);
    KeQuerySystemTime(&key->written);
    return STATUS_SUCCESS;
}

NTSTATUS value_delete(struct registry_key *key, const char *name)
{
    struct registry_value *value = value_find(key, name);

    if (!value)
        return STATUS_OBJECT_NAME_NOT_FOUND;
    free_value(key, value);
    KeQuerySystemTime(&key->written);
    return STATUS_SUCCESS;
}

static bool apply(const struct registry_setting *setting)
{
    static const ULONG types[] = {[VALUE_DWORD] = REG_DWORD,
                                  [VALUE_QWORD] = REG_QWORD,
                                  [VALUE_BYTES] = REG_BINARY,
                                  [VALUE_TEXT] = REG_SZ,
                                  [VALUE_EXPANDABLE_TEXT] = REG_EXPAND_SZ,
                                  [VALUE_TEXT_LIST] = REG_MULTI_SZ};
    struct registry_key *key = key_at(setting->path);
    ULONG type = types[setting->form];
    size_t size;

    if (!key || !setting->name)
        return key;
    if (setting->form < VALUE_TEXT)
        return NT_SUCCESS(value_set(key, setting->name, type, setting->data, setting->size));

    PWCH wide = wide_from_text(setting->data, setting->size, &size);
    bool is_set =
        wide && NT_SUCCESS(value_set(key, setting->name, type, wide, size + sizeof *wide));
    free(wide);
    return is_set;
}

bool registry_start(void)
{
    const struct registry_setting *setting;

    root = key_create(NULL, "", 0);
    if (!root || !key_at(SERVICES_KEY) || !key_at(CONTROL_SET_KEY "\\Control") ||
        !key_at(MACHINE_KEY "\\Hardware\\DeviceMap") ||
        !key_at(MACHINE_KEY "\\Software\\Microsoft\\Windows NT\\CurrentVersion") ||
        !key_at("\\Registry\\User\\.Default"))
        return false;
    for (size_t i = 0; i < machine_settings->device_count; i++) {
        if (!key_of_device(i, PLUGPLAY_REGKEY_DRIVER))
            return false;
    }
    DL_FOREACH (machine_settings->registry, setting) {
        if (!apply(setting))
            return false;
    }
    return true;
}
