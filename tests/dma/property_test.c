/*
 * Random valid sequences of allocate, lock, map, transfer and free, on every built-in machine. The
 * model is a plain copy of each buffer. Every byte must match it, and nothing may be reported.
 */
#include <glob.h>
#include <ndis.h>
#include <stdlib.h>
#include <string.h>

#include "support/dma.h"

enum {
    SLOTS = 6,
    STEPS = 1500,
    LONGEST = 12 * PAGE_SIZE,
    MOST_REGISTERS = 14, /* for that many bytes in two MDLs; every machine has as many */
};

enum memory {
    POOL,
    PAGED_POOL,
    USER,
    HEAP,
    COMMON,
    NDIS_BLOCK,
    MEMORY_KINDS
};
enum stage {
    EMPTY,
    ALLOCATED,
    LOCKED,
    LISTED,
    MAPPED
};

/* For a list of that many elements, and what the system keeps behind it. */
typedef ULONG64 list_room[(sizeof(SCATTER_GATHER_LIST) +
                           (MOST_REGISTERS + 1) * sizeof(SCATTER_GATHER_ELEMENT)) /
                          sizeof(ULONG64)];
#define LIST_IN(room) ((SCATTER_GATHER_LIST *)(room))

static struct slot {
    enum stage stage;
    enum memory memory;
    UCHAR *allocation, *bytes;
    ULONG length;
    list_room shared; /* where the device finds a common buffer or an NDIS block */
    NDIS_HANDLE block;
    PMDL mdl; /* a chain of one or two */

    ULONG start, count; /* the part that is lent to the device */
    BOOLEAN to_device;
    PSCATTER_GATHER_LIST list; /* NULL while the request waits */
    PVOID base;
    ULONG registers;
    list_room room;
    UCHAR context[DMA_TRANSFER_CONTEXT_SIZE_V1];
    UCHAR model[LONGEST];
} slots[SLOTS];

static unsigned short random_state[3];
static size_t transfers;

static ULONG below(ULONG limit)
{
    return (ULONG)nrand48(random_state) % limit;
}

static bool has_version_3(void)
{
    return dma_adapter->DmaOperations->MapTransferEx;
}

static void *allocate_common(struct slot *slot)
{
    SCATTER_GATHER_LIST *list = LIST_IN(slot->shared);

    list->NumberOfElements = 1;
    list->Elements[0].Length = slot->length;
    return DMA(AllocateCommonBuffer, slot->length, &list->Elements[0].Address, TRUE);
}

static void *allocate_block(struct slot *slot)
{
    NDIS_SHARED_MEMORY_PARAMETERS parameters = {
        .Header = {NDIS_OBJECT_TYPE_DEFAULT, NDIS_SHARED_MEMORY_PARAMETERS_REVISION_2,
                   sizeof parameters},
        .Flags = below(2) ? NDIS_SHARED_MEM_PARAMETERS_CONTIGUOUS : 0,
        .Length = slot->length,
        .SGListBufferLength = sizeof slot->shared,
        .SGListBuffer = LIST_IN(slot->shared)};

    assert_success(NdisAllocateSharedMemory(pinion_ndis_adapter(pdo), &parameters, &slot->block));
    return parameters.VirtualAddress;
}

static void allocate(struct slot *slot)
{
    ULONG offset = below(2) * below(PAGE_SIZE);

    slot->memory = below(MEMORY_KINDS);
    slot->length = 1 + below(below(2) ? LONGEST : 300);
    if (slot->memory >= COMMON)
        offset = 0;

    ULONG size = offset + slot->length;
    if (slot->memory == COMMON)
        slot->allocation = allocate_common(slot);
    else if (slot->memory == NDIS_BLOCK)
        slot->allocation = allocate_block(slot);
    else if (slot->memory == USER)
        slot->allocation = pinion_user_alloc(size);
    else if (slot->memory == HEAP)
        slot->allocation = malloc(size);
    else
        slot->allocation = ExAllocatePool2(
            slot->memory == POOL ? POOL_FLAG_NON_PAGED : POOL_FLAG_PAGED, size, TEST_TAG);
    assert_non_null(slot->allocation);
    slot->bytes = slot->allocation + offset;
    fill_pattern(slot->model, slot->length, below(256));
    memcpy(slot->bytes, slot->model, slot->length);
    slot->stage = ALLOCATED;
}

