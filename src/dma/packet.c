/* Mapping transfers into map registers, and flushing them. */
#include <utlist.h>

#include "dma/operations.h"
#include "dma/registers.h"
#include "mm/mdl.h"
#include "verify/fault.h"

static size_t range_end(const struct dma_range *range)
{
    return range->offset + range->length;
}

static void report_about_transfer(enum rule rule, const struct dma_transfer *transfer,
                                  const char *message)
{
    struct finding finding;

    finding_begin(&finding, rule, "%s %s", current_routine(), message);
    transfer_explain(&finding, transfer);
    finding_submit(&finding);
}

static struct dma_transfer *map_range(struct dma_map_registers *registers,
                                      const struct dma_range *range, enum device_access access,
                                      ULONG count, ULONG flags)
{
    struct dma_transfer *transfer =
        transfer_begin(registers->request.object.adapter, range, access, flags, "mapped transfer");

    if (transfer) {
        transfer->registers = count;
        registers->in_use += count;
        DL_APPEND(registers->transfers, transfer);
    }
    return transfer;
}

/* MapTransfer takes a single MDL, and never follows its chain. */
static bool require_within_mdl(const struct dma_range *range)
{
    const MDL *mdl = range->mdl;

    if (range_end(range) <= mdl->ByteCount)
        return true;

    bool crosses_page = pages_spanned(mdl->ByteOffset, range_end(range)) >
                        pages_spanned(mdl->ByteOffset, mdl->ByteCount);
    report(crosses_page ? RULE_DMA_OUTSIDE_MDL : RULE_DMA_BUFFER_TOO_SHORT,
           "%s got %zu bytes at offset %zu, but the MDL has only %u", current_routine(),
           range->length, range->offset, mdl->ByteCount);
    return false;
}

/* A transfer that goes on where the last one ended, within a page, goes on in its register. */
static ULONG registers_needed(const struct dma_map_registers *registers,
                              const struct dma_range *range)
{
    const struct dma_range *last = registers->transfers ? &registers->transfers->prev->range : NULL;
    size_t start = BYTE_OFFSET(range->mdl->ByteOffset + range->offset);
    bool shares = start && last && last->mdl == range->mdl && range_end(last) == range->offset;

    return (ULONG)pages_spanned(start, range->length) - shares;
}

static ULONG registers_left(const struct dma_map_registers *registers)
{
    ULONG count = registers->request.terms.registers;

    return count - min(count, registers->in_use);
}

/* A device with scatter/gather is given one physical run, or what the registers hold of it. */
static void shorten(struct dma_range *range, const struct dma_map_registers *registers)
{
    size_t start = BYTE_OFFSET(range_first_address(range));
    size_t room = (size_t)registers_left(registers) * PAGE_SIZE;

    range->length = range_first_run(range);
    if (room && registers_needed(registers, range) > registers_left(registers))
        range->length = room - start;
}

/* Neither mistake stops the transfer, so that the driver's loop over it still ends. */
static void check_room(const struct dma_map_registers *registers, const struct dma_range *range,
                       ULONG needed)
{
    const struct dma_transfer *other;

    DL_FOREACH (registers->transfers, other) {
        if (other->range.mdl == range->mdl && other->range.offset < range_end(range) &&
            range->offset < range_end(&other->range)) {
            report_about_transfer(RULE_DMA_MAPPED_TWICE, other,
                                  "got bytes that are mapped already");
            return;
        }
    }
    if (needed > registers->request.terms.registers)
        report_about(RULE_DMA_REGISTERS_EXCEEDED, &registers->request.object.row,
                     "the transfer needs %u map registers, but %u were allocated", needed,
                     registers->request.terms.registers);
    else if (needed > registers_left(registers))
        report_about_transfer(RULE_DMA_NOT_FLUSHED, registers->transfers,
                              "needs map registers that an earlier transfer still has");
}

