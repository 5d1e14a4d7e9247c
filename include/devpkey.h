/* The keys of the properties that Windows defines for devices and their interfaces. */
#pragma once

#include <devpropdef.h>

#define PINION_DEVPKEY_IN(name, ...)  DEFINE_DEVPROPKEY(name, __VA_ARGS__)
#define PINION_DEVPKEY(set, id, name) PINION_DEVPKEY_IN(name, PINION_PROPERTIES_##set, id)

#define PINION_PROPERTIES_NAME                                                                     \
    0xB725F130, 0x47EF, 0x101A, 0xA5, 0xF1, 0x02, 0x60, 0x8C, 0x9E, 0xEB, 0xAC
PINION_DEVPKEY(NAME, 10, DEVPKEY_NAME);

#define PINION_PROPERTIES_DEVICE                                                                   \
    0xA45C254E, 0xDF1C, 0x4EFD, 0x80, 0x20, 0x67, 0xD1, 0x46, 0xA8, 0x50, 0xE0
PINION_DEVPKEY(DEVICE, 2, DEVPKEY_Device_DeviceDesc);
PINION_DEVPKEY(DEVICE, 3, DEVPKEY_Device_HardwareIds);
PINION_DEVPKEY(DEVICE, 4, DEVPKEY_Device_CompatibleIds);
PINION_DEVPKEY(DEVICE, 6, DEVPKEY_Device_Service);
PINION_DEVPKEY(DEVICE, 9, DEVPKEY_Device_Class);
PINION_DEVPKEY(DEVICE, 10, DEVPKEY_Device_ClassGuid);
PINION_DEVPKEY(DEVICE, 11, DEVPKEY_Device_Driver);
PINION_DEVPKEY(DEVICE, 12, DEVPKEY_Device_ConfigFlags);
PINION_DEVPKEY(DEVICE, 13, DEVPKEY_Device_Manufacturer);
PINION_DEVPKEY(DEVICE, 14, DEVPKEY_Device_FriendlyName);
PINION_DEVPKEY(DEVICE, 15, DEVPKEY_Device_LocationInfo);
PINION_DEVPKEY(DEVICE, 16, DEVPKEY_Device_PDOName);
PINION_DEVPKEY(DEVICE, 17, DEVPKEY_Device_Capabilities);
PINION_DEVPKEY(DEVICE, 18, DEVPKEY_Device_UINumber);
PINION_DEVPKEY(DEVICE, 19, DEVPKEY_Device_UpperFilters);
PINION_DEVPKEY(DEVICE, 20, DEVPKEY_Device_LowerFilters);
PINION_DEVPKEY(DEVICE, 21, DEVPKEY_Device_BusTypeGuid);
PINION_DEVPKEY(DEVICE, 22, DEVPKEY_Device_LegacyBusType);
PINION_DEVPKEY(DEVICE, 23, DEVPKEY_Device_BusNumber);
PINION_DEVPKEY(DEVICE, 24, DEVPKEY_Device_EnumeratorName);
PINION_DEVPKEY(DEVICE, 25, DEVPKEY_Device_Security);
PINION_DEVPKEY(DEVICE, 26, DEVPKEY_Device_SecuritySDS);
PINION_DEVPKEY(DEVICE, 27, DEVPKEY_Device_DevType);
PINION_DEVPKEY(DEVICE, 28, DEVPKEY_Device_Exclusive);
PINION_DEVPKEY(DEVICE, 29, DEVPKEY_Device_Characteristics);
PINION_DEVPKEY(DEVICE, 30, DEVPKEY_Device_Address);
PINION_DEVPKEY(DEVICE, 31, DEVPKEY_Device_UINumberDescFormat);
PINION_DEVPKEY(DEVICE, 32, DEVPKEY_Device_PowerData);
PINION_DEVPKEY(DEVICE, 33, DEVPKEY_Device_RemovalPolicy);
PINION_DEVPKEY(DEVICE, 34, DEVPKEY_Device_RemovalPolicyDefault);
PINION_DEVPKEY(DEVICE, 35, DEVPKEY_Device_RemovalPolicyOverride);
PINION_DEVPKEY(DEVICE, 36, DEVPKEY_Device_InstallState);
PINION_DEVPKEY(DEVICE, 37, DEVPKEY_Device_LocationPaths);
PINION_DEVPKEY(DEVICE, 38, DEVPKEY_Device_BaseContainerId);

