/* The `local` link against itself, when the adapter is crowded. */
#include <malloc.h>

#include "bench.h"
#include "rdma_rig.h"

enum {
    BUSY_QPS = 100,
    ALL_QPS = 10000,
    ALL_REGIONS = 1000000
};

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
        PMDL shared = rig_user_buffer(PAGE_SIZE);

        busy->users[i].qp = rig_connect(&busy->rig);
        busy->users[i].to = rig_area(&busy->rig, rig_user_buffer(PAGE_SIZE));
        busy->users[i].from = rig_area(&busy->rig, rig_user_buffer(PAGE_SIZE));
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

    rig_boot(RIG_MACHINE);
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

    rig_boot(RIG_MACHINE);

    struct rig rig = rig_open(1);
    size_t before = mallinfo2().uordblks;
    for (size_t i = 0; i < CONNECTIONS; i++)
        rig_connect(&rig);
    bench_report((struct target){"idle connected QP of depth 4096: memory", "KiB",
                                 (double)(mallinfo2().uordblks - before) / (2 * CONNECTIONS) / 1024,
                                 "limit", 4, AT_MOST, 1});
    rig_shut_down();
}
