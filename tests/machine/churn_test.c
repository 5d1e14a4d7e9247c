/* Random allocations on small machines: no frame is given twice, and every frame comes back. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "support/memory.h"

enum {
    SLOTS = 64,
    STEPS = 1500,
    THREADS = 3
};

struct slot {
    char *address;
    size_t length;
    enum {
        POOL,
        CONTIGUOUS,
        PAGES,
        LOCKED,
        KINDS
    } kind;
    PMDL mdl;
};

static bool fill_slot(struct slot *slot)
{
    if (slot->kind == POOL)
        return (slot->address = ExAllocatePool(PagedPool, slot->length));
    if (slot->kind == CONTIGUOUS)
        return (slot->address = MmAllocateContiguousMemory(slot->length, ANYWHERE));
    slot->mdl = slot->kind == PAGES ? allocate_pages(slot->length)
                                    : lock_buffer(user_buffer(slot->length), slot->length);
    return (slot->address = MmGetSystemAddressForMdlSafe(slot->mdl, HighPagePriority));
}

static void empty_slot(struct slot *slot)
{
    if (slot->kind == POOL) {
        ExFreePool(slot->address);
    } else if (slot->kind == CONTIGUOUS) {
        MmFreeContiguousMemory(slot->address);
    } else if (slot->kind == PAGES) {
        free_pages(slot->mdl);
    } else {
        pinion_user_free(MmGetMdlVirtualAddress(slot->mdl));
        unlock_buffer(slot->mdl);
    }
    slot->address = NULL;
}

/* A frame that was given twice would show the device another block's bytes. */
static bool is_intact(const struct slot *slot, UCHAR mark)
{
    for (size_t at = 0; slot->kind != POOL && at < slot->length; at += PAGE_SIZE) {
        UCHAR seen = 0;

        pinion_dma_read(pinion_device(NULL), MmGetPhysicalAddress(slot->address + at), &seen, 1);
        if (seen != mark)
            return false;
    }
    return is_filled_with(slot->address, slot->length, mark);
}

/* Returns how many blocks were missing or damaged. */
static void *churn(void *thread)
{
    struct slot slots[SLOTS] = {0};
    unsigned seed = (unsigned)(uintptr_t)thread;
    uintptr_t faults = 0;

    for (size_t step = 0; step < STEPS + SLOTS; step++) {
        size_t index = step < STEPS ? (size_t)rand_r(&seed) % SLOTS : step - STEPS;
        UCHAR mark = (UCHAR)((uintptr_t)thread * SLOTS + index + 1);
        struct slot *slot = &slots[index];

        if (slot->address) {
            faults += !is_intact(slot, mark);
            empty_slot(slot);
        } else if (step < STEPS) {
            slot->kind = rand_r(&seed) % KINDS;
            slot->length = 1 + (size_t)rand_r(&seed) % (64U << rand_r(&seed) % 10);
            if (fill_slot(slot))
                memset(slot->address, mark, slot->length);
            faults += !slot->address;
        }
    }
    return (void *)faults;
}

static size_t free_bytes(void)
{
    PMDL all = allocate_pages(GIB);
    size_t size = MmGetMdlByteCount(all);

    free_pages(all);
    return size;
}

TEST(threads_share_a_small_machine_and_give_it_all_back)
{
    static const char *const machines[] = {"ram=64M", "ram=64M,nolowmem,fragmented",
                                           "ram=64M,numa,first_node_free=1M", "ram=64M,verify=off"};

    for (size_t m = 0; m < RTL_NUMBER_OF(machines); m++) {
        pthread_t threads[THREADS];
        void *faults;

        boot(machines[m]);
        size_t before = free_bytes();
        for (uintptr_t i = 0; i < THREADS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, churn, (void *)i), 0);
        for (size_t i = 0; i < THREADS; i++) {
            pthread_join(threads[i], &faults);
            assert_null(faults);
        }
        /* Pool keeps one page open for each kind and node. */
        assert_in_range(free_bytes(), before - 4 * PAGE_SIZE, before);
    }
}

RUN_TESTS(CASE(threads_share_a_small_machine_and_give_it_all_back))
