/* A miniport's I/O ports. Its NdisRaw routines are those of the kernel. */
#include "machine/bus.h"
#include "ndis/adapter.h"
#include "verify/fault.h"

static const struct ledger_kind range_kind = {
    .name = "port range",
    .release = "NdisMDeregisterIoPortRange",
    .opened = "registered",
    .closed = "deregistered",
};

NDIS_STATUS NdisMRegisterIoPortRange(PVOID *PortOffset, NDIS_HANDLE MiniportAdapterHandle,
                                     UINT InitialPort, UINT NumberOfPorts)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    const struct ndis_adapter *adapter = ndis_adapter_require_active(MiniportAdapterHandle);
    void *base = (void *)(uintptr_t)InitialPort;
    struct bar_location at;

    if (!adapter || !REQUIRE_POINTER(PortOffset))
        return NDIS_STATUS_FAILURE;
    *PortOffset = NULL;
    if (!bus_find_bar(InitialPort, true, &at) || at.device != adapter->device ||
        NumberOfPorts > at.room) {
        report_refusal("%s got a range that is in none of %s's port resources", current_routine(),
                       adapter->device->settings->name);
        return NDIS_STATUS_FAILURE;
    }
    if (ledger_find(&range_kind, base))
        return NDIS_STATUS_RESOURCE_CONFLICT;

    OWNED_BY(halt_owner(adapter));
    struct ledger_row *row = fault_injected() ? NULL : ledger_new(&range_kind, sizeof *row);
    if (!row || !ledger_open(row, base, NumberOfPorts)) {
        free(row);
        return NDIS_STATUS_RESOURCES;
    }
    *PortOffset = base;
    return NDIS_STATUS_SUCCESS;
}

VOID NdisMDeregisterIoPortRange(NDIS_HANDLE MiniportAdapterHandle, UINT InitialPort,
                                UINT NumberOfPorts, PVOID PortOffset)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct ledger_row *row = ndis_adapter_require(MiniportAdapterHandle)
                                 ? ledger_require(&range_kind, PortOffset)
                                 : NULL;

    if (!row)
        return;
    if (InitialPort != (uintptr_t)PortOffset || NumberOfPorts != row->length)
        report_about(RULE_REGISTER_RANGE, row,
                     "%s got %u ports from 0x%X, but %zu from 0x%zX were registered",
                     current_routine(), NumberOfPorts, InitialPort, row->length,
                     (size_t)PortOffset);
    ledger_close(row);
}