PHYSICAL_ADDRESS MapTransfer(PDMA_ADAPTER DmaAdapter, PMDL Mdl, PVOID MapRegisterBase,
                             PVOID CurrentVa, PULONG Length, BOOLEAN WriteToDevice)
{
    DMA_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct dma_map_registers *registers = registers_require(DmaAdapter, MapRegisterBase);
    enum device_access access = access_for(WriteToDevice);
    struct dma_range range;

    if (!registers || !REQUIRE_POINTER(Length) ||
        !range_from_address(&range, Mdl, CurrentVa, *Length) || !require_within_mdl(&range))
        return (PHYSICAL_ADDRESS){.QuadPart = 0};
    if (range.length && registers->request.object.adapter->traits.scatter_gather)
        shorten(&range, registers);
    if (!range_require_mappable(&range, access))
        return (PHYSICAL_ADDRESS){.QuadPart = 0};

    ULONG needed = registers_needed(registers, &range);
    check_room(registers, &range, needed);

    /* It has no way to fail, so DMA_FAIL_ON_BOUNCE does not apply. */
    ULONG flags = TRANSFER_ONE_RANGE | (registers->request.terms.flags & DMA_ZERO_BUFFERS);
    const struct dma_transfer *transfer = map_range(registers, &range, access, needed, flags);
    if (!transfer) {
        report_limit("MapTransfer cannot fail on Windows, but there is no room to map the buffer");
        return (PHYSICAL_ADDRESS){.QuadPart = 0};
    }
    *Length = (ULONG)range.length;
    return mapping_start(transfer_mapping(transfer));
}

static bool require_list_buffer(const SCATTER_GATHER_LIST *list, ULONG size,
                                PDMA_COMPLETION_ROUTINE routine)
{
    if (routine)
        report(RULE_BAD_ARGUMENT, "a bus master must pass no DmaCompletionRoutine");
    else if (list && size < list_size(1))
        report(RULE_BAD_ARGUMENT, "a list buffer of %u bytes has no room for an element", size);
    else
        return require_pointer(list, size, "ScatterGatherBuffer");
    return false;
}

/* Maps as much of the range as the registers and the list can take, and shortens it to that. */
static NTSTATUS map_into_list(struct dma_map_registers *registers, struct dma_range *range,
                              enum device_access access, SCATTER_GATHER_LIST *list, ULONG size)
{
    ULONG capacity = (ULONG)((size - list_size(0)) / sizeof(SCATTER_GATHER_ELEMENT));
    struct dma_range_cost cost = range_measure_within(range, registers->request.object.adapter,
                                                      registers->request.terms.registers, capacity);

    if (cost.length == 0) {
        report_about(RULE_DMA_REGISTERS_EXCEEDED, &registers->request.object.row,
                     "the transfer needs map registers, but 0 were allocated");
        return STATUS_INSUFFICIENT_RESOURCES;
    }
    range->length = cost.length;
    if (!range_require_mappable(range, access))
        return STATUS_INVALID_PARAMETER;

    const struct dma_transfer *transfer =
        fault_injected()
            ? NULL
            : map_range(registers, range, access, cost.registers, registers->request.terms.flags);
    if (!transfer)
        return STATUS_INSUFFICIENT_RESOURCES;
    transfer_write_list(transfer, list);
    return STATUS_SUCCESS;
}

NTSTATUS MapTransferEx(PDMA_ADAPTER DmaAdapter, PMDL Mdl, PVOID MapRegisterBase, ULONGLONG Offset,
                       ULONG DeviceOffset, PULONG Length, BOOLEAN WriteToDevice,
                       PSCATTER_GATHER_LIST ScatterGatherBuffer, ULONG ScatterGatherBufferLength,
                       PDMA_COMPLETION_ROUTINE DmaCompletionRoutine, PVOID CompletionContext)
{
    DMA_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct dma_map_registers *registers = registers_require(DmaAdapter, MapRegisterBase);

    (void)DeviceOffset;
    (void)CompletionContext;
    if (!registers || !REQUIRE_POINTER(Length) ||
        !require_list_buffer(ScatterGatherBuffer, ScatterGatherBufferLength, DmaCompletionRoutine))
        return STATUS_INVALID_PARAMETER;

    struct dma_range range = {Mdl, Offset, *Length};
    if (!range_require(&range))
        return STATUS_INVALID_PARAMETER;
    if (registers->transfers)
        report_about_transfer(RULE_DMA_NOT_FLUSHED, registers->transfers,
                              "was called again with no FlushAdapterBuffersEx between");
    /* The registers are loaded anew, and what the last transfer left in them is lost. */
    while (registers->transfers)
        registers_unmap(registers, registers->transfers, 0);
    ScatterGatherBuffer->NumberOfElements = 0;
    if (range.length == 0)
        return STATUS_SUCCESS;

    NTSTATUS status = map_into_list(registers, &range, access_for(WriteToDevice),
                                    ScatterGatherBuffer, ScatterGatherBufferLength);
    if (NT_SUCCESS(status))
        *Length = (ULONG)range.length;
    return status;
}

