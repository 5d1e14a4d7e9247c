/* A miniport's registers, configuration space and MSI-X table. */
#include <stdlib.h>

#include "io/interrupt/messages.h"
#include "io/pnp/pnp.h"
#include "machine/bus.h"
#include "ndis/adapter.h"
#include "ndis/header.h"
#include "verify/fault.h"

static const struct ledger_kind window_kind = {
    .name = "register mapping",
    .release = "NdisMUnmapIoSpace",
    .opened = "mapped",
    .closed = "unmapped",
};

static bool is_own_resource(const struct machine_device *device, uint64_t start, uint64_t length)
{
    struct bar_location at;

    if (bus_find_bar(start, false, &at) && at.device == device && length <= at.room)
        return true;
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

NDIS_STATUS NdisMConfigMSIXTableEntry(NDIS_HANDLE NdisMiniportHandle,
                                      PNDIS_MSIX_CONFIG_PARAMETERS MSIXConfigParameters)
{
    KERNEL_CALL(HIGH_LEVEL);
    static const struct ndis_versioned_type type = {
        "NDIS_MSIX_CONFIG_PARAMETERS",
        NDIS_OBJECT_TYPE_DEFAULT,
        {0, NDIS_SIZEOF_MSIX_CONFIG_PARAMETERS_REVISION_1},
    };
    const struct ndis_adapter *adapter = ndis_adapter_require(NdisMiniportHandle);
    const NDIS_MSIX_CONFIG_PARAMETERS *given = MSIXConfigParameters;
    NTSTATUS status = STATUS_INVALID_PARAMETER;

    if (!adapter || !header_require(given, &type))
        return NDIS_STATUS_INVALID_PARAMETER;
    if (given->ConfigOperation == NdisMSIXTableConfigSetTableEntry) {
        require_irql_at_most(DISPATCH_LEVEL, RULE_IRQL_TOO_HIGH);
        status = msi_x_set_entry(adapter->device, given->TableEntry, given->MessageNumber);
    } else if ((ULONG)given->ConfigOperation < NdisMSIXTableConfigMax) {
        status = msi_x_mask_entry(adapter->device, given->TableEntry,
                                  given->ConfigOperation == NdisMSIXTableConfigMaskTableEntry);
    }
    return NT_SUCCESS(status) ? NDIS_STATUS_SUCCESS : NDIS_STATUS_INVALID_PARAMETER;
}