#define PINION_PROPERTIES_INSTANCE                                                                 \
    0x78C34FC8, 0x104A, 0x4ACA, 0x9E, 0xA4, 0x52, 0x4D, 0x52, 0x99, 0x6E, 0x57
PINION_DEVPKEY(INSTANCE, 39, DEVPKEY_Device_Model);
PINION_DEVPKEY(INSTANCE, 256, DEVPKEY_Device_InstanceId);

#define PINION_PROPERTIES_RELATIONS                                                                \
    0x4340A6C5, 0x93FA, 0x4706, 0x97, 0x2C, 0x7B, 0x64, 0x80, 0x08, 0xA5, 0xA7
PINION_DEVPKEY(RELATIONS, 2, DEVPKEY_Device_DevNodeStatus);
PINION_DEVPKEY(RELATIONS, 3, DEVPKEY_Device_ProblemCode);
PINION_DEVPKEY(RELATIONS, 4, DEVPKEY_Device_EjectionRelations);
PINION_DEVPKEY(RELATIONS, 5, DEVPKEY_Device_RemovalRelations);
PINION_DEVPKEY(RELATIONS, 6, DEVPKEY_Device_PowerRelations);
PINION_DEVPKEY(RELATIONS, 7, DEVPKEY_Device_BusRelations);
PINION_DEVPKEY(RELATIONS, 8, DEVPKEY_Device_Parent);
PINION_DEVPKEY(RELATIONS, 9, DEVPKEY_Device_Children);
PINION_DEVPKEY(RELATIONS, 10, DEVPKEY_Device_Siblings);
PINION_DEVPKEY(RELATIONS, 11, DEVPKEY_Device_TransportRelations);
PINION_DEVPKEY(RELATIONS, 12, DEVPKEY_Device_ProblemStatus);

#define PINION_PROPERTIES_CONTAINER                                                                \
    0x8C7ED206, 0x3F8A, 0x4827, 0xB3, 0xAB, 0xAE, 0x9E, 0x1F, 0xAE, 0xFC, 0x6C
PINION_DEVPKEY(CONTAINER, 2, DEVPKEY_Device_ContainerId);
PINION_DEVPKEY(CONTAINER, 4, DEVPKEY_Device_InLocalMachineContainer);

#define PINION_PROPERTIES_BUS                                                                      \
    0x540B947E, 0x8B40, 0x45BC, 0xA8, 0xA2, 0x6A, 0x0B, 0x89, 0x4C, 0xBD, 0xA2
PINION_DEVPKEY(BUS, 1, DEVPKEY_Device_Numa_Proximity_Domain);
PINION_DEVPKEY(BUS, 2, DEVPKEY_Device_DHP_Rebalance_Policy);
PINION_DEVPKEY(BUS, 3, DEVPKEY_Device_Numa_Node);
PINION_DEVPKEY(BUS, 4, DEVPKEY_Device_BusReportedDeviceDesc);
PINION_DEVPKEY(BUS, 5, DEVPKEY_Device_IsPresent);
PINION_DEVPKEY(BUS, 6, DEVPKEY_Device_HasProblem);
PINION_DEVPKEY(BUS, 7, DEVPKEY_Device_ConfigurationId);
PINION_DEVPKEY(BUS, 8, DEVPKEY_Device_ReportedDeviceIdsHash);
PINION_DEVPKEY(BUS, 9, DEVPKEY_Device_PhysicalDeviceLocation);
PINION_DEVPKEY(BUS, 10, DEVPKEY_Device_BiosDeviceName);
PINION_DEVPKEY(BUS, 11, DEVPKEY_Device_DriverProblemDesc);
PINION_DEVPKEY(BUS, 12, DEVPKEY_Device_DebuggerSafe);
PINION_DEVPKEY(BUS, 13, DEVPKEY_Device_PostInstallInProgress);
PINION_DEVPKEY(BUS, 14, DEVPKEY_Device_Stack);
PINION_DEVPKEY(BUS, 15, DEVPKEY_Device_ExtendedConfigurationIds);
PINION_DEVPKEY(BUS, 16, DEVPKEY_Device_IsRebootRequired);
PINION_DEVPKEY(BUS, 17, DEVPKEY_Device_FirmwareDate);
PINION_DEVPKEY(BUS, 18, DEVPKEY_Device_FirmwareVersion);
PINION_DEVPKEY(BUS, 19, DEVPKEY_Device_FirmwareRevision);
PINION_DEVPKEY(BUS, 20, DEVPKEY_Device_DependencyProviders);
PINION_DEVPKEY(BUS, 21, DEVPKEY_Device_DependencyDependents);
PINION_DEVPKEY(BUS, 22, DEVPKEY_Device_SoftRestartSupported);
PINION_DEVPKEY(BUS, 23, DEVPKEY_Device_ExtendedAddress);

