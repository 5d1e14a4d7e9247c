/* The resources that a device asks for, which its drivers may filter before they are assigned. */
#pragma once

#include <wdk/dma_types.h>
#include <wdk/processor.h>

#define IO_RESOURCE_PREFERRED   0x01
#define IO_RESOURCE_DEFAULT     0x02
#define IO_RESOURCE_ALTERNATIVE 0x08 /* may stand in for the descriptor before it */

/* The MaximumVector of a request for messages. MinimumVector is one lower for each further one. */
#define CM_RESOURCE_INTERRUPT_MESSAGE_TOKEN ((ULONG)-2)

enum {
    IrqPolicyMachineDefault,
    IrqPolicyAllCloseProcessors,
    IrqPolicyOneCloseProcessor,
    IrqPolicyAllProcessorsInMachine,
    IrqPolicyAllProcessorsInGroup = IrqPolicyAllProcessorsInMachine,
    IrqPolicySpecifiedProcessors,
    IrqPolicySpreadMessagesAcrossAllProcessors,
    IrqPolicyAllProcessorsInMachineWhenSteered
};
typedef USHORT IRQ_DEVICE_POLICY, *PIRQ_DEVICE_POLICY;

typedef enum _IRQ_PRIORITY {
    IrqPriorityUndefined,
    IrqPriorityLow,
    IrqPriorityNormal,
    IrqPriorityHigh
} IRQ_PRIORITY, *PIRQ_PRIORITY;

#define PINION_ADDRESS_RANGE(length, alignment)                                                    \
    struct {                                                                                       \
        ULONG length;                                                                              \
        ULONG alignment;                                                                           \
        PHYSICAL_ADDRESS MinimumAddress;                                                           \
        PHYSICAL_ADDRESS MaximumAddress;                                                           \
    }

typedef struct _IO_RESOURCE_DESCRIPTOR {
    UCHAR Option;
    UCHAR Type;
    UCHAR ShareDisposition;
    UCHAR Spare1;
    USHORT Flags;
    USHORT Spare2;
    union {
        PINION_ADDRESS_RANGE(Length, Alignment) Generic, Port, Memory;
        PINION_ADDRESS_RANGE(Length40, Alignment40) Memory40;
        PINION_ADDRESS_RANGE(Length48, Alignment48) Memory48;
        PINION_ADDRESS_RANGE(Length64, Alignment64) Memory64;
        struct {
            ULONG MinimumVector;
            ULONG MaximumVector;
            IRQ_DEVICE_POLICY AffinityPolicy;
            USHORT Group;
            IRQ_PRIORITY PriorityPolicy;
            KAFFINITY TargetedProcessors;
        } Interrupt;
        struct {
            ULONG MinimumChannel;
            ULONG MaximumChannel;
        } Dma;
        struct {
            ULONG Data[3];
        } DevicePrivate;
        struct {
            ULONG Length;
            ULONG MinBusNumber;
            ULONG MaxBusNumber;
            ULONG Reserved;
        } BusNumber;
        struct {
            ULONG Priority;
            ULONG Reserved1;
            ULONG Reserved2;
        } ConfigData;
    } u;
} IO_RESOURCE_DESCRIPTOR, *PIO_RESOURCE_DESCRIPTOR;
C_ASSERT(sizeof(IO_RESOURCE_DESCRIPTOR) == 32);

typedef struct _IO_RESOURCE_LIST {
    USHORT Version;
    USHORT Revision;
    ULONG Count;
    IO_RESOURCE_DESCRIPTOR Descriptors[ANYSIZE_ARRAY];
} IO_RESOURCE_LIST, *PIO_RESOURCE_LIST;

/* Each alternative list begins where the descriptors of the one before it end. */
typedef struct _IO_RESOURCE_REQUIREMENTS_LIST {
    ULONG ListSize;
    INTERFACE_TYPE InterfaceType;
    ULONG BusNumber;
    ULONG SlotNumber;
    ULONG Reserved[3];
    ULONG AlternativeLists;
    IO_RESOURCE_LIST List[ANYSIZE_ARRAY];
} IO_RESOURCE_REQUIREMENTS_LIST, *PIO_RESOURCE_REQUIREMENTS_LIST;
C_ASSERT(sizeof(IO_RESOURCE_REQUIREMENTS_LIST) == 72);

PINION_BEGIN_DECLS

/* Encodes a length of 4 GiB or more as CmResourceTypeMemoryLarge, if no bit is lost. */
NTSTATUS RtlIoEncodeMemIoResource(PIO_RESOURCE_DESCRIPTOR Descriptor, UCHAR Type, ULONGLONG Length,
                                  ULONGLONG Alignment, ULONGLONG MinimumAddress,
                                  ULONGLONG MaximumAddress);

/* Returns the length. Each pointer but the first may be NULL. */
ULONGLONG RtlIoDecodeMemIoResource(PIO_RESOURCE_DESCRIPTOR Descriptor, PULONGLONG Alignment,
                                   PULONGLONG MinimumAddress, PULONGLONG MaximumAddress);

PINION_END_DECLS
