/* The registry. It is in memory, a machine's layers fill it, and it ends with the machine. */
#pragma once

#include <wdk/object.h>

PINION_BEGIN_DECLS

#define REG_NONE                0U
#define REG_SZ                  1U
#define REG_EXPAND_SZ           2U
#define REG_BINARY              3U
#define REG_DWORD               4U
#define REG_DWORD_LITTLE_ENDIAN 4U
#define REG_DWORD_BIG_ENDIAN    5U
#define REG_MULTI_SZ            7U
#define REG_QWORD               11U

#define KEY_QUERY_VALUE        0x01U
#define KEY_SET_VALUE          0x02U
#define KEY_CREATE_SUB_KEY     0x04U
#define KEY_ENUMERATE_SUB_KEYS 0x08U
#define KEY_NOTIFY             0x10U
#define KEY_CREATE_LINK        0x20U
#define KEY_READ               0x20019U
#define KEY_EXECUTE            KEY_READ
#define KEY_WRITE              0x20006U
#define KEY_ALL_ACCESS         0xF003FU

#define REG_OPTION_NON_VOLATILE 0U
#define REG_OPTION_VOLATILE     1U
#define REG_CREATED_NEW_KEY     1U
#define REG_OPENED_EXISTING_KEY 2U

typedef enum _KEY_INFORMATION_CLASS {
    KeyBasicInformation,
    KeyNodeInformation,
    KeyFullInformation,
    KeyNameInformation
} KEY_INFORMATION_CLASS;

typedef struct _KEY_BASIC_INFORMATION {
    LARGE_INTEGER LastWriteTime;
    ULONG TitleIndex;
    ULONG NameLength;
    WCHAR Name[ANYSIZE_ARRAY];
} KEY_BASIC_INFORMATION, *PKEY_BASIC_INFORMATION;

typedef struct _KEY_NODE_INFORMATION {
    LARGE_INTEGER LastWriteTime;
    ULONG TitleIndex;
    ULONG ClassOffset;
    ULONG ClassLength;
    ULONG NameLength;
    WCHAR Name[ANYSIZE_ARRAY];
} KEY_NODE_INFORMATION, *PKEY_NODE_INFORMATION;

typedef struct _KEY_FULL_INFORMATION {
    LARGE_INTEGER LastWriteTime;
    ULONG TitleIndex;
    ULONG ClassOffset;
    ULONG ClassLength;
    ULONG SubKeys;
    ULONG MaxNameLen;
    ULONG MaxClassLen;
    ULONG Values;
    ULONG MaxValueNameLen;
    ULONG MaxValueDataLen;
    WCHAR Class[ANYSIZE_ARRAY];
} KEY_FULL_INFORMATION, *PKEY_FULL_INFORMATION;

/* The whole path, from \Registry. */
typedef struct _KEY_NAME_INFORMATION {
    ULONG NameLength;
    WCHAR Name[ANYSIZE_ARRAY];
} KEY_NAME_INFORMATION, *PKEY_NAME_INFORMATION;

typedef enum _KEY_VALUE_INFORMATION_CLASS {
    KeyValueBasicInformation,
    KeyValueFullInformation,
    KeyValuePartialInformation,
    KeyValueFullInformationAlign64
} KEY_VALUE_INFORMATION_CLASS;

typedef struct _KEY_VALUE_BASIC_INFORMATION {
    ULONG TitleIndex;
    ULONG Type;
    ULONG NameLength;
    WCHAR Name[ANYSIZE_ARRAY];
} KEY_VALUE_BASIC_INFORMATION, *PKEY_VALUE_BASIC_INFORMATION;

typedef struct _KEY_VALUE_FULL_INFORMATION {
    ULONG TitleIndex;
    ULONG Type;
    ULONG DataOffset;
    ULONG DataLength;
    ULONG NameLength;
    WCHAR Name[ANYSIZE_ARRAY];
} KEY_VALUE_FULL_INFORMATION, *PKEY_VALUE_FULL_INFORMATION;

typedef struct _KEY_VALUE_PARTIAL_INFORMATION {
    ULONG TitleIndex;
    ULONG Type;
    ULONG DataLength;
    UCHAR Data[ANYSIZE_ARRAY];
} KEY_VALUE_PARTIAL_INFORMATION, *PKEY_VALUE_PARTIAL_INFORMATION;

/* Kernel mode may do anything with a key, whatever access it asked for. Keys have no class. */
NTSTATUS ZwOpenKey(PHANDLE KeyHandle, ACCESS_MASK DesiredAccess,
                   POBJECT_ATTRIBUTES ObjectAttributes);
#define ZwOpenKeyEx(KeyHandle, DesiredAccess, ObjectAttributes, OpenOptions)                       \
    ((void)(OpenOptions), ZwOpenKey(KeyHandle, DesiredAccess, ObjectAttributes))

/* Creates only the last key of the path. */
NTSTATUS ZwCreateKey(PHANDLE KeyHandle, ACCESS_MASK DesiredAccess,
                     POBJECT_ATTRIBUTES ObjectAttributes, ULONG TitleIndex, PUNICODE_STRING Class,
                     ULONG CreateOptions, PULONG Disposition);

/* STATUS_CANNOT_DELETE if it has subkeys. Its handles then give STATUS_KEY_DELETED until closed. */
NTSTATUS ZwDeleteKey(HANDLE KeyHandle);
NTSTATUS ZwFlushKey(HANDLE KeyHandle);

/*
 * ResultLength gets the size of the whole answer. A buffer too short for the fixed members gives
 * STATUS_BUFFER_TOO_SMALL; one that is longer, but not enough, is filled and gives
 * STATUS_BUFFER_OVERFLOW. An Index past the end gives STATUS_NO_MORE_ENTRIES.
 */
