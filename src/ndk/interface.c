/* Network interfaces, by index and by LUID. */
#include <netioapi.h>

#include "ndis/miniport/ndk_provider.h"
#include "ndk/kinds.h"

struct machine_device *device_of_interface(uint64_t index)
{
    struct machine_device *device;

    for (size_t i = 0; index && (device = device_at(i)); i++) {
        if (device->settings->interface == index)
            return device;
    }
    return NULL;
}

static const struct machine_device *device_of_luid(const NET_LUID *InterfaceLuid)
{
    if (!REQUIRE_POINTER(InterfaceLuid))
        return NULL;

    const struct machine_device *device = device_at((size_t)InterfaceLuid->Info.NetLuidIndex - 1);
    return device && device->settings->interface && luid_of(device).Value == InterfaceLuid->Value
               ? device
               : NULL;
}

NTSTATUS ConvertInterfaceIndexToLuid(NET_IFINDEX InterfaceIndex, PNET_LUID InterfaceLuid)
{
    KERNEL_CALL(APC_LEVEL);
    const struct machine_device *device = device_of_interface(InterfaceIndex);

    if (!REQUIRE_POINTER(InterfaceLuid))
        return STATUS_INVALID_PARAMETER;
    *InterfaceLuid = device ? luid_of(device) : (NET_LUID){0};
    return device ? STATUS_SUCCESS : STATUS_INVALID_PARAMETER;
}

NTSTATUS ConvertInterfaceLuidToIndex(const NET_LUID *InterfaceLuid, PNET_IFINDEX InterfaceIndex)
{
    KERNEL_CALL(APC_LEVEL);
    const struct machine_device *device = device_of_luid(InterfaceLuid);

    if (!REQUIRE_POINTER(InterfaceIndex))
        return STATUS_INVALID_PARAMETER;
    *InterfaceIndex = device ? (NET_IFINDEX)device->settings->interface : NET_IFINDEX_UNSPECIFIED;
    return device ? STATUS_SUCCESS : STATUS_INVALID_PARAMETER;
}

NTSTATUS ConvertInterfaceLuidToAlias(const NET_LUID *InterfaceLuid, PWSTR InterfaceAlias,
                                     SIZE_T Length)
{
    KERNEL_CALL(APC_LEVEL);
    const struct machine_device *device = device_of_luid(InterfaceLuid);

    if (!device)
        return STATUS_INVALID_PARAMETER;

    const char *name = device->settings->name;
    size_t count = strlen(name) + 1;
    if (Length < count)
        return STATUS_BUFFER_TOO_SMALL;
    if (!require_pointer(InterfaceAlias, count * sizeof(WCHAR), "InterfaceAlias"))
        return STATUS_INVALID_PARAMETER;
    for (size_t i = 0; i < count; i++)
        InterfaceAlias[i] = (UCHAR)name[i]; /* names are ASCII */
    return STATUS_SUCCESS;
}
