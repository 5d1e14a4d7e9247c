/* An adapter's keywords: the values of its device's driver key, or of its driver's Parameters. */
#include <ctype.h>
#include <stdlib.h>
#include <utlist.h>

#include "io/driver.h"
#include "io/registry/registry.h"
#include "io/text.h"
#include "mm/pool.h"
#include "ndis/adapter.h"
#include "ndis/header.h"
#include "verify/fault.h"

/* A subkey's, or something that was read. Either ends when the handle above it is closed. */
struct dependant {
    struct ledger_row *row;
    struct dependant *next;
};

struct configuration {
    struct ledger_row row;
    struct registry_key *key; /* with a reference */
    struct configuration *parent;
    struct dependant *dependants;
};

static void forget_dependants(struct ledger_row *row)
{
    struct configuration *configuration = (struct configuration *)row;

    for (struct dependant *dependant; (dependant = configuration->dependants); free(dependant))
        configuration->dependants = dependant->next;
    object_release(&configuration->key->object);
}

static const struct ledger_kind configuration_kind = {
    .name = "configuration handle",
    .release = "NdisCloseConfiguration",
    .opened = "opened",
    .closed = "closed",
    .discard = forget_dependants,
};
static const struct ledger_kind value_kind = {
    .name = "configuration value",
    .opened = "read",
    .closed = "closed",
    .is_memory = true,
    .discard = pool_discard,
};

static bool add_dependant(struct configuration *configuration, struct ledger_row *row)
{
    struct dependant *dependant = malloc(sizeof *dependant);

    if (dependant) {
        dependant->row = row;
        LL_PREPEND(configuration->dependants, dependant);
    }
    return dependant;
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the keys do */
static void close_configuration(struct configuration *configuration)
{
    struct dependant *dependant;

    LL_FOREACH(configuration->dependants, dependant)
    {
        if (!dependant->row)
            continue;
        if (dependant->row->key.kind == &value_kind)
            pool_free((struct pool_block *)dependant->row);
        else
            close_configuration((struct configuration *)dependant->row);
    }
    LL_FOREACH(configuration->parent ? configuration->parent->dependants : NULL, dependant)
    {
        if (dependant->row == &configuration->row)
            dependant->row = NULL;
    }
    forget_dependants(&configuration->row);
    ledger_close(&configuration->row);
}

static NDIS_STATUS open_configuration(struct registry_key *key, struct configuration *parent,
                                      PNDIS_HANDLE handle)
{
    struct configuration *configuration =
        key && !fault_injected() ? ledger_create(&configuration_kind, sizeof *configuration) : NULL;

    if (!configuration)
        return NDIS_STATUS_RESOURCES;
    object_retain(&key->object);
    configuration->key = key;
    configuration->parent = parent;
    configuration->row.leak_reported = parent;
    if (parent && !add_dependant(parent, &configuration->row)) {
        close_configuration(configuration);
        return NDIS_STATUS_RESOURCES;
    }
    *handle = configuration;
    return NDIS_STATUS_SUCCESS;
}

NDIS_STATUS NdisOpenConfigurationEx(PNDIS_CONFIGURATION_OBJECT ConfigObject,
                                    PNDIS_HANDLE ConfigurationHandle)
{
    static const struct ndis_versioned_type type = {
        "NDIS_CONFIGURATION_OBJECT",
        NDIS_OBJECT_TYPE_CONFIGURATION_OBJECT,
        {0, NDIS_SIZEOF_CONFIGURATION_OBJECT_REVISION_1},
    };

    KERNEL_CALL(PASSIVE_LEVEL);
    if (!header_require(ConfigObject, &type) || !REQUIRE_POINTER(ConfigurationHandle))
        return NDIS_STATUS_FAILURE;
    *ConfigurationHandle = NULL;

    struct ndis_client *client = client_require(ConfigObject->NdisHandle);
    const struct miniport_driver *driver =
        client ? ledger_find(&miniport_driver_kind, client) : NULL;
    const struct ndis_adapter *adapter = client && !driver ? client_require_adapter(client) : NULL;
    if (!driver && !adapter)
        return NDIS_STATUS_FAILURE;

    LOCKED(&io_lock);
    return open_configuration(
        driver ? key_of_service(driver_from(driver->object)->service, "Parameters")
               : key_of_device(adapter->device->index, PLUGPLAY_REGKEY_DRIVER),
        NULL, ConfigurationHandle);
}

/* Fails `Status` until the caller knows better. */
static struct configuration *begin(PNDIS_STATUS Status, NDIS_HANDLE handle)
{
    if (!REQUIRE_POINTER(Status))
        return NULL;
    *Status = NDIS_STATUS_FAILURE;
    return ledger_require(&configuration_kind, handle);
}

VOID NdisOpenConfigurationKeyByName(PNDIS_STATUS Status, NDIS_HANDLE ConfigurationHandle,
                                    PNDIS_STRING SubKeyName, PNDIS_HANDLE SubKeyHandle)
{
    KERNEL_CALL(APC_LEVEL);
    LOCKED(&io_lock);
    struct configuration *parent = begin(Status, ConfigurationHandle);
    struct registry_key *key;

    if (!parent || !REQUIRE_POINTER(SubKeyHandle))
        return;
    *SubKeyHandle = NULL;

    SCOPED_TEXT name = text_from_unicode(SubKeyName);
    if (name && NT_SUCCESS(key_open(parent->key, name, CREATE_NO_KEY, &key)))
        *Status = open_configuration(key, parent, SubKeyHandle);
}

VOID NdisCloseConfiguration(NDIS_HANDLE ConfigurationHandle)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&io_lock);
    struct configuration *configuration = ledger_require(&configuration_kind, ConfigurationHandle);

    if (configuration)
        close_configuration(configuration);
}