NTSTATUS ZwQueryKey(HANDLE KeyHandle, KEY_INFORMATION_CLASS KeyInformationClass,
                    PVOID KeyInformation, ULONG Length, PULONG ResultLength);
NTSTATUS ZwEnumerateKey(HANDLE KeyHandle, ULONG Index, KEY_INFORMATION_CLASS KeyInformationClass,
                        PVOID KeyInformation, ULONG Length, PULONG ResultLength);
NTSTATUS ZwQueryValueKey(HANDLE KeyHandle, PUNICODE_STRING ValueName,
                         KEY_VALUE_INFORMATION_CLASS KeyValueInformationClass,
                         PVOID KeyValueInformation, ULONG Length, PULONG ResultLength);
NTSTATUS ZwEnumerateValueKey(HANDLE KeyHandle, ULONG Index,
                             KEY_VALUE_INFORMATION_CLASS KeyValueInformationClass,
                             PVOID KeyValueInformation, ULONG Length, PULONG ResultLength);

NTSTATUS ZwSetValueKey(HANDLE KeyHandle, PUNICODE_STRING ValueName, ULONG TitleIndex, ULONG Type,
                       PVOID Data, ULONG DataSize);
NTSTATUS ZwDeleteValueKey(HANDLE KeyHandle, PUNICODE_STRING ValueName);

#define PLUGPLAY_REGKEY_DEVICE 1U
#define PLUGPLAY_REGKEY_DRIVER 2U

/* A device's hardware key or its driver key. DeviceObject is the physical one. */
NTSTATUS IoOpenDeviceRegistryKey(PDEVICE_OBJECT DeviceObject, ULONG DevInstKeyType,
                                 ACCESS_MASK DesiredAccess, PHANDLE DeviceRegKey);

typedef enum _DRIVER_REGKEY_TYPE {
    DriverRegKeyParameters,
    DriverRegKeyPersistentState,
    DriverRegKeySharedPersistentState
} DRIVER_REGKEY_TYPE, *PDRIVER_REGKEY_TYPE;

/* The subkey Parameters, State or SharedState of the driver's service. */
NTSTATUS IoOpenDriverRegistryKey(PDRIVER_OBJECT DriverObject, DRIVER_REGKEY_TYPE RegKeyType,
                                 ACCESS_MASK DesiredAccess, ULONG Flags, PHANDLE DriverRegKey);

#define RTL_REGISTRY_ABSOLUTE   0U
#define RTL_REGISTRY_SERVICES   1U
#define RTL_REGISTRY_CONTROL    2U
#define RTL_REGISTRY_WINDOWS_NT 3U
#define RTL_REGISTRY_DEVICEMAP  4U
#define RTL_REGISTRY_USER       5U
#define RTL_REGISTRY_HANDLE     0x40000000U
#define RTL_REGISTRY_OPTIONAL   0x80000000U

#define RTL_QUERY_REGISTRY_SUBKEY          0x001U
#define RTL_QUERY_REGISTRY_TOPKEY          0x002U
#define RTL_QUERY_REGISTRY_REQUIRED        0x004U
#define RTL_QUERY_REGISTRY_NOVALUE         0x008U
#define RTL_QUERY_REGISTRY_NOEXPAND        0x010U
#define RTL_QUERY_REGISTRY_DIRECT          0x020U
#define RTL_QUERY_REGISTRY_DELETE          0x040U
#define RTL_QUERY_REGISTRY_TYPECHECK       0x100U
#define RTL_QUERY_REGISTRY_TYPECHECK_SHIFT 24
#define RTL_QUERY_REGISTRY_TYPECHECK_MASK  0xFF000000U

typedef NTSTATUS RTL_QUERY_REGISTRY_ROUTINE(PWSTR ValueName, ULONG ValueType, PVOID ValueData,
                                            ULONG ValueLength, PVOID Context, PVOID EntryContext);
typedef RTL_QUERY_REGISTRY_ROUTINE *PRTL_QUERY_REGISTRY_ROUTINE;

typedef struct _RTL_QUERY_REGISTRY_TABLE {
    PRTL_QUERY_REGISTRY_ROUTINE QueryRoutine;
    ULONG Flags;
    PWSTR Name;
    PVOID EntryContext;
    ULONG DefaultType;
    PVOID DefaultData;
    ULONG DefaultLength;
} RTL_QUERY_REGISTRY_TABLE, *PRTL_QUERY_REGISTRY_TABLE;

/*
 * A direct string whose Buffer is NULL gets one from paged pool, for RtlFreeUnicodeString. There is
 * no environment, so expanding a REG_EXPAND_SZ only makes it a REG_SZ.
 */
NTSTATUS RtlQueryRegistryValues(ULONG RelativeTo, PCWSTR Path, PRTL_QUERY_REGISTRY_TABLE QueryTable,
                                PVOID Context, PVOID Environment);
#define RtlQueryRegistryValuesEx RtlQueryRegistryValues

NTSTATUS RtlCheckRegistryKey(ULONG RelativeTo, PWSTR Path);
NTSTATUS RtlDeleteRegistryValue(ULONG RelativeTo, PCWSTR Path, PCWSTR ValueName);

/* These create the last key of the path if it is missing. */
NTSTATUS RtlCreateRegistryKey(ULONG RelativeTo, PWSTR Path);
NTSTATUS RtlWriteRegistryValue(ULONG RelativeTo, PCWSTR Path, PCWSTR ValueName, ULONG ValueType,
                               PVOID ValueData, ULONG ValueLength);

PINION_END_DECLS
