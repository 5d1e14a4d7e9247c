/* What an allocation and its free cost: among many live blocks, and with the verifier on. */
#include <pinion.h>
#include <stdio.h>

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

struct population {
    const struct allocator *allocator;
    const char *machine;
    size_t live;
};

static void populate(void *context)
{
    const struct population *population = context;

    BENCH_REQUIRE(pinion_boot(population->machine) == STATUS_SUCCESS);
    for (size_t i = 0; i < population->live; i++)
        BENCH_REQUIRE(population->allocator->allocate());
}

static void allocate_and_free(void *context, size_t count)
{
    const struct allocator *allocator = ((const struct population *)context)->allocator;

    while (count--) {
        void *block = allocator->allocate();

        BENCH_REQUIRE(block);
        allocator->release(block);
    }
}

static struct contender pairs_among(struct population *population)
{
    return (struct contender){allocate_and_free, population, PAIRS, .prepare = populate};
}

static void measure(struct allocator allocator)
{
    struct contender pairs[] = {
        pairs_among(&(struct population){&allocator, "verify=off", FEW}),
        pairs_among(&(struct population){&allocator, "verify=off", MANY}),
        pairs_among(&(struct population){&allocator, "default", FEW}),
    };
    char name[64];

    bench_race(pairs, 3);
    snprintf(name, sizeof name, "%s, a million live", allocator.name);
    bench_report((struct target){name, "ns", pairs[1].nanoseconds, "a thousand",
                                 pairs[0].nanoseconds, AT_MOST, 2});
    bench_report_verifier(allocator.name, pairs[2].nanoseconds, pairs[0].nanoseconds);
}

BENCHMARK(memory_pool)
{
    measure((struct allocator){"pool block and its free", allocate_pool, ExFreePool});
}

BENCHMARK(memory_mdl)
{
    measure((struct allocator){"MDL and its free", allocate_mdl, free_mdl});
}

BENCHMARK(memory_contiguous)
{
    measure((struct allocator){"contiguous page and its free", allocate_contiguous,
                               MmFreeContiguousMemory});
}
