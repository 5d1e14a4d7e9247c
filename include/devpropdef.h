/* The keys and types of device properties. */
#pragma once

#include <wdk/guid.h>

typedef ULONG DEVPROPTYPE, *PDEVPROPTYPE;

#define DEVPROP_TYPEMOD_ARRAY 0x1000
#define DEVPROP_TYPEMOD_LIST  0x2000
#define DEVPROP_MASK_TYPE     0x0FFF
#define DEVPROP_MASK_TYPEMOD  0xF000

#define DEVPROP_TYPE_EMPTY                      0x00
#define DEVPROP_TYPE_NULL                       0x01
#define DEVPROP_TYPE_SBYTE                      0x02
#define DEVPROP_TYPE_BYTE                       0x03
#define DEVPROP_TYPE_INT16                      0x04
#define DEVPROP_TYPE_UINT16                     0x05
#define DEVPROP_TYPE_INT32                      0x06
#define DEVPROP_TYPE_UINT32                     0x07
#define DEVPROP_TYPE_INT64                      0x08
#define DEVPROP_TYPE_UINT64                     0x09
#define DEVPROP_TYPE_FLOAT                      0x0A
#define DEVPROP_TYPE_DOUBLE                     0x0B
#define DEVPROP_TYPE_DECIMAL                    0x0C
#define DEVPROP_TYPE_GUID                       0x0D
#define DEVPROP_TYPE_CURRENCY                   0x0E
#define DEVPROP_TYPE_DATE                       0x0F
#define DEVPROP_TYPE_FILETIME                   0x10
#define DEVPROP_TYPE_BOOLEAN                    0x11
#define DEVPROP_TYPE_STRING                     0x12
#define DEVPROP_TYPE_SECURITY_DESCRIPTOR        0x13
#define DEVPROP_TYPE_SECURITY_DESCRIPTOR_STRING 0x14
#define DEVPROP_TYPE_DEVPROPKEY                 0x15
#define DEVPROP_TYPE_DEVPROPTYPE                0x16
#define DEVPROP_TYPE_ERROR                      0x17
#define DEVPROP_TYPE_NTSTATUS                   0x18
#define DEVPROP_TYPE_STRING_INDIRECT            0x19

#define DEVPROP_TYPE_BINARY      (DEVPROP_TYPE_BYTE | DEVPROP_TYPEMOD_ARRAY)
#define DEVPROP_TYPE_STRING_LIST (DEVPROP_TYPE_STRING | DEVPROP_TYPEMOD_LIST)
#define MAX_DEVPROP_TYPE         DEVPROP_TYPE_STRING_INDIRECT

typedef CHAR DEVPROP_BOOLEAN, *PDEVPROP_BOOLEAN;
#define DEVPROP_TRUE  ((DEVPROP_BOOLEAN)-1)
#define DEVPROP_FALSE ((DEVPROP_BOOLEAN)0)

typedef GUID DEVPROPGUID, *PDEVPROPGUID;
typedef ULONG DEVPROPID, *PDEVPROPID;
#define DEVPROPID_FIRST_USABLE 2

#define DEVPROPKEY_DEFINED
typedef struct _DEVPROPKEY {
    DEVPROPGUID fmtid;
    DEVPROPID pid;
} DEVPROPKEY, *PDEVPROPKEY;

/* Like DEFINE_GUID, it always defines the key, weakly. */
#define DEFINE_DEVPROPKEY(name, data1, data2, data3, b0, b1, b2, b3, b4, b5, b6, b7, id)           \
    PINION_GUID_LINKAGE const DEVPROPKEY name                                                      \
        __attribute((weak)) = {{data1, data2, data3, {b0, b1, b2, b3, b4, b5, b6, b7}}, id}

#define IsEqualDevPropKey(a, b) RtlEqualMemory(&(a), &(b), sizeof(DEVPROPKEY))
