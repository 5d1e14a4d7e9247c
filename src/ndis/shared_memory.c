/* NdisAllocateSharedMemory and NdisFreeSharedMemory. */
#include <stdlib.h>
#include <utlist.h>

#include "dma/shared_block.h"
#include "ke/call.h"
#include "ndis/adapter.h"
#include "ndis/header.h"
#include "verify/fault.h"

/* A row of its own, under the memory's address, lets reports on a bad access name it. */
struct block_memory {
    struct ledger_row row;
    struct shared_block shared;
};

/* Its address is the allocation handle, and that of its memory is the SharedMemoryHandle. */
struct ndis_block {
    struct ledger_row row;
    NDIS_HANDLE allocator;
    struct memory_owner *owner;
    struct block_memory *memory;
    struct ndis_block *prev, *next;
};

static void end_memory(struct block_memory *memory)
{
    shared_block_free(&memory->shared, &memory->row);
    ledger_close(&memory->row);
}

static void end_block(struct ledger_row *row)
{
    LOCKED(&memory_lock);
    struct ndis_block *block = (struct ndis_block *)row;

    DL_DELETE(block->owner->blocks, block);
    end_memory(block->memory);
    ledger_close(row);
}

/* A leak is reported once, for the allocation handle, and its discard ends the memory too. */
static const struct ledger_kind memory_kind = {
    .name = "shared memory",
    .is_memory = true,
    .overrun_rule = RULE_DMA_STRAY_WRITE,
};

static const struct ledger_kind block_kind = {
    .name = "shared memory block",
    .release = "NdisFreeSharedMemory",
    .discard = end_block,
};

static bool require_parameters(const NDIS_SHARED_MEMORY_PARAMETERS *parameters)
{
    static const struct versioned_type type = {
        "NDIS_SHARED_MEMORY_PARAMETERS",
        NDIS_OBJECT_TYPE_DEFAULT,
        {0, NDIS_SIZEOF_SHARED_MEMORY_PARAMETERS_REVISION_1,
         NDIS_SIZEOF_SHARED_MEMORY_PARAMETERS_REVISION_2},
    };

    if (!header_require(parameters, &type))
        return false;
    if (parameters->Flags & ~NDIS_SHARED_MEM_PARAMETERS_CONTIGUOUS)
        report(RULE_NDIS_BAD_PARAMETERS, "%s has unknown Flags: 0x%X", type.name,
               parameters->Flags);
    else if ((unsigned)parameters->Usage >= NdisSharedMemoryUsageMax)
        report(RULE_NDIS_BAD_PARAMETERS, "%s has the unknown Usage %d", type.name,
               parameters->Usage);
    else if (parameters->Length == 0)
        report(RULE_NDIS_BAD_PARAMETERS, "%s has a Length of 0", type.name);
    else
        return parameters->SGListBufferLength == 0 ||
               require_pointer(parameters->SGListBuffer, parameters->SGListBufferLength,
                               "SGListBuffer");
    return false;
}

static NDIS_NIC_SWITCH_VPORT_ID vport_of(const NDIS_SHARED_MEMORY_PARAMETERS *parameters)
{
    return parameters->Header.Revision >= NDIS_SHARED_MEMORY_PARAMETERS_REVISION_2
               ? parameters->VPortId
               : NDIS_DEFAULT_VPORT_ID;
}

static struct block_memory *allocate_memory(const struct ndis_adapter *adapter,
                                            const NDIS_SHARED_MEMORY_PARAMETERS *parameters)
{
    struct shared_request request =
        shared_request_for(adapter->dma, block_kind.name, parameters->Length);
    struct block_memory *memory = ledger_new(&memory_kind, sizeof *memory);

    request.layout = parameters->Flags & NDIS_SHARED_MEM_PARAMETERS_CONTIGUOUS ? LAYOUT_ONE_RANGE
                                                                               : LAYOUT_SCATTERED;
    shared_request_prefer(&request, parameters->PreferredNode);
    if (memory && shared_block_allocate(&memory->shared, &request)) {
        if (ledger_open(&memory->row, memory->shared.block.address, request.length))
            return memory;
        shared_block_free(&memory->shared, &memory->row);
    }
    free(memory);
    return NULL;
}

static bool list_has_room(const NDIS_SHARED_MEMORY_PARAMETERS *parameters,
                          const struct mapping *mapping)
{
    ULONG elements = mapping_elements(mapping, NULL);

    if (!parameters->SGListBuffer || parameters->SGListBufferLength >= list_size(elements))
        return true;
    report_refusal(
        "the block's list needs %zu bytes, for %u elements, but SGListBufferLength is %u",
        list_size(elements), elements, parameters->SGListBufferLength);
    return false;
}

static struct ndis_block *open_block(NDIS_HANDLE allocator, struct memory_owner *owner,
                                     struct block_memory *memory)
{
    struct ndis_block *block = ledger_new(&block_kind, sizeof *block);

    if (!block || !ledger_open(&block->row, block, memory->row.length)) {
        free(block);
        return NULL;
    }
    block->allocator = allocator;
    block->owner = owner;
    block->memory = memory;
    DL_APPEND(owner->blocks, block);
    return block;
}

static void fill_in(NDIS_SHARED_MEMORY_PARAMETERS *parameters, struct block_memory *memory)
{
    SCATTER_GATHER_LIST *list = parameters->SGListBuffer;

    parameters->SharedMemoryHandle = memory;
    parameters->VirtualAddress = memory->shared.block.address;
    if (list) {
        list->NumberOfElements = mapping_elements(&memory->shared.mapping, list->Elements);
        list->Reserved = 0;
    }
}

NDIS_STATUS NdisAllocateSharedMemory(NDIS_HANDLE NdisHandle,
                                     PNDIS_SHARED_MEMORY_PARAMETERS SharedMemoryParameters,
                                     PNDIS_HANDLE pAllocationHandle)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&memory_lock);
    NDIS_SHARED_MEMORY_PARAMETERS *parameters = SharedMemoryParameters;

    if (!REQUIRE_POINTER(pAllocationHandle))
        return NDIS_STATUS_INVALID_PARAMETER;
    *pAllocationHandle = NULL;

    struct ndis_adapter *adapter = ndis_adapter_require(NdisHandle);
    if (!adapter || !require_parameters(parameters))
        return NDIS_STATUS_INVALID_PARAMETER;

    struct memory_owner *owner =
        memory_owner_require(adapter, parameters->QueueId, vport_of(parameters));
    if (!owner)
        return NDIS_STATUS_INVALID_PARAMETER;

    struct block_memory *memory = fault_injected() ? NULL : allocate_memory(adapter, parameters);
    if (!memory)
        return NDIS_STATUS_RESOURCES;

    bool fits = list_has_room(parameters, &memory->shared.mapping);
    *pAllocationHandle = fits ? open_block(NdisHandle, owner, memory) : NULL;
    if (!*pAllocationHandle) {
        end_memory(memory);
        return fits ? NDIS_STATUS_RESOURCES : NDIS_STATUS_INVALID_PARAMETER;
    }
    fill_in(parameters, memory);
    return NDIS_STATUS_SUCCESS;
}

VOID NdisFreeSharedMemory(NDIS_HANDLE NdisHandle, NDIS_HANDLE AllocationHandle)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_block *block = ledger_require(&block_kind, AllocationHandle);

    if (!block)
        return;
    if (NdisHandle != block->allocator)
        report_about(RULE_NDIS_WRONG_HANDLE, &block->row,
                     "shared memory freed with handle %p, but allocated with %p", NdisHandle,
                     block->allocator);
    end_block(&block->row);
}