static void release(struct slot *slot)
{
    assert_memory_equal(slot->bytes, slot->model, slot->length);
    if (slot->memory >= COMMON) {
        UCHAR seen[LONGEST];

        assert_int_equal(device_reads_list(LIST_IN(slot->shared), seen), slot->length);
        assert_memory_equal(seen, slot->model, slot->length);
    }
    if (slot->memory == COMMON)
        DMA(FreeCommonBuffer, slot->length, LIST_IN(slot->shared)->Elements[0].Address, slot->bytes,
            TRUE);
    else if (slot->memory == NDIS_BLOCK)
        NdisFreeSharedMemory(pinion_ndis_adapter(pdo), slot->block);
    else if (slot->memory == USER)
        assert_true(pinion_user_free(slot->allocation));
    else if (slot->memory == HEAP)
        free(slot->allocation);
    else
        ExFreePool(slot->allocation);
    slot->stage = EMPTY;
}

static void lock(struct slot *slot)
{
    ULONG first = below(2) ? slot->length : 1 + below(slot->length);

    slot->mdl = lock_buffer(slot->bytes, first);
    if (first < slot->length)
        slot->mdl->Next = lock_buffer(slot->bytes + first, slot->length - first);
    slot->stage = LOCKED;
}

static void unlock(struct slot *slot)
{
    if (slot->mdl->Next)
        unlock_buffer(slot->mdl->Next);
    unlock_buffer(slot->mdl);
    slot->stage = ALLOCATED;
}

static IO_ALLOCATION_ACTION keep_registers(PDEVICE_OBJECT device, PIRP irp, PVOID base, PVOID slot)
{
    (void)device;
    (void)irp;
    ((struct slot *)slot)->base = base;
    return DeallocateObjectKeepRegisters;
}

static bool any_is_mapped(void)
{
    for (size_t i = 0; i < SLOTS; i++) {
        if (slots[i].stage == MAPPED)
            return true;
    }
    return false;
}

static NTSTATUS ask_for_list(struct slot *slot)
{
    PMDL mdl = slot->start < slot->mdl->ByteCount ? slot->mdl : slot->mdl->Next;
    UCHAR *start = slot->bytes + slot->start;
    ULONG size;

    if (has_version_3() && below(3) == 0) {
        assert_success(DMA(InitializeDmaTransferContext, slot->context));
        return DMA(GetScatterGatherListEx, pdo, slot->context, slot->mdl, slot->start, slot->count,
                   0, keep_list, &slot->list, slot->to_device, NULL, NULL, NULL);
    }
    if (below(2))
        return DMA(GetScatterGatherList, pdo, mdl, start, slot->count, keep_list, &slot->list,
                   slot->to_device);
    assert_success(DMA(CalculateScatterGatherList, mdl, start, slot->count, &size, NULL));
    assert_in_range(size, 1, sizeof slot->room);
    return DMA(BuildScatterGatherList, pdo, mdl, start, slot->count, keep_list, &slot->list,
               slot->to_device, slot->room, size);
}

static void lend(struct slot *slot)
{
    bool can_map = !any_is_mapped() && (has_version_3() || !slot->mdl->Next);

    slot->start = below(slot->length);
    slot->count = 1 + below(slot->length - slot->start);
    slot->to_device = (BOOLEAN)below(2);
    slot->list = slot->base = NULL;
    slot->registers = 1 + below(MOST_REGISTERS);
    slot->stage = can_map && below(2) ? MAPPED : LISTED;
    AT_DISPATCH {
        if (slot->stage == MAPPED)
            assert_success(DMA(AllocateAdapterChannel, pdo, slot->registers, keep_registers, slot));
        else
            assert_success(ask_for_list(slot));
    }
}

static void move_bytes(struct slot *slot, const SCATTER_GATHER_LIST *list, ULONG start, ULONG count)
{
    UCHAR seen[LONGEST];

    if (slot->to_device) {
        assert_int_equal(device_reads_list(list, seen), count);
        assert_memory_equal(seen, slot->model + start, count);
    } else {
        fill_pattern(slot->model + start, count, below(256));
        assert_int_equal(device_writes_list(list, slot->model + start), count);
    }
    transfers++;
}

/* These two move as much of `count` bytes as the registers take, and return how many that is. */

