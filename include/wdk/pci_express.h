/* The PCI Express capability in a function's configuration space. */
#pragma once

#include <wdk/registers.h>

/* A register is its fields, lowest bit first, or else one number. */
#define PINION_EXPRESS_REGISTER(name, type, ...)                                                   \
    typedef union {                                                                                \
        __extension__ struct {                                                                     \
            type __VA_ARGS__;                                                                      \
        };                                                                                         \
        type As##type;                                                                             \
    } PCI_EXPRESS_##name##_REGISTER, *PPCI_EXPRESS_##name##_REGISTER

PINION_EXPRESS_REGISTER(CAPABILITIES, USHORT, CapabilityVersion : 4, DeviceType : 4,
                        SlotImplemented : 1, InterruptMessageNumber : 5, Rsvd : 2);
PINION_EXPRESS_REGISTER(DEVICE_CAPABILITIES, ULONG, MaxPayloadSizeSupported : 3,
                        PhantomFunctionsSupported : 2, ExtendedTagSupported : 1,
                        L0sAcceptableLatency : 3, L1AcceptableLatency : 3, Undefined : 3,
                        RoleBasedErrorReporting : 1, Rsvd1 : 2, CapturedSlotPowerLimit : 8,
                        CapturedSlotPowerLimitScale : 2, Rsvd2 : 4);
PINION_EXPRESS_REGISTER(DEVICE_CONTROL, USHORT, CorrectableErrorEnable : 1, NonFatalErrorEnable : 1,
                        FatalErrorEnable : 1, UnsupportedRequestErrorEnable : 1,
                        EnableRelaxedOrder : 1, MaxPayloadSize : 3, ExtendedTagEnable : 1,
                        PhantomFunctionsEnable : 1, AuxPowerEnable : 1, NoSnoopEnable : 1,
                        MaxReadRequestSize : 3, BridgeConfigRetryEnable : 1);
PINION_EXPRESS_REGISTER(DEVICE_STATUS, USHORT, CorrectableErrorDetected : 1,
                        NonFatalErrorDetected : 1, FatalErrorDetected : 1,
                        UnsupportedRequestDetected : 1, AuxPowerDetected : 1,
                        TransactionsPending : 1, Rsvd : 10);
PINION_EXPRESS_REGISTER(LINK_CAPABILITIES, ULONG, MaximumLinkSpeed : 4, MaximumLinkWidth : 6,
                        ActiveStatePMSupport : 2, L0sExitLatency : 3, L1ExitLatency : 3,
                        ClockPowerManagement : 1, SurpriseDownErrorReportingCapable : 1,
                        DataLinkLayerActiveReportingCapable : 1, Rsvd : 3, PortNumber : 8);
PINION_EXPRESS_REGISTER(LINK_CONTROL, USHORT, ActiveStatePMControl : 2, Rsvd1 : 1,
                        ReadCompletionBoundary : 1, LinkDisable : 1, RetrainLink : 1,
                        CommonClockConfig : 1, ExtendedSynch : 1, EnableClockPowerManagement : 1,
                        Rsvd2 : 7);
PINION_EXPRESS_REGISTER(LINK_STATUS, USHORT, LinkSpeed : 4, LinkWidth : 6, Undefined : 1,
                        LinkTraining : 1, SlotClockConfig : 1, DataLinkLayerActive : 1, Rsvd : 2);
PINION_EXPRESS_REGISTER(SLOT_CAPABILITIES, ULONG, AttentionButtonPresent : 1,
                        PowerControllerPresent : 1, MRLSensorPresent : 1,
                        AttentionIndicatorPresent : 1, PowerIndicatorPresent : 1,
                        HotPlugSurprise : 1, HotPlugCapable : 1, SlotPowerLimit : 8,
                        SlotPowerLimitScale : 2, ElectromechanicalLockPresent : 1,
                        NoCommandCompletedSupport : 1, PhysicalSlotNumber : 13);
PINION_EXPRESS_REGISTER(SLOT_CONTROL, USHORT, AttentionButtonEnable : 1, PowerFaultDetectEnable : 1,
                        MRLSensorEnable : 1, PresenceDetectEnable : 1, CommandCompletedEnable : 1,
                        HotPlugInterruptEnable : 1, AttentionIndicatorControl : 2,
                        PowerIndicatorControl : 2, PowerControllerControl : 1,
                        ElectromechanicalLockControl : 1, DataLinkStateChangeEnable : 1, Rsvd : 3);
PINION_EXPRESS_REGISTER(SLOT_STATUS, USHORT, AttentionButtonPressed : 1, PowerFaultDetected : 1,
                        MRLSensorChanged : 1, PresenceDetectChanged : 1, CommandCompleted : 1,
                        MRLSensorState : 1, PresenceDetectState : 1,
                        ElectromechanicalLockEngaged : 1, DataLinkStateChanged : 1, Rsvd : 7);
PINION_EXPRESS_REGISTER(ROOT_CONTROL, USHORT, CorrectableSerrEnable : 1, NonFatalSerrEnable : 1,
                        FatalSerrEnable : 1, PMEInterruptEnable : 1,
                        CRSSoftwareVisibilityEnable : 1, Rsvd : 11);
PINION_EXPRESS_REGISTER(ROOT_CAPABILITIES, USHORT, CRSSoftwareVisibility : 1, Rsvd : 15);
PINION_EXPRESS_REGISTER(ROOT_STATUS, ULONG, PMERequestorId : 16, PMEStatus : 1, PMEPending : 1,
                        Rsvd : 14);

typedef struct _PCI_EXPRESS_CAPABILITY {
    PCI_CAPABILITIES_HEADER Header;
    PCI_EXPRESS_CAPABILITIES_REGISTER ExpressCapabilities;
    PCI_EXPRESS_DEVICE_CAPABILITIES_REGISTER DeviceCapabilities;
    PCI_EXPRESS_DEVICE_CONTROL_REGISTER DeviceControl;
    PCI_EXPRESS_DEVICE_STATUS_REGISTER DeviceStatus;
    PCI_EXPRESS_LINK_CAPABILITIES_REGISTER LinkCapabilities;
    PCI_EXPRESS_LINK_CONTROL_REGISTER LinkControl;
    PCI_EXPRESS_LINK_STATUS_REGISTER LinkStatus;
    PCI_EXPRESS_SLOT_CAPABILITIES_REGISTER SlotCapabilities;
    PCI_EXPRESS_SLOT_CONTROL_REGISTER SlotControl;
    PCI_EXPRESS_SLOT_STATUS_REGISTER SlotStatus;
    PCI_EXPRESS_ROOT_CONTROL_REGISTER RootControl;
    PCI_EXPRESS_ROOT_CAPABILITIES_REGISTER RootCapabilities;
    PCI_EXPRESS_ROOT_STATUS_REGISTER RootStatus;
} PCI_EXPRESS_CAPABILITY, *PPCI_EXPRESS_CAPABILITY;
C_ASSERT(sizeof(PCI_EXPRESS_CAPABILITY) == 36);
