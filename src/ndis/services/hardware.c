/* A miniport's registers and configuration space. */
#include <stdlib.h>

#include "io/pnp/pnp.h"
#include "machine/bus.h"
#include "ndis/adapter.h"
#include "verify/fault.h"

static const struct ledger_kind window_kind = {
    .name = "register mapping",
    .release = "NdisMUnmapIoSpace",
    .opened = "mapped",
    .closed = "unmapped",
};

static bool is_own_resource(const struct machine_device *device, uint64_t start, uint64_t length)
{
    struct bus_resources has = bus_of(device)->resources(device);

    for (size_t i = 0; i < BUS_BARS; i++) {
        uint64_t offset = start - has.bars[i].start;

        if (offset < has.bars[i].length && length <= has.bars[i].length - offset)
            return true;
    }
    report_refusal("%s got a range that is in none of %s's memory resources", current_routine(),
                   device->settings->name);
    return false;
}

static void *map(NDIS_PHYSICAL_ADDRESS start, UINT length)
{
    AS_PARTS();
    return MmMapIoSpace(start, length, MmNonCached);
}

NDIS_STATUS NdisMMapIoSpace(PVOID *VirtualAddress, NDIS_HANDLE MiniportAdapterHandle,
                            NDIS_PHYSICAL_ADDRESS PhysicalAddress, UINT Length)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    const struct ndis_adapter *adapter = ndis_adapter_require_active(MiniportAdapterHandle);

    if (!adapter || !REQUIRE_POINTER(VirtualAddress))
        return NDIS_STATUS_FAILURE;
    *VirtualAddress = NULL;
    if (!is_own_resource(adapter->device, (uint64_t)PhysicalAddress.QuadPart, Length) ||
        fault_injected())
        return NDIS_STATUS_RESOURCES;

    OWNED_BY(halt_owner(adapter));
    struct ledger_row *row = ledger_new(&window_kind, sizeof *row);
    void *address = row ? map(PhysicalAddress, Length) : NULL;
    if (address && ledger_open(row, address, Length)) {
        *VirtualAddress = address;
        return NDIS_STATUS_SUCCESS;
    }
    if (address)
        MmUnmapIoSpace(address, Length);
    free(row);
    return NDIS_STATUS_RESOURCES;
}

VOID NdisMUnmapIoSpace(NDIS_HANDLE MiniportAdapterHandle, PVOID VirtualAddress, UINT Length)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct ledger_row *row = ndis_adapter_require(MiniportAdapterHandle)
                                 ? ledger_require(&window_kind, VirtualAddress)
                                 : NULL;

    if (!row)
        return;
    ledger_close(row);
    MmUnmapIoSpace(VirtualAddress, Length);
}

static ULONG move_config(NDIS_HANDLE handle, bool write, ULONG space, ULONG offset, void *buffer,
                         ULONG length)
{
    const struct ndis_adapter *adapter = ndis_adapter_require(handle);

    return adapter ? bus_move_config(adapter->device, write, space, buffer, offset, length) : 0;
}

ULONG NdisMGetBusData(NDIS_HANDLE NdisMiniportHandle, ULONG WhichSpace, ULONG Offset, PVOID Buffer,
                      ULONG Length)
{
    KERNEL_CALL(HIGH_LEVEL);
    return move_config(NdisMiniportHandle, false, WhichSpace, Offset, Buffer, Length);
}

ULONG NdisMSetBusData(NDIS_HANDLE NdisMiniportHandle, ULONG WhichSpace, ULONG Offset, PVOID Buffer,
                      ULONG Length)
{
    KERNEL_CALL(HIGH_LEVEL);
    return move_config(NdisMiniportHandle, true, WhichSpace, Offset, Buffer, Length);
}
