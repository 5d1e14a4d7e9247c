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
    size_t idle_qps;
    size_t idle_regions;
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
static void populate(void *context)
{
    struct busy *busy = context;

    rig_boot(RIG_MACHINE);
    busy->rig = rig_open(1);
    for (size_t i = 0; i < BUSY_QPS; i++) {
        PMDL shared = rig_user_buffer(PAGE_SIZE);

        busy->users[i].qp = rig_connect(&busy->rig);
        busy->users[i].to = rig_area(&busy->rig, rig_user_buffer(PAGE_SIZE));
        busy->users[i].from = rig_area(&busy->rig, rig_user_buffer(PAGE_SIZE));
        busy->users[i].mr = rig_mr(&busy->rig);
        for (size_t made = 0; made < busy->idle_qps / BUSY_QPS; made += 2)
            rig_connect(&busy->rig);
        for (size_t made = 0; made < busy->idle_regions / BUSY_QPS; made++)
            rig_area(&busy->rig, shared);
    }
}

static void race_crowd(const char *name, void (*run)(void *context, size_t count))
{
    static struct busy few;
    static struct busy many = {ALL_QPS - 2 * BUSY_QPS, ALL_REGIONS};
    struct contender contenders[] = {{run, &many, 10000, .prepare = populate},
                                     {run, &few, 10000, .prepare = populate}};

    bench_race(contenders, 2);
    bench_report((struct target){name, "ns", contenders[0].nanoseconds, "100 QPs",
                                 contenders[1].nanoseconds, AT_MOST, 2});
}

BENCHMARK(rdma_scale)
{
    race_crowd("register among 1M regions, 10k QPs", register_in_turn);
    race_crowd("8-byte write among 1M regions, 10k QPs", write_in_turn);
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