/* Zeroed memory that lasts as long as the handle, or NULL. */
static void *keep(struct configuration *configuration, size_t size)
{
    struct pool_block *block = pool_allocate_nonpaged(&value_kind, size);

    if (block && add_dependant(configuration, &block->row))
        return memset(block->block.address, 0, size);
    if (block)
        pool_free(block);
    return NULL;
}

static bool is_text(const struct registry_value *value)
{
    return value->type == REG_SZ || value->type == REG_EXPAND_SZ || value->type == REG_MULTI_SZ;
}

/* The value's text, with each character outside ASCII as '?', cut to fit. */
static void read_ascii(const struct registry_value *value, char *text, size_t size)
{
    size_t count = min(value->size / sizeof(WCHAR), size - 1);

    for (size_t i = 0; i < count; i++) {
        unsigned letter = value->data[2 * i] | value->data[2 * i + 1] << 8;

        text[i] = (char)(letter < 0x80 ? letter : '?');
    }
    text[count] = '\0';
}

static bool read_number(const struct registry_value *value, int base, ULONG *number)
{
    char text[32];

    if (value->type == REG_DWORD && value->size == sizeof *number)
        return memcpy(number, value->data, sizeof *number);
    if (!is_text(value))
        return false;
    read_ascii(value, text, sizeof text);
    *number = (ULONG)strtoul(text, NULL, base);
    return true;
}

static PNDIS_CONFIGURATION_PARAMETER keep_number(struct configuration *configuration, ULONG number)
{
    PNDIS_CONFIGURATION_PARAMETER parameter = keep(configuration, sizeof *parameter);

    if (parameter)
        *parameter = (NDIS_CONFIGURATION_PARAMETER){NdisParameterInteger, {.IntegerData = number}};
    return parameter;
}

/* Text gets a terminator, which its Length leaves out. */
static PNDIS_CONFIGURATION_PARAMETER keep_bytes(struct configuration *configuration,
                                                const struct registry_value *value)
{
    PNDIS_CONFIGURATION_PARAMETER parameter =
        value->size <= MAXUSHORT - sizeof(WCHAR)
            ? keep(configuration, sizeof *parameter + value->size + sizeof(WCHAR))
            : NULL;
    USHORT size = (USHORT)value->size;

    if (!parameter)
        return NULL;

    PWCH bytes = memcpy(parameter + 1, value->data, size);
    if (!is_text(value)) {
        *parameter =
            (NDIS_CONFIGURATION_PARAMETER){NdisParameterBinary, {.BinaryData = {size, bytes}}};
        return parameter;
    }

    size_t count = size / sizeof(WCHAR);
    USHORT length = (USHORT)((count && !bytes[count - 1] ? count - 1 : count) * sizeof(WCHAR));
    parameter->ParameterType =
        value->type == REG_MULTI_SZ ? NdisParameterMultiString : NdisParameterString;
    parameter->ParameterData.StringData = (NDIS_STRING){length, length + sizeof(WCHAR), bytes};
    return parameter;
}

/* A value that cannot be what is asked for comes as what it is, which ParameterType says. */
static PNDIS_CONFIGURATION_PARAMETER keep_value(struct configuration *configuration,
                                                const struct registry_value *value,
                                                NDIS_PARAMETER_TYPE type)
{
    bool wants_number = type == NdisParameterInteger || type == NdisParameterHexInteger;
    ULONG number;

    if ((wants_number || value->type == REG_DWORD) &&
        read_number(value, type == NdisParameterHexInteger ? 16 : 10, &number))
        return keep_number(configuration, number);
    return keep_bytes(configuration, value);
}

