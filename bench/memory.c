/* What an allocation and its free cost: among many live blocks, and with the verifier on. */
#include <pinion.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

enum {
    FEW = 1000,
    MANY = 1000 * 1000,
    PAIRS = 20000
};

struct allocator {
    const char *name;
    void *(*allocate)(void);
    void (*release)(void *block);
};

static void *allocate_pool(void)
{
    return ExAllocatePool2(POOL_FLAG_NON_PAGED, 64, 'hcnB');
}

static void *allocate_mdl(void)
{
    return IoAllocateMdl(NULL, PAGE_SIZE, FALSE, FALSE, NULL);
}

static void free_mdl(void *mdl)
{
    IoFreeMdl(mdl);
}

static void *allocate_contiguous(void)
{
    return MmAllocateContiguousMemory(PAGE_SIZE, (PHYSICAL_ADDRESS){.QuadPart = -1});
}

static void allocate_and_free(void *context, size_t count)
{
    const struct allocator *allocator = context;

    while (count--) {
        void *block = allocator->allocate();

        BENCH_REQUIRE(block);
        allocator->release(block);
    }
}

/* Only one machine can run at a time, so these figures cannot race each other. */
static double cost_of_pair(struct allocator *allocator, const char *machine, size_t live)
{
    struct contender pairs = {allocate_and_free, allocator, PAIRS};
    void **blocks = malloc(live * sizeof *blocks);

    BENCH_REQUIRE(blocks && pinion_boot(machine) == STATUS_SUCCESS);
    for (size_t i = 0; i < live; i++) {
        blocks[i] = allocator->allocate();
        BENCH_REQUIRE(blocks[i]);
    }
    bench_race(&pairs, 1);
    for (size_t i = 0; i < live; i++)
        allocator->release(blocks[i]);
    BENCH_REQUIRE(pinion_shutdown() == 0);
    free(blocks);
    return pairs.nanoseconds;
}

static void measure(struct allocator allocator)
{
    double verified = cost_of_pair(&allocator, "default", FEW);
    double few = cost_of_pair(&allocator, "verify=off", FEW);
    double many = cost_of_pair(&allocator, "verify=off", MANY);
    char name[64];

    snprintf(name, sizeof name, "%s and its free, a million live", allocator.name);
    bench_report((struct target){name, "ns", many, "a thousand", few, AT_MOST, 2});
    snprintf(name, sizeof name, "%s and its free, verifier on", allocator.name);
    bench_report((struct target){name, "ns", verified, "off", few, AT_MOST, 3});
}

BENCHMARK(memory_pool)
{
    measure((struct allocator){"pool", allocate_pool, ExFreePool});
}

BENCHMARK(memory_mdl)
{
    measure((struct allocator){"MDL", allocate_mdl, free_mdl});
}

BENCHMARK(memory_contiguous)
{
    measure((struct allocator){"contiguous", allocate_contiguous, MmFreeContiguousMemory});
}
