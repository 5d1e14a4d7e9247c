/* The registry: what layers put there, and each way for a driver to read and change it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/test.h"

#define NAME(text) (&(UNICODE_STRING)RTL_CONSTANT_STRING(text))
#define SERVICES   u"\\Registry\\Machine\\System\\CurrentControlSet\\Services"
#define DIRECT     RTL_QUERY_REGISTRY_DIRECT
#define VALUES                                                                                     \
    "registry.services\\s\\Depth=8,registry.services\\s\\Name=ring,registry.services\\s\\List="    \
    "multi:a|bc,"                                                                                  \
    "registry.services\\s\\Wide=qword:100000002,registry.services\\s\\Sub\\Inner=3"

static union {
    KEY_VALUE_PARTIAL_INFORMATION partial;
    KEY_VALUE_FULL_INFORMATION full;
    KEY_VALUE_BASIC_INFORMATION basic;
    KEY_BASIC_INFORMATION key;
    KEY_NODE_INFORMATION node;
    KEY_FULL_INFORMATION totals;
    UCHAR bytes[256];
} got;
static ULONG length;

static NTSTATUS try_open(HANDLE from, PUNICODE_STRING path, HANDLE *key)
{
    return ZwOpenKey(key, KEY_READ, &(OBJECT_ATTRIBUTES){sizeof(OBJECT_ATTRIBUTES), from, path});
}

static HANDLE open_key(HANDLE from, PUNICODE_STRING path)
{
    HANDLE key;

    assert_success(try_open(from, path, &key));
    return key;
}

static NTSTATUS read_value(HANDLE key, PUNICODE_STRING name, ULONG room)
{
    memset(&got, 0xEE, sizeof got);
    return ZwQueryValueKey(key, name, KeyValuePartialInformation, &got, room, &length);
}

static void expect(HANDLE key, PUNICODE_STRING name, ULONG type, const void *data, size_t size)
{
    assert_success(read_value(key, name, sizeof got));
    assert_int_equal(got.partial.Type, type);
    assert_int_equal(got.partial.DataLength, size);
    assert_memory_equal(got.partial.Data, data, size);
}

#define EXPECT_TEXT(key, name, type, text) expect(key, NAME(name), type, text, sizeof(text))
#define EXPECT_DWORD(key, name, number)    expect(key, NAME(name), REG_DWORD, &(ULONG){number}, 4)

static void boot_with_file(const char *text)
{
    char path[] = "/tmp/pinion-registry-XXXXXX";
    int file = mkstemp(path);

    assert_true(dprintf(file, "%s", text) > 0);
    close(file);
    boot(path);
    unlink(path);
}

TEST(a_file_gives_each_type_of_value)
{
    boot_with_file(
        "[registry HKLM\\System\\CurrentControlSet\\Services\\a long name\\Parameters] ; c\r\n"
        "Ten = 9\r\nten = 10\r\nHex = 0xFFFFFFFF\r\n\"Reg\"=dword:00000010\r\nWide = "
        "qword:100000000\r\n"
        "Bytes = hex:01,ff 7e\r\nQuoted = \"12\"\r\nMac = 001122334455\r\nPath = C:\\d\xC3\xA9\r\n"
        "List = multi:a|bc\r\nLater = expand:%x%\r\nEmpty =\r\n@ = unnamed\r\n"
        "[registry HKLM\\Software\\Bare]\r\n");
    HANDLE key = open_key(NULL, NAME(SERVICES u"\\A LONG NAME\\parameters"));

    EXPECT_DWORD(key, u"TEN", 10);
    EXPECT_DWORD(key, u"Hex", MAXULONG);
    EXPECT_DWORD(key, u"Reg", 16);
    expect(key, NAME(u"Wide"), REG_QWORD, &(ULONG64){1ULL << 32}, 8);
    expect(key, NAME(u"Bytes"), REG_BINARY, "\x01\xFF\x7E", 3);
    EXPECT_TEXT(key, u"Quoted", REG_SZ, u"12");
    EXPECT_TEXT(key, u"Mac", REG_SZ, u"001122334455");
    EXPECT_TEXT(key, u"Path", REG_SZ, u"C:\\d\xE9");
    EXPECT_TEXT(key, u"List", REG_MULTI_SZ, u"a\0bc\0");
    EXPECT_TEXT(key, u"Later", REG_EXPAND_SZ, u"%x%");
    EXPECT_TEXT(key, u"Empty", REG_SZ, u"");
    EXPECT_TEXT(key, u"", REG_SZ, u"unnamed");
    ZwClose(key);
    assert_success(
        RtlCheckRegistryKey(RTL_REGISTRY_ABSOLUTE, u"\\Registry\\Machine\\Software\\Bare"));
}

TEST(a_mistake_in_a_layer_is_named)
{
    static const char *const cases[][2] = {
        {"registry.nic9\\A=1", "a declared DEVICE"},
        {"registry.nic0=1", "registry.KEY\\NAME=VALUE"},
        {"registry.nic0\\A=4294967296", "A takes a 32-bit number"},
        {"registry.nic0\\A=0xG", "not '0xG'"},
        {"registry.nic0\\A=hex:123", "not 'hex:123'"},
        {"registry.nic0\\A=qword:", "not 'qword:'"}};

    for (size_t i = 0; i < RTL_NUMBER_OF(cases); i++) {
        capture_begin();
        NTSTATUS status = pinion_boot(cases[i][0]);
        assert_contains(capture_end(), cases[i][1]);
        assert_status(status, STATUS_INVALID_PARAMETER);
    }
}

TEST(each_device_has_two_keys)
{
    HANDLE key;

    boot("device=b,registry.b\\*VMQ=1,registry.hardware\\b\\*VMQ=2");
    for (ULONG which = PLUGPLAY_REGKEY_DEVICE; which <= PLUGPLAY_REGKEY_DRIVER; which++) {
        assert_success(IoOpenDeviceRegistryKey(pinion_device("b"), which, KEY_READ, &key));
        EXPECT_DWORD(key, u"*VMQ", which == PLUGPLAY_REGKEY_DRIVER ? 1 : 2);
        ZwClose(key);
        assert_success(IoOpenDeviceRegistryKey(pinion_device("nic0"), which, KEY_READ, &key));
        assert_status(read_value(key, NAME(u"*VMQ"), sizeof got), STATUS_OBJECT_NAME_NOT_FOUND);
        ZwClose(key);
    }
    assert_status(IoOpenDeviceRegistryKey(pinion_device("b"), 3, KEY_READ, &key),
                  STATUS_INVALID_PARAMETER);
}

static NTSTATUS read_own_parameters(PDRIVER_OBJECT driver, PUNICODE_STRING path)
{
    HANDLE service = open_key(NULL, path);
    HANDLE key = open_key(service, NAME(u"Parameters"));

    ZwClose(key);
    assert_success(IoOpenDriverRegistryKey(driver, DriverRegKeyParameters, KEY_READ, 0, &key));
    EXPECT_DWORD(key, u"Depth", 4);
    ZwClose(key);
    return STATUS_UNSUCCESSFUL;
}

TEST(a_driver_finds_its_service_and_must_close_it)
{
    boot("registry.services\\mine\\Parameters\\Depth=4");
    assert_status(pinion_load_driver("mine", read_own_parameters, NULL), STATUS_UNSUCCESSFUL);
    assert_finding("leak");
}

TEST(a_short_buffer_learns_the_size)
{
    boot(VALUES);
    HANDLE key = open_key(NULL, NAME(SERVICES u"\\s"));

    assert_status(ZwQueryValueKey(key, NAME(u"Name"), KeyValuePartialInformation, NULL, 0, &length),
                  STATUS_BUFFER_TOO_SMALL);
    assert_int_equal(length, 12 + sizeof u"ring");
    assert_status(read_value(key, NAME(u"Name"), 11), STATUS_BUFFER_TOO_SMALL);
    assert_true(is_filled_with(&got, sizeof got, 0xEE));
    assert_status(read_value(key, NAME(u"Name"), 14), STATUS_BUFFER_OVERFLOW);
    assert_int_equal(got.partial.DataLength, sizeof u"ring");
    assert_memory_equal(got.partial.Data, "r\0\xEE", 3);
    assert_status(
        ZwQueryValueKey(key, NAME(u"Name"), KeyValuePartialInformation, NULL, 64, &length),
        STATUS_INVALID_PARAMETER);
    assert_finding("bad-pointer");
    ZwClose(key);
    assert_status(read_value(key, NAME(u"Name"), 64), STATUS_INVALID_HANDLE);
    assert_finding("invalid-handle");
}

TEST(keys_and_values_are_enumerated)
{
    boot(VALUES ",registry.services\\s\\Earlier\\A=1");
    HANDLE key = open_key(NULL, NAME(SERVICES u"\\s"));

    assert_success(ZwQueryKey(key, KeyFullInformation, &got, sizeof got, &length));
    assert_memory_equal(&got.totals.SubKeys, ((ULONG[]){2, 14, 0, 4, 10, 12}), 24);
    assert_success(ZwEnumerateKey(key, 0, KeyBasicInformation, &got, sizeof got, &length));
    assert_int_equal(length, 16 + 14);
    assert_memory_equal(got.key.Name, u"Earlier", 14);
    assert_success(ZwEnumerateKey(key, 1, KeyNodeInformation, &got, sizeof got, &length));
    assert_memory_equal(got.node.Name, u"Sub", got.node.NameLength);
    assert_status(ZwEnumerateKey(key, 2, KeyBasicInformation, &got, sizeof got, &length),
                  STATUS_NO_MORE_ENTRIES);

    assert_success(ZwEnumerateValueKey(key, 0, KeyValueFullInformation, &got, sizeof got, &length));
    assert_memory_equal(got.full.Name, u"Depth", 10);
    assert_int_equal(*(PULONG)(got.bytes + got.full.DataOffset), 8);
    assert_int_equal(length, got.full.DataOffset + 4);
    assert_success(
        ZwEnumerateValueKey(key, 3, KeyValueBasicInformation, &got, sizeof got, &length));
    assert_memory_equal(got.basic.Name, u"Wide", 8);
    assert_status(ZwEnumerateValueKey(key, 4, KeyValueBasicInformation, &got, sizeof got, &length),
                  STATUS_NO_MORE_ENTRIES);
    ZwClose(key);
}

static NTSTATUS create_key(HANDLE from, PUNICODE_STRING path, HANDLE *key)
{
    return ZwCreateKey(key, KEY_ALL_ACCESS,
                       &(OBJECT_ATTRIBUTES){sizeof(OBJECT_ATTRIBUTES), from, path}, 0, NULL, 0,
                       &length);
}

TEST(keys_are_created_changed_and_deleted)
{
    HANDLE key, again, child;

    boot("default");
    assert_status(create_key(NULL, NAME(SERVICES u"\\new\\child"), &key),
                  STATUS_OBJECT_NAME_NOT_FOUND);
    assert_status(create_key(NULL, NAME(u"new"), &key), STATUS_OBJECT_PATH_SYNTAX_BAD);
    assert_success(create_key(NULL, NAME(SERVICES u"\\new"), &key));
    assert_int_equal(length, REG_CREATED_NEW_KEY);
    assert_success(create_key(NULL, NAME(SERVICES u"\\NEW"), &again));
    assert_int_equal(length, REG_OPENED_EXISTING_KEY);

    assert_success(ZwSetValueKey(key, NAME(u"A"), 0, REG_SZ, u"x", 4));
    assert_success(ZwSetValueKey(key, NAME(u"a"), 0, REG_DWORD, &(ULONG){7}, 4));
    assert_success(ZwFlushKey(key));
    EXPECT_DWORD(again, u"A", 7);
    assert_success(ZwDeleteValueKey(key, NAME(u"A")));
    assert_status(ZwDeleteValueKey(key, NAME(u"A")), STATUS_OBJECT_NAME_NOT_FOUND);

    assert_success(create_key(key, NAME(u"child"), &child));
    assert_status(ZwDeleteKey(key), STATUS_CANNOT_DELETE);
    assert_success(ZwDeleteKey(child));
    assert_success(ZwDeleteKey(key));
    assert_status(read_value(again, NAME(u"A"), 64), STATUS_KEY_DELETED);
    ZwClose(key);
    ZwClose(again);
    ZwClose(child);
    assert_status(try_open(NULL, NAME(SERVICES u"\\new"), &key), STATUS_OBJECT_NAME_NOT_FOUND);
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(try_open(NULL, NAME(SERVICES), &key), STATUS_INSUFFICIENT_RESOURCES);
}

#define QUERY(...)                                                                                 \
    RtlQueryRegistryValues(RTL_REGISTRY_SERVICES, u"s",                                            \
                           (RTL_QUERY_REGISTRY_TABLE[]){__VA_ARGS__, {0}}, calls, NULL)

static char calls[256];

static NTSTATUS note_call(PWSTR name, ULONG type, PVOID data, ULONG size, PVOID context,
                          PVOID status)
{
    sprintf((char *)context + strlen(context), "%c%u:%u:%d ", name ? name[0] : '-', type, size,
            data ? *(PUCHAR)data : 0);
    return (NTSTATUS)(LONG_PTR)status;
}

#define assert_calls(expected) (assert_string_equal(calls, expected), calls[0] = 0)

TEST(a_table_stores_values_and_defaults)
{
    ULONG depth = 0, inner = 0, absent = 0, untouched = 5;
    LONG64 wide = -8;
    LONG with_header[4] = {sizeof with_header};
    UNICODE_STRING name = {0};
    WCHAR room[4];
    UNICODE_STRING fallback = {0, sizeof room, room};

    boot(VALUES);
    assert_success(QUERY({NULL, RTL_QUERY_REGISTRY_SUBKEY, u"Sub"},
                         {NULL, DIRECT, u"Inner", &inner},
                         {NULL, DIRECT | RTL_QUERY_REGISTRY_TOPKEY | RTL_QUERY_REGISTRY_TYPECHECK,
                          u"Depth", &depth, REG_DWORD << 24},
                         {NULL, DIRECT, u"Absent", &absent, REG_DWORD, &(ULONG){6}, 4},
                         {NULL, DIRECT, u"Absent", &untouched}, {NULL, DIRECT, u"Wide", &wide},
                         {NULL, DIRECT, u"Wide", with_header}, {NULL, DIRECT, u"Name", &name},
                         {NULL, DIRECT, u"Absent", &fallback, REG_SZ, u"abc"}));
    assert_memory_equal(((ULONG[]){depth, inner, absent, untouched}), ((ULONG[]){8, 3, 6, 5}), 16);
    assert_int_equal(wide, 0x100000002);
    assert_memory_equal(with_header, ((LONG[]){8, REG_QWORD, 2, 1}), 16);
    assert_int_equal(name.Length, 8);
    assert_memory_equal(name.Buffer, u"ring", 10);
    ExFreePool(name.Buffer);
    assert_memory_equal(room, u"abc", 8);

    assert_status(QUERY({NULL, DIRECT, u"Name", &fallback}), STATUS_BUFFER_TOO_SMALL);
    assert_status(QUERY({NULL, DIRECT, u"Wide", &(LONG64){-7}}), STATUS_BUFFER_TOO_SMALL);
    assert_status(
        QUERY({NULL, DIRECT | RTL_QUERY_REGISTRY_TYPECHECK, u"Name", &depth, REG_DWORD << 24}),
        STATUS_OBJECT_TYPE_MISMATCH);
    assert_status(QUERY({NULL, DIRECT | RTL_QUERY_REGISTRY_REQUIRED, u"Absent", &depth}),
                  STATUS_OBJECT_NAME_NOT_FOUND);
    assert_status(QUERY({NULL, DIRECT, NULL, &depth}), STATUS_INVALID_PARAMETER);
    assert_status(QUERY({NULL, 0, u"Depth", &depth}), STATUS_INVALID_PARAMETER);
}

TEST(a_table_calls_routines)
{
    boot(VALUES);
    assert_success(QUERY({note_call}));
    assert_calls("D4:4:8 N1:10:114 L1:4:97 L1:6:98 W11:8:2 ");
    assert_success(QUERY(
        {note_call, RTL_QUERY_REGISTRY_NOEXPAND, u"List", (PVOID)(LONG_PTR)STATUS_BUFFER_TOO_SMALL},
        {note_call, RTL_QUERY_REGISTRY_NOVALUE},
        {note_call, 0, u"Absent", NULL, REG_MULTI_SZ, u"x\0y\0"}));
    assert_calls("L7:12:97 -0:0:0 A1:4:120 A1:4:121 ");
    assert_status(QUERY({note_call, 0, NULL, (PVOID)(LONG_PTR)STATUS_DATA_ERROR}),
                  STATUS_DATA_ERROR);
    assert_calls("D4:4:8 ");
    assert_success(
        QUERY({note_call, RTL_QUERY_REGISTRY_SUBKEY | RTL_QUERY_REGISTRY_DELETE, u"Sub"}));
    assert_calls("I4:4:3 ");
    assert_status(
        QUERY({note_call, RTL_QUERY_REGISTRY_SUBKEY | RTL_QUERY_REGISTRY_REQUIRED, u"Sub"}),
        STATUS_OBJECT_NAME_NOT_FOUND);
}

TEST(paths_need_no_handle)
{
    boot("default");
    assert_status(RtlCheckRegistryKey(RTL_REGISTRY_DEVICEMAP, u"Mine"),
                  STATUS_OBJECT_NAME_NOT_FOUND);
    assert_success(RtlCreateRegistryKey(RTL_REGISTRY_DEVICEMAP, u"Mine"));
    assert_success(RtlWriteRegistryValue(RTL_REGISTRY_DEVICEMAP, u"Mine\\Sub", u"A", REG_DWORD,
                                         &(ULONG){9}, 4));

    HANDLE key = open_key(NULL, NAME(u"\\Registry\\Machine\\Hardware\\DeviceMap\\Mine\\Sub"));
    EXPECT_DWORD(key, u"A", 9);
    assert_success(RtlDeleteRegistryValue(RTL_REGISTRY_HANDLE, key, u"A"));
    assert_status(read_value(key, NAME(u"A"), 64), STATUS_OBJECT_NAME_NOT_FOUND);
    ZwClose(key);
}

RUN_TESTS(CASE(a_mistake_in_a_layer_is_named), CASE(a_file_gives_each_type_of_value),
          CASE(each_device_has_two_keys), CASE(a_driver_finds_its_service_and_must_close_it),
          CASE(a_short_buffer_learns_the_size), CASE(keys_and_values_are_enumerated),
          CASE(keys_are_created_changed_and_deleted), CASE(a_table_stores_values_and_defaults),
          CASE(a_table_calls_routines), CASE(paths_need_no_handle))