VOID NdisReadConfiguration(PNDIS_STATUS Status, PNDIS_CONFIGURATION_PARAMETER *ParameterValue,
                           NDIS_HANDLE ConfigurationHandle, PNDIS_STRING Keyword,
                           NDIS_PARAMETER_TYPE ParameterType)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&io_lock);
    struct configuration *configuration = begin(Status, ConfigurationHandle);

    if (!configuration || !REQUIRE_POINTER(ParameterValue))
        return;
    *ParameterValue = NULL;

    SCOPED_TEXT name = text_from_unicode(Keyword);
    const struct registry_value *value = name ? value_find(configuration->key, name) : NULL;
    if (!value)
        return;
    *ParameterValue = keep_value(configuration, value, ParameterType);
    *Status = *ParameterValue ? NDIS_STATUS_SUCCESS : NDIS_STATUS_RESOURCES;
}

static NTSTATUS write_value(struct registry_key *key, const char *name,
                            const NDIS_CONFIGURATION_PARAMETER *parameter)
{
    const NDIS_STRING *text = &parameter->ParameterData.StringData;
    const BINARY_DATA *binary = &parameter->ParameterData.BinaryData;

    switch (parameter->ParameterType) {
    case NdisParameterInteger:
    case NdisParameterHexInteger:
        return value_set(key, name, REG_DWORD, &parameter->ParameterData.IntegerData,
                         sizeof(ULONG));
    case NdisParameterString:
    case NdisParameterMultiString:
        return require_pointer(text->Buffer, text->Length, "StringData")
                   ? value_set(key, name,
                               parameter->ParameterType == NdisParameterString ? REG_SZ
                                                                               : REG_MULTI_SZ,
                               text->Buffer, text->Length)
                   : NDIS_STATUS_FAILURE;
    case NdisParameterBinary:
        return require_pointer(binary->Buffer, binary->Length, "BinaryData")
                   ? value_set(key, name, REG_BINARY, binary->Buffer, binary->Length)
                   : NDIS_STATUS_FAILURE;
    default:
        return NDIS_STATUS_NOT_SUPPORTED;
    }
}

VOID NdisWriteConfiguration(PNDIS_STATUS Status, NDIS_HANDLE ConfigurationHandle,
                            PNDIS_STRING Keyword, PNDIS_CONFIGURATION_PARAMETER ParameterValue)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&io_lock);
    const struct configuration *configuration = begin(Status, ConfigurationHandle);

    if (!configuration || !REQUIRE_POINTER(ParameterValue))
        return;

    SCOPED_TEXT name = text_from_unicode(Keyword);
    *Status = name ? write_value(configuration->key, name, ParameterValue) : NDIS_STATUS_RESOURCES;
}

/* Pairs of hexadecimal digits, with or without hyphens between. 0 for anything else. */
static UINT parse_address(const char *text, UCHAR *address)
{
    UINT length = 0;

    for (; *text; text += text[2] == '-' ? 3 : 2) {
        if (!isxdigit((UCHAR)text[0]) || !isxdigit((UCHAR)text[1]))
            return 0;
        address[length++] = (UCHAR)strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
    }
    return length;
}

VOID NdisReadNetworkAddress(PNDIS_STATUS Status, PVOID *NetworkAddress, PUINT NetworkAddressLength,
                            NDIS_HANDLE ConfigurationHandle)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&io_lock);
    struct configuration *configuration = begin(Status, ConfigurationHandle);
    char text[3 * IF_MAX_PHYS_ADDRESS_LENGTH] = "";
    UCHAR address[sizeof text / 2];

    if (!configuration || !REQUIRE_POINTER(NetworkAddress) ||
        !REQUIRE_POINTER(NetworkAddressLength))
        return;
    *NetworkAddress = NULL;
    *NetworkAddressLength = 0;

    const struct registry_value *value = value_find(configuration->key, "NetworkAddress");
    if (!value || !is_text(value))
        return;
    read_ascii(value, text, sizeof text);

    UINT length = parse_address(text, address);
    void *kept = length ? keep(configuration, length) : NULL;
    if (!kept)
        return;
    *NetworkAddress = memcpy(kept, address, length);
    *NetworkAddressLength = length;
    *Status = NDIS_STATUS_SUCCESS;
}
