/* A device's registers, and its PCI configuration space. */
#pragma once

#include <wdk/page.h>

PINION_BEGIN_DECLS

/* Maps part of a memory resource, or gives NULL. The pointer works as the routines below do, but
 * slowly. */
PVOID MmMapIoSpace(PHYSICAL_ADDRESS PhysicalAddress, SIZE_T NumberOfBytes,
                   MEMORY_CACHING_TYPE CacheType);
PVOID MmMapIoSpaceEx(PHYSICAL_ADDRESS PhysicalAddress, SIZE_T NumberOfBytes, ULONG Protect);
VOID MmUnmapIoSpace(PVOID BaseAddress, SIZE_T NumberOfBytes);

/* One access of the type's width. They work on ordinary memory too. */
UCHAR READ_REGISTER_UCHAR(volatile UCHAR *Register);
USHORT READ_REGISTER_USHORT(volatile USHORT *Register);
ULONG READ_REGISTER_ULONG(volatile ULONG *Register);
ULONG64 READ_REGISTER_ULONG64(volatile ULONG64 *Register);
VOID WRITE_REGISTER_UCHAR(volatile UCHAR *Register, UCHAR Value);
VOID WRITE_REGISTER_USHORT(volatile USHORT *Register, USHORT Value);
VOID WRITE_REGISTER_ULONG(volatile ULONG *Register, ULONG Value);
VOID WRITE_REGISTER_ULONG64(volatile ULONG64 *Register, ULONG64 Value);

/* Count accesses, to consecutive registers. */
VOID READ_REGISTER_BUFFER_UCHAR(volatile UCHAR *Register, PUCHAR Buffer, ULONG Count);
VOID READ_REGISTER_BUFFER_USHORT(volatile USHORT *Register, PUSHORT Buffer, ULONG Count);
VOID READ_REGISTER_BUFFER_ULONG(volatile ULONG *Register, PULONG Buffer, ULONG Count);
VOID READ_REGISTER_BUFFER_ULONG64(volatile ULONG64 *Register, PULONG64 Buffer, ULONG Count);
VOID WRITE_REGISTER_BUFFER_UCHAR(volatile UCHAR *Register, PUCHAR Buffer, ULONG Count);
VOID WRITE_REGISTER_BUFFER_USHORT(volatile USHORT *Register, PUSHORT Buffer, ULONG Count);
VOID WRITE_REGISTER_BUFFER_ULONG(volatile ULONG *Register, PULONG Buffer, ULONG Count);
VOID WRITE_REGISTER_BUFFER_ULONG64(volatile ULONG64 *Register, PULONG64 Buffer, ULONG Count);

#define READ_REGISTER_NOFENCE_UCHAR    READ_REGISTER_UCHAR
#define READ_REGISTER_NOFENCE_USHORT   READ_REGISTER_USHORT
#define READ_REGISTER_NOFENCE_ULONG    READ_REGISTER_ULONG
#define READ_REGISTER_NOFENCE_ULONG64  READ_REGISTER_ULONG64
#define WRITE_REGISTER_NOFENCE_UCHAR   WRITE_REGISTER_UCHAR
#define WRITE_REGISTER_NOFENCE_USHORT  WRITE_REGISTER_USHORT
#define WRITE_REGISTER_NOFENCE_ULONG   WRITE_REGISTER_ULONG
#define WRITE_REGISTER_NOFENCE_ULONG64 WRITE_REGISTER_ULONG64

/* `Port` is a port's number, from a port resource. A buffer is Count accesses to that one port. */
UCHAR READ_PORT_UCHAR(volatile UCHAR *Port);
USHORT READ_PORT_USHORT(volatile USHORT *Port);
ULONG READ_PORT_ULONG(volatile ULONG *Port);
VOID WRITE_PORT_UCHAR(volatile UCHAR *Port, UCHAR Value);
VOID WRITE_PORT_USHORT(volatile USHORT *Port, USHORT Value);
VOID WRITE_PORT_ULONG(volatile ULONG *Port, ULONG Value);
VOID READ_PORT_BUFFER_UCHAR(volatile UCHAR *Port, PUCHAR Buffer, ULONG Count);
VOID READ_PORT_BUFFER_USHORT(volatile USHORT *Port, PUSHORT Buffer, ULONG Count);
VOID READ_PORT_BUFFER_ULONG(volatile ULONG *Port, PULONG Buffer, ULONG Count);
VOID WRITE_PORT_BUFFER_UCHAR(volatile UCHAR *Port, PUCHAR Buffer, ULONG Count);
VOID WRITE_PORT_BUFFER_USHORT(volatile USHORT *Port, PUSHORT Buffer, ULONG Count);
VOID WRITE_PORT_BUFFER_ULONG(volatile ULONG *Port, PULONG Buffer, ULONG Count);

