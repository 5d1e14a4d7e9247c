/*
 * Random valid sequences of allocate, lock, map, transfer and free, on every built-in machine. The
 * model is a plain copy of each buffer. Every byte must match it, and nothing may be reported.
 */
#include <stdlib.h>
#include <string.h>

#include "support/dma.h"

enum {
    SLOTS = 6,
    STEPS = 1500,
    LONGEST = 12 * PAGE_SIZE, /* it spans no more registers than any machine has */
};

enum memory {
    POOL,
    PAGED_POOL,
    USER,
    HEAP,
    COMMON,
    MEMORY_KINDS
};
enum stage {
    EMPTY,
    ALLOCATED,
    LOCKED,
    LISTED,
    MAPPED
};

static struct slot {
    enum stage stage;
    enum memory memory;
    UCHAR *allocation, *bytes;
    ULONG length;
    PHYSICAL_ADDRESS logical; /* of a common buffer */
    PMDL mdl;

    ULONG start, count; /* the part that is lent to the device */
    BOOLEAN to_device;
    PSCATTER_GATHER_LIST list; /* NULL while the request waits */
    PVOID base;
    UCHAR model[LONGEST];
} slots[SLOTS];

static unsigned short random_state[3];
static size_t transfers;

static ULONG below(ULONG limit)
{
    return (ULONG)nrand48(random_state) % limit;
}

static void allocate(struct slot *slot)
{
    ULONG offset = below(2) * below(PAGE_SIZE);

    slot->memory = below(MEMORY_KINDS);
    slot->length = 1 + below(below(2) ? LONGEST : 300);
    if (slot->memory == COMMON)
        offset = 0;

    ULONG size = offset + slot->length;
    if (slot->memory == COMMON)
        slot->allocation = DMA(AllocateCommonBuffer, size, &slot->logical, TRUE);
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
    if (slot->memory == COMMON) {
        UCHAR seen[LONGEST];

        assert_success(pinion_dma_read(pdo, slot->logical, seen, slot->length));
        assert_memory_equal(seen, slot->model, slot->length);
        DMA(FreeCommonBuffer, slot->length, slot->logical, slot->allocation, TRUE);
    } else if (slot->memory == USER) {
        assert_true(pinion_user_free(slot->allocation));
    } else if (slot->memory == HEAP) {
        free(slot->allocation);
    } else {
        ExFreePool(slot->allocation);
    }
    slot->stage = EMPTY;
}

static IO_ALLOCATION_ACTION keep_registers(PDEVICE_OBJECT device, PIRP irp, PVOID base, PVOID slot)
{
    (void)device;
    (void)irp;
    ((struct slot *)slot)->base = base;
    return DeallocateObjectKeepRegisters;
}

static ULONG registers_of(const struct slot *slot)
{
    return ADDRESS_AND_SIZE_TO_SPAN_PAGES(slot->bytes + slot->start, slot->count);
}

static bool any_is_mapped(void)
{
    for (size_t i = 0; i < SLOTS; i++) {
        if (slots[i].stage == MAPPED)
            return true;
    }
    return false;
}

static void lend(struct slot *slot)
{
    slot->start = below(slot->length);
    slot->count = 1 + below(slot->length - slot->start);
    slot->to_device = (BOOLEAN)below(2);
    slot->list = slot->base = NULL;
    slot->stage = below(2) && !any_is_mapped() ? MAPPED : LISTED;
    AT_DISPATCH {
        if (slot->stage == MAPPED)
            assert_success(
                DMA(AllocateAdapterChannel, pdo, registers_of(slot), keep_registers, slot));
        else
            assert_success(DMA(GetScatterGatherList, pdo, slot->mdl, slot->bytes + slot->start,
                               slot->count, keep_list, &slot->list, slot->to_device));
    }
}

static void move_bytes(struct slot *slot, const SCATTER_GATHER_LIST *list)
{
    UCHAR seen[LONGEST];

    if (slot->to_device) {
        assert_int_equal(device_reads_list(list, seen), slot->count);
        assert_memory_equal(seen, slot->model + slot->start, slot->count);
    } else {
        fill_pattern(slot->model + slot->start, slot->count, below(256));
        assert_int_equal(device_writes_list(list, slot->model + slot->start), slot->count);
    }
    transfers++;
}

static void transfer_by_registers(struct slot *slot)
{
    UCHAR *start = slot->bytes + slot->start;
    SCATTER_GATHER_LIST *list =
        calloc(1, sizeof *list + registers_of(slot) * sizeof *list->Elements);

    for (ULONG done = 0, length; done < slot->count; done += length) {
        length = slot->count - done;

        PHYSICAL_ADDRESS logical =
            DMA(MapTransfer, slot->mdl, slot->base, start + done, &length, slot->to_device);
        list->Elements[list->NumberOfElements++] = (SCATTER_GATHER_ELEMENT){logical, length};
    }
    move_bytes(slot, list);
    free(list);
    assert_true(
        DMA(FlushAdapterBuffers, slot->mdl, slot->base, start, slot->count, slot->to_device));
    AT_DISPATCH
        DMA(FreeMapRegisters, slot->base, registers_of(slot));
}

static void finish_if_served(struct slot *slot)
{
    pinion_drain();
    if (slot->list) {
        move_bytes(slot, slot->list);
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
        unlock_buffer(slot->mdl);
        slot->stage = ALLOCATED;
    } else if (slot->stage == ALLOCATED && onward) {
        slot->mdl = lock_buffer(slot->bytes, slot->length);
        slot->stage = LOCKED;
    } else if (slot->stage == ALLOCATED) {
        release(slot);
    } else if (onward) {
        allocate(slot);
    }
}

static void run(const char *machine, unsigned short seed)
{
    DEVICE_DESCRIPTION description = {.Version = DEVICE_DESCRIPTION_VERSION2,
                                      .Master = TRUE,
                                      .ScatterGather = seed % 2,
                                      .Dma32BitAddresses = TRUE,
                                      .Dma64BitAddresses = seed / 2 % 2,
                                      .MaximumLength = LONGEST};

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

TEST(every_byte_matches_the_model)
{
    const char *const machines[] = {
        "default", "nolowmem",  "iommu",  "fragmented",        "numa",      "scarce",
        "late",    "read-sink", "legacy", "scarce,late,iommu", "verify=off"};
    unsigned short seed = 0;

    /* Four seeds in a row give a device with scatter/gather and without, of 32 bits and of 64. */
    for (size_t i = 0; i < 4 * ARRAYSIZE(machines); i++)
        run(machines[i / 4], seed++);
}

RUN_TESTS(DMA_CASE(every_byte_matches_the_model))
