/* Looking up network interfaces. Each device with an `interface` index is one. */
#pragma once

#include <ifdef.h>
#include <ws2ipdef.h>

PINION_BEGIN_DECLS

#define NETIO_STATUS NTSTATUS

/* Each gives STATUS_INVALID_PARAMETER if there is no such interface. */
NTSTATUS ConvertInterfaceIndexToLuid(NET_IFINDEX InterfaceIndex, PNET_LUID InterfaceLuid);
NTSTATUS ConvertInterfaceLuidToIndex(const NET_LUID *InterfaceLuid, PNET_IFINDEX InterfaceIndex);

/* The alias is the device's name. `Length` counts characters, with the terminator. */
NTSTATUS ConvertInterfaceLuidToAlias(const NET_LUID *InterfaceLuid, PWSTR InterfaceAlias,
                                     SIZE_T Length);

PINION_END_DECLS