/* The compiler's intrinsics for the same. */
#define PINION_PORT(TYPE, port)         ((TYPE *)(ULONG_PTR)(USHORT)(port))
#define __inbyte(port)                  READ_PORT_UCHAR(PINION_PORT(UCHAR, port))
#define __outbyte(port, value)          WRITE_PORT_UCHAR(PINION_PORT(UCHAR, port), value)
#define __inbytestring(port, to, count) READ_PORT_BUFFER_UCHAR(PINION_PORT(UCHAR, port), to, count)
#define __outbytestring(port, from, count)                                                         \
    WRITE_PORT_BUFFER_UCHAR(PINION_PORT(UCHAR, port), from, count)
#define __inword(port)         READ_PORT_USHORT(PINION_PORT(USHORT, port))
#define __outword(port, value) WRITE_PORT_USHORT(PINION_PORT(USHORT, port), value)
#define __inwordstring(port, to, count)                                                            \
    READ_PORT_BUFFER_USHORT(PINION_PORT(USHORT, port), to, count)
#define __outwordstring(port, from, count)                                                         \
    WRITE_PORT_BUFFER_USHORT(PINION_PORT(USHORT, port), from, count)
#define __indword(port)                  READ_PORT_ULONG(PINION_PORT(ULONG, port))
#define __outdword(port, value)          WRITE_PORT_ULONG(PINION_PORT(ULONG, port), value)
#define __indwordstring(port, to, count) READ_PORT_BUFFER_ULONG(PINION_PORT(ULONG, port), to, count)
#define __outdwordstring(port, from, count)                                                        \
    WRITE_PORT_BUFFER_ULONG(PINION_PORT(ULONG, port), from, count)

#define PCI_WHICHSPACE_CONFIG 0
#define PCI_TYPE0_ADDRESSES   6
#define PCI_TYPE1_ADDRESSES   2
#define PCI_TYPE2_ADDRESSES   5
#define PCI_MAX_DEVICES       32
#define PCI_MAX_FUNCTION      8
#define PCI_INVALID_VENDORID  0xFFFF

#define PCI_ENABLE_IO_SPACE             0x0001
#define PCI_ENABLE_MEMORY_SPACE         0x0002
#define PCI_ENABLE_BUS_MASTER           0x0004
#define PCI_ENABLE_WRITE_AND_INVALIDATE 0x0010
#define PCI_ENABLE_PARITY               0x0040
#define PCI_ENABLE_SERR                 0x0100
#define PCI_DISABLE_LEVEL_INTERRUPT     0x0400
#define PCI_STATUS_CAPABILITIES_LIST    0x0010

#define PCI_ADDRESS_IO_SPACE            0x1
#define PCI_ADDRESS_MEMORY_TYPE_MASK    0x6
#define PCI_ADDRESS_MEMORY_PREFETCHABLE 0x8
#define PCI_ADDRESS_IO_ADDRESS_MASK     0xFFFFFFFCU
#define PCI_ADDRESS_MEMORY_ADDRESS_MASK 0xFFFFFFF0U
#define PCI_TYPE_32BIT                  0
#define PCI_TYPE_64BIT                  4

#define PCI_CAPABILITY_ID_POWER_MANAGEMENT 0x01
#define PCI_CAPABILITY_ID_VPD              0x03
#define PCI_CAPABILITY_ID_MSI              0x05
#define PCI_CAPABILITY_ID_PCIX             0x07
#define PCI_CAPABILITY_ID_VENDOR_SPECIFIC  0x09
#define PCI_CAPABILITY_ID_PCI_EXPRESS      0x10
#define PCI_CAPABILITY_ID_MSIX             0x11