#define PINION_PROPERTIES_DRIVER                                                                   \
    0xA8B865DD, 0x2E3D, 0x4094, 0xAD, 0x97, 0xE5, 0x93, 0xA7, 0x0C, 0x75, 0xD6
PINION_DEVPKEY(DRIVER, 2, DEVPKEY_Device_DriverDate);
PINION_DEVPKEY(DRIVER, 3, DEVPKEY_Device_DriverVersion);
PINION_DEVPKEY(DRIVER, 4, DEVPKEY_Device_DriverDesc);
PINION_DEVPKEY(DRIVER, 5, DEVPKEY_Device_DriverInfPath);
PINION_DEVPKEY(DRIVER, 6, DEVPKEY_Device_DriverInfSection);
PINION_DEVPKEY(DRIVER, 7, DEVPKEY_Device_DriverInfSectionExt);
PINION_DEVPKEY(DRIVER, 8, DEVPKEY_Device_MatchingDeviceId);
PINION_DEVPKEY(DRIVER, 9, DEVPKEY_Device_DriverProvider);
PINION_DEVPKEY(DRIVER, 10, DEVPKEY_Device_DriverPropPageProvider);
PINION_DEVPKEY(DRIVER, 11, DEVPKEY_Device_DriverCoInstallers);
PINION_DEVPKEY(DRIVER, 12, DEVPKEY_Device_ResourcePickerTags);
PINION_DEVPKEY(DRIVER, 13, DEVPKEY_Device_ResourcePickerExceptions);
PINION_DEVPKEY(DRIVER, 14, DEVPKEY_Device_DriverRank);
PINION_DEVPKEY(DRIVER, 15, DEVPKEY_Device_DriverLogoLevel);
PINION_DEVPKEY(DRIVER, 17, DEVPKEY_Device_NoConnectSound);
PINION_DEVPKEY(DRIVER, 18, DEVPKEY_Device_GenericDriverInstalled);
PINION_DEVPKEY(DRIVER, 19, DEVPKEY_Device_AdditionalSoftwareRequested);

#define PINION_PROPERTIES_INTERFACE                                                                \
    0x026E516E, 0xB814, 0x414B, 0x83, 0xCD, 0x85, 0x6D, 0x6F, 0xEF, 0x48, 0x22
PINION_DEVPKEY(INTERFACE, 2, DEVPKEY_DeviceInterface_FriendlyName);
PINION_DEVPKEY(INTERFACE, 3, DEVPKEY_DeviceInterface_Enabled);
PINION_DEVPKEY(INTERFACE, 4, DEVPKEY_DeviceInterface_ClassGuid);
PINION_DEVPKEY(INTERFACE, 5, DEVPKEY_DeviceInterface_ReferenceString);
PINION_DEVPKEY(INTERFACE, 6, DEVPKEY_DeviceInterface_Restricted);
PINION_DEVPKEY(INTERFACE, 8, DEVPKEY_DeviceInterface_UnrestrictedAppCapabilities);
PINION_DEVPKEY(INTERFACE, 9, DEVPKEY_DeviceInterface_SchematicName);