static ULONG move_part(struct slot *slot, ULONG start, ULONG count)
{
    SCATTER_GATHER_LIST *list = LIST_IN(slot->room);
    UCHAR *first = slot->bytes + start;

    count = min(count, slot->registers * PAGE_SIZE - BYTE_OFFSET(first));
    list->NumberOfElements = 0;
    for (ULONG done = 0, length; done < count; done += length) {
        length = count - done;

        PHYSICAL_ADDRESS logical =
            DMA(MapTransfer, slot->mdl, slot->base, first + done, &length, slot->to_device);
        list->Elements[list->NumberOfElements++] = (SCATTER_GATHER_ELEMENT){logical, length};
    }
    move_bytes(slot, list, start, count);
    assert_true(DMA(FlushAdapterBuffers, slot->mdl, slot->base, first, count, slot->to_device));
    return count;
}

static ULONG move_part_ex(struct slot *slot, ULONG start, ULONG count)
{
    ULONG size = sizeof slot->room - below(MOST_REGISTERS) * sizeof(SCATTER_GATHER_ELEMENT);

    assert_success(DMA(MapTransferEx, slot->mdl, slot->base, start, 0, &count, slot->to_device,
                       LIST_IN(slot->room), size, NULL, NULL));
    assert_int_not_equal(count, 0);
    move_bytes(slot, LIST_IN(slot->room), start, count);
    assert_success(
        DMA(FlushAdapterBuffersEx, slot->mdl, slot->base, start, count, slot->to_device));
    return count;
}

static void transfer_by_registers(struct slot *slot)
{
    bool is_ex = has_version_3() && (slot->mdl->Next || below(2));

    for (ULONG done = 0; done < slot->count;)
        done += (is_ex ? move_part_ex : move_part)(slot, slot->start + done, slot->count - done);
    AT_DISPATCH
        DMA(FreeMapRegisters, slot->base, slot->registers);
}

static void finish_if_served(struct slot *slot)
{
    pinion_drain();
    if (slot->list) {
        move_bytes(slot, slot->list, slot->start, slot->count);
        put_list(slot->list, slot->to_device);
    } else if (slot->base) {
        transfer_by_registers(slot);
    } else {
        return;
    }
    assert_memory_equal(slot->bytes, slot->model, slot->length);
    slot->stage = LOCKED;
}

static void step(struct slot *slot, bool onward)
{
    if (slot->stage > LOCKED) {
        finish_if_served(slot);
    } else if (slot->stage == LOCKED && onward) {
        lend(slot);
    } else if (slot->stage == LOCKED) {
        unlock(slot);
    } else if (slot->stage == ALLOCATED && onward) {
        lock(slot);
    } else if (slot->stage == ALLOCATED) {
        release(slot);
    } else if (onward) {
        allocate(slot);
    }
}

static void run(const char *machine, unsigned short seed)
{
    DEVICE_DESCRIPTION description = {.Version = strcmp(machine, "legacy") == 0 ? 2 : 3,
                                      .Master = TRUE,
                                      .ScatterGather = seed % 2,
                                      .Dma32BitAddresses = TRUE,
                                      .Dma64BitAddresses = seed / 2 % 2,
                                      .DmaAddressWidth = seed / 2 % 2 ? 64 : 32,
                                      .MaximumLength = (MOST_REGISTERS - 1) * PAGE_SIZE};

    print_message("machine %s, seed %u\n", machine, seed);
    memcpy(random_state, (unsigned short[3]){seed, seed, seed}, sizeof random_state);
    transfers = 0;
    start_described(machine, description);
    for (int i = 0; i < STEPS; i++)
        step(&slots[below(SLOTS)], below(3));
    /* Each round serves at least one waiting request, and three more empty its slot. */
    for (int i = 0; i < (SLOTS + 3) * SLOTS; i++)
        step(&slots[i % SLOTS], false);
    assert_true(transfers > STEPS / 10);
}

/* Four seeds in a row give a device with scatter/gather and without, of 32 bits and of 64. */
static void run_each_device(const char *machine)
{
    static unsigned short seed;

    for (int i = 0; i < 4; i++)
        run(machine, seed++);
}

TEST(every_byte_matches_the_model)
{
    glob_t files;

    assert_int_equal(glob(MACHINES_FOLDER "/*.ini", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        *strrchr(files.gl_pathv[i], '.') = '\0';
        run_each_device(strrchr(files.gl_pathv[i], '/') + 1);
    }
    globfree(&files);
    run_each_device("scarce,late,iommu");
    run_each_device("verify=off");
}

RUN_TESTS(DMA_CASE(every_byte_matches_the_model))