typedef struct _PCI_CAPABILITIES_HEADER {
    UCHAR CapabilityID;
    UCHAR Next;
} PCI_CAPABILITIES_HEADER, *PPCI_CAPABILITIES_HEADER;

struct _PCI_HEADER_TYPE_0 {
    ULONG BaseAddresses[PCI_TYPE0_ADDRESSES];
    ULONG CIS;
    USHORT SubVendorID;
    USHORT SubSystemID;
    ULONG ROMBaseAddress;
    UCHAR CapabilitiesPtr;
    UCHAR Reserved1[3];
    ULONG Reserved2;
    UCHAR InterruptLine;
    UCHAR InterruptPin;
    UCHAR MinimumGrant;
    UCHAR MaximumLatency;
};

/* A bridge to another PCI bus. */
struct _PCI_HEADER_TYPE_1 {
    ULONG BaseAddresses[PCI_TYPE1_ADDRESSES];
    UCHAR PrimaryBus, SecondaryBus, SubordinateBus, SecondaryLatency, IOBase, IOLimit;
    USHORT SecondaryStatus, MemoryBase, MemoryLimit, PrefetchBase, PrefetchLimit;
    ULONG PrefetchBaseUpper32, PrefetchLimitUpper32;
    USHORT IOBaseUpper16, IOLimitUpper16;
    UCHAR CapabilitiesPtr, Reserved1[3];
    ULONG ROMBaseAddress;
    UCHAR InterruptLine, InterruptPin;
    USHORT BridgeControl;
};

/* A bridge to a CardBus. */
struct _PCI_HEADER_TYPE_2 {
    ULONG SocketRegistersBaseAddress;
    UCHAR CapabilitiesPtr, Reserved;
    USHORT SecondaryStatus;
    UCHAR PrimaryBus, SecondaryBus, SubordinateBus, SecondaryLatency;
    struct {
        ULONG Base, Limit;
    } Range[PCI_TYPE2_ADDRESSES - 1];
    UCHAR InterruptLine, InterruptPin;
    USHORT BridgeControl;
};

#define PCI_DEVICE_TYPE         0x00
#define PCI_BRIDGE_TYPE         0x01
#define PCI_CARDBUS_BRIDGE_TYPE 0x02
#define PCI_MULTIFUNCTION       0x80

#define PCI_CONFIGURATION_TYPE(header)   ((header)->HeaderType & ~PCI_MULTIFUNCTION)
#define PCI_MULTIFUNCTION_DEVICE(header) (((header)->HeaderType & PCI_MULTIFUNCTION) != 0)

typedef enum _BUS_DATA_TYPE {
    ConfigurationSpaceUndefined = -1,
    Cmos,
    EisaConfiguration,
    Pos,
    CbusConfiguration,
    PCIConfiguration
} BUS_DATA_TYPE, *PBUS_DATA_TYPE;

#define PINION_PCI_HEADER_MEMBERS                                                                  \
    USHORT VendorID, DeviceID, Command, Status;                                                    \
    UCHAR RevisionID, ProgIf, SubClass, BaseClass, CacheLineSize, LatencyTimer, HeaderType, BIST;  \
    union {                                                                                        \
        struct _PCI_HEADER_TYPE_0 type0;                                                           \
        struct _PCI_HEADER_TYPE_1 type1;                                                           \
        struct _PCI_HEADER_TYPE_2 type2;                                                           \
    } u

typedef struct _PCI_COMMON_HEADER {
    PINION_PCI_HEADER_MEMBERS;
} PCI_COMMON_HEADER, *PPCI_COMMON_HEADER;

typedef struct _PCI_COMMON_CONFIG {
    PINION_PCI_HEADER_MEMBERS;
    UCHAR DeviceSpecific[192];
} PCI_COMMON_CONFIG, *PPCI_COMMON_CONFIG;
C_ASSERT(sizeof(PCI_COMMON_CONFIG) == 256);

#define PCI_COMMON_HDR_LENGTH 64

PINION_END_DECLS
