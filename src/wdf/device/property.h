/* What a device's stack says of it, for devices, inits and I/O targets alike. */
#pragma once

#include "wdf/object/object.h"

/* Each takes NULL for the device object, after a finding or for a device that has none. */
NTSTATUS wdf_query_property(PDEVICE_OBJECT pdo, DEVICE_REGISTRY_PROPERTY property, ULONG length,
                            PVOID buffer, PULONG ResultLength);
NTSTATUS wdf_allocate_property(PDEVICE_OBJECT pdo, DEVICE_REGISTRY_PROPERTY property,
                               POOL_TYPE pool, const WDF_OBJECT_ATTRIBUTES *attributes,
                               WDFMEMORY *PropertyMemory);

/* Sends IRP_MN_QUERY_INTERFACE to the top of the object's stack. */
NTSTATUS wdf_query_interface(PDEVICE_OBJECT object, LPCGUID InterfaceType, PINTERFACE Interface,
                             USHORT size, USHORT version, PVOID specific_data);