static struct dma_transfer *transfer_at(const struct dma_map_registers *registers, const MDL *mdl,
                                        size_t offset)
{
    struct dma_transfer *transfer;

    DL_FOREACH (registers->transfers, transfer) {
        if (transfer->range.mdl == mdl && transfer->range.offset == offset)
            break;
    }
    return transfer;
}

static void report_flush_of_nothing(const struct dma_map_registers *registers)
{
    if (registers->transfers)
        report_about_transfer(RULE_DMA_FLUSH_MISMATCH, registers->transfers,
                              "got an MDL and a position at which no mapped transfer starts");
    else
        report_about(RULE_DMA_FLUSH_UNMAPPED, &registers->request.object.row,
                     "%s was called, but nothing is mapped in these registers", current_routine());
}

static void report_long_flush(const struct dma_map_registers *registers, size_t length,
                              size_t mapped)
{
    bool overruns = length > (size_t)registers->request.terms.registers * PAGE_SIZE;

    report_about(overruns ? RULE_DMA_REGISTERS_EXCEEDED : RULE_DMA_FLUSH_MISMATCH,
                 &registers->request.object.row, "%s got a length of %zu, but %zu bytes are mapped",
                 current_routine(), length, mapped);
}

/*
 * Ends the transfers that follow one another from the start of the range. A flush that stops just
 * where one starts leaves that one for a flush of its own. One that stops anywhere else comes from
 * a device that moved fewer bytes than were mapped, and ends them all.
 */
static bool flush(struct dma_map_registers *registers, const struct dma_range *range,
                  BOOLEAN write_to_device)
{
    struct dma_transfer *transfer = transfer_at(registers, range->mdl, range->offset);
    size_t done = 0;

    if (!transfer) {
        report_flush_of_nothing(registers);
        return false;
    }
    transfer_check_direction(transfer, write_to_device);
    do {
        size_t flushed = range->length - min(done, range->length);

        done += transfer->range.length;
        registers_unmap(registers, transfer, flushed);
    } while (done != range->length &&
             (transfer = transfer_at(registers, range->mdl, range->offset + done)));
    if (done < range->length)
        report_long_flush(registers, range->length, done);
    return true;
}

BOOLEAN FlushAdapterBuffers(PDMA_ADAPTER DmaAdapter, PMDL Mdl, PVOID MapRegisterBase,
                            PVOID CurrentVa, ULONG Length, BOOLEAN WriteToDevice)
{
    DMA_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct dma_map_registers *registers = registers_require(DmaAdapter, MapRegisterBase);
    struct dma_range range;

    return registers && range_from_address(&range, Mdl, CurrentVa, Length) &&
           flush(registers, &range, WriteToDevice);
}

NTSTATUS FlushAdapterBuffersEx(PDMA_ADAPTER DmaAdapter, PMDL Mdl, PVOID MapRegisterBase,
                               ULONGLONG Offset, ULONG Length, BOOLEAN WriteToDevice)
{
    DMA_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct dma_map_registers *registers = registers_require(DmaAdapter, MapRegisterBase);
    struct dma_range range = {Mdl, Offset, Length};

    if (!registers || !mdl_require(Mdl))
        return STATUS_INVALID_PARAMETER;
    /* MapTransferEx may map no bytes, and must be followed by a flush even then. */
    if (Length == 0 && !registers->transfers)
        return STATUS_SUCCESS;
    return flush(registers, &range, WriteToDevice) ? STATUS_SUCCESS : STATUS_INVALID_PARAMETER;
}
