/* The `local` link against memcpy, and against itself when the adapter is crowded. */
#include <malloc.h>
#include <string.h>

#include "bench.h"
#include "rdma_rig.h"

/* The rig leaves its objects to the shutdown. */
#define MACHINE "rules.leak=off,rules.pool-leak=off,rules.locked-pages-leak=off"

enum {
    MEBIBYTE = 1 << 20,
    BUSY_QPS = 100,
    ALL_QPS = 10000,
    ALL_REGIONS = 1000000
};

static PMDL lock(void *bytes, ULONG length)
{
    PMDL mdl = bytes ? IoAllocateMdl(bytes, length, FALSE, FALSE, NULL) : NULL;

    BENCH_REQUIRE(mdl);
    MmProbeAndLockPages(mdl, KernelMode, IoWriteAccess);
    return mdl;
}

static PMDL scattered(ULONG length)
{
    return lock(pinion_user_alloc(length), length);
}

static PMDL contiguous(ULONG length)
{
    return lock(MmAllocateContiguousMemory(length, (PHYSICAL_ADDRESS){.QuadPart = -1}), length);
}

struct large_write {
    struct rig rig;
    NDK_QP *qp;
    struct area to, from;
};

static void write_large(void *context, size_t count)
{
    struct large_write *write = context;

    while (count--)
        rig_write(&write->rig, write->qp, &write->to, &write->from, MEBIBYTE);
}

static void copy_large(void *context, size_t count)
{
    struct large_write *write = context;

    while (count--) {
        memcpy(write->to.bytes, write->from.bytes, MEBIBYTE);
        __asm__ volatile("" : : : "memory");
    }
}

static void race_memcpy(const char *name, PMDL (*allocate)(ULONG length))
{
    rig_boot(MACHINE);

    struct large_write write = {rig_open(1)};
    struct contender contenders[] = {{write_large, &write, 100}, {copy_large, &write, 100}};
    write.qp = rig_connect(&write.rig);
    write.to = rig_area(&write.rig, allocate(MEBIBYTE));
    write.from = rig_area(&write.rig, allocate(MEBIBYTE));

    const PFN_NUMBER *frames = MmGetMdlPfnArray(write.to.mdl);
    BENCH_REQUIRE((frames[1] == frames[0] + 1) == (allocate == contiguous));
    memset(write.from.bytes, 'x', MEBIBYTE);
    write_large(&write, 1);
    BENCH_REQUIRE(memcmp(write.to.bytes, write.from.bytes, MEBIBYTE) == 0);
    bench_race(contenders, 2);
    bench_report((struct target){name, "GB/s", MEBIBYTE / contenders[0].nanoseconds, "memcpy",
                                 MEBIBYTE / contenders[1].nanoseconds, AT_LEAST, 0.9});
    rig_shut_down();
}

BENCHMARK(rdma_write)
{
    race_memcpy("local 1 MiB write, contiguous frames", contiguous);
    race_memcpy("local 1 MiB write, scattered frames", scattered);
}

/* A hundred connections in use, each with a region at each end, and one to register again. */
struct busy {
    struct rig rig;
    struct {
        NDK_QP *qp;
        struct area to, from;
        NDK_MR *mr;
    } users[BUSY_QPS];
};

static void register_in_turn(void *context, size_t count)
{
    struct busy *busy = context;

    while (count--) {
        rig_register(busy->users[count % BUSY_QPS].mr, busy->users[count % BUSY_QPS].to.mdl,
                     PAGE_SIZE);
        rig_deregister(busy->users[count % BUSY_QPS].mr);
    }
}

static void write_in_turn(void *context, size_t count)
{
    struct busy *busy = context;

    while (count--) {
        size_t i = count % BUSY_QPS;

        rig_write(&busy->rig, busy->users[i].qp, &busy->users[i].to, &busy->users[i].from, 8);
    }
}

/* The idle objects are made among the busy ones, so that those do not lie side by side. */
static void populate(struct busy *busy, size_t idle_qps, size_t idle_regions)
{
    busy->rig = rig_open(1);
    for (size_t i = 0; i < BUSY_QPS; i++) {
        PMDL shared = scattered(PAGE_SIZE);

        busy->users[i].qp = rig_connect(&busy->rig);
        busy->users[i].to = rig_area(&busy->rig, scattered(PAGE_SIZE));
        busy->users[i].from = rig_area(&busy->rig, scattered(PAGE_SIZE));
        busy->users[i].mr = rig_mr(&busy->rig);
        for (size_t made = 0; made < idle_qps / BUSY_QPS; made += 2)
            rig_connect(&busy->rig);
        for (size_t made = 0; made < idle_regions / BUSY_QPS; made++)
            rig_area(&busy->rig, shared);
    }
}

struct costs {
    double registration;
    double write;
};

/* The ledger and the heap are the whole machine's, so each population has a boot to itself. */
static struct costs costs_among(size_t idle_qps, size_t idle_regions)
{
    static struct busy busy;
    struct contender contenders[] = {{register_in_turn, &busy, 10000},
                                     {write_in_turn, &busy, 10000}};

    rig_boot(MACHINE);
    populate(&busy, idle_qps, idle_regions);
    bench_race(contenders, 2);
    rig_shut_down();
    return (struct costs){contenders[0].nanoseconds, contenders[1].nanoseconds};
}

BENCHMARK(rdma_scale)
{
    struct costs few = costs_among(0, 0);
    struct costs many = costs_among(ALL_QPS - 2 * BUSY_QPS, ALL_REGIONS);

    bench_report((struct target){"register among 1M regions, 10k QPs", "ns", many.registration,
                                 "100 QPs", few.registration, AT_MOST, 2});
    bench_report((struct target){"8-byte write among 1M regions, 10k QPs", "ns", many.write,
                                 "100 QPs", few.write, AT_MOST, 2});
}

BENCHMARK(rdma_queue_memory)
{
    enum {
        CONNECTIONS = 1000
    };

    rig_boot(MACHINE);

    struct rig rig = rig_open(1);
    size_t before = mallinfo2().uordblks;
    for (size_t i = 0; i < CONNECTIONS; i++)
        rig_connect(&rig);
    bench_report((struct target){"idle connected QP of depth 4096: memory", "KiB",
                                 (double)(mallinfo2().uordblks - before) / (2 * CONNECTIONS) / 1024,
                                 "limit", 4, AT_MOST, 1});
    rig_shut_down();
}
