/* Transfers on the `local` link: small ones against UCX, and large ones against memcpy. */
#include <string.h>

#include "peers/peers.h"
#include "rdma_rig.h"

enum {
    MEBIBYTE = 1 << 20
};

struct transfer {
    const char *machine;
    ULONG length;
    PMDL (*allocate)(ULONG length);
    void (*move)(const struct rig *rig, NDK_QP *qp, const struct area *to, const struct area *from,
                 ULONG length);

    struct rig rig;
    NDK_QP *qp;
    struct area to, from;
};

static PMDL contiguous(ULONG length)
{
    return rig_lock(MmAllocateContiguousMemory(length, (PHYSICAL_ADDRESS){.QuadPart = -1}), length);
}

static void move_bytes(void *context, size_t count)
{
    const struct transfer *transfer = context;

    while (count--)
        transfer->move(&transfer->rig, transfer->qp, &transfer->to, &transfer->from,
                       transfer->length);
}

static void copy_bytes(void *context, size_t count)
{
    const struct transfer *transfer = context;

    while (count--) {
        memcpy(transfer->to.bytes, transfer->from.bytes, transfer->length);
        __asm__ volatile("" : : : "memory");
    }
}

static void connect_and_try(void *context)
{
    struct transfer *transfer = context;

    rig_boot(transfer->machine);
    transfer->rig = rig_open(1);
    transfer->qp = rig_connect(&transfer->rig);
    transfer->to = rig_area(&transfer->rig, transfer->allocate(transfer->length));
    transfer->from = rig_area(&transfer->rig, transfer->allocate(transfer->length));
    BENCH_REQUIRE(transfer->to.bytes && transfer->from.bytes);
    memset(transfer->from.bytes, 'x', transfer->length);
    move_bytes(transfer, 1);
    BENCH_REQUIRE(memcmp(transfer->to.bytes, transfer->from.bytes, transfer->length) == 0);
}

BENCHMARK(local_small)
{
    const char *name = "local 8-byte write";
    struct transfer off = {RIG_UNVERIFIED, 8, rig_user_buffer, rig_write};
    struct transfer on = {RIG_MACHINE, 8, rig_user_buffer, rig_write};
    struct contender contenders[3] = {{move_bytes, &off, 50000, .prepare = connect_and_try},
                                      {move_bytes, &on, 50000, .prepare = connect_and_try}};

    bench_race_peer(contenders, 2, &ucx_put, name, "UCX");
    bench_report_verifier(name, contenders[1].nanoseconds, contenders[0].nanoseconds);
}

/* Both copy the same bytes, since where pages lie in the host's caches decides the speed. */
static void race_memcpy(const char *name, struct transfer transfer, double least)
{
    struct contender contenders[] = {{move_bytes, &transfer, 100}, {copy_bytes, &transfer, 100}};

    connect_and_try(&transfer);

    const PFN_NUMBER *frames = MmGetMdlPfnArray(transfer.to.mdl);
    BENCH_REQUIRE((frames[1] == frames[0] + 1) == (transfer.allocate == contiguous));
    bench_race(contenders, 2);
    bench_report((struct target){name, "GB/s", MEBIBYTE / contenders[0].nanoseconds, "memcpy",
                                 MEBIBYTE / contenders[1].nanoseconds, AT_LEAST, least});
    rig_shut_down();
}

BENCHMARK(local_large)
{
    race_memcpy("local 1 MiB write, contiguous frames",
                (struct transfer){RIG_UNVERIFIED, MEBIBYTE, contiguous, rig_write}, 0.95);
    race_memcpy("local 1 MiB write, scattered frames",
                (struct transfer){RIG_UNVERIFIED, MEBIBYTE, rig_user_buffer, rig_write}, 0.95);
    race_memcpy("local 1 MiB read, scattered frames",
                (struct transfer){RIG_UNVERIFIED, MEBIBYTE, rig_user_buffer, rig_read}, 0.95);
    race_memcpy("local 1 MiB write, verifier on",
                (struct transfer){RIG_MACHINE, MEBIBYTE, rig_user_buffer, rig_write}, 0.9);
    race_memcpy("local 1 MiB read, verifier on",
                (struct transfer){RIG_MACHINE, MEBIBYTE, rig_user_buffer, rig_read}, 0.9);
}
