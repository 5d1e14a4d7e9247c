/* Registering memory: a page against libfabric, and gigabytes by the page. */
#include <string.h>

#include "peers/peers.h"
#include "rdma_rig.h"

#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

struct registration {
    const char *machine;
    size_t length;
    NDK_MR *mr;
    PMDL chain; /* of a gibibyte each, since one MDL holds less than four */
};

static void describe_buffer(void *context)
{
    struct registration *registration = context;
    PMDL *link = &registration->chain;

    rig_boot(registration->machine);

    struct rig rig = rig_open(1);
    char *bytes = pinion_user_alloc(registration->length);
    BENCH_REQUIRE(bytes);
    /* Locking never touches the bytes, so the host is spared all but the first gibibyte. */
    memset(bytes, 'x', min(registration->length, GIB));
    registration->mr = rig_mr(&rig);
    for (size_t done = 0; done < registration->length; done += GIB, link = &(*link)->Next) {
        ULONG part = (ULONG)min(registration->length - done, GIB);

        *link = IoAllocateMdl(bytes + done, part, FALSE, FALSE, NULL);
        BENCH_REQUIRE(*link);
    }
}

static void lock_chain(PMDL mdl)
{
    for (; mdl; mdl = mdl->Next)
        MmProbeAndLockPages(mdl, UserMode, IoWriteAccess);
}

static void lock_buffer(void *context)
{
    describe_buffer(context);
    lock_chain(((struct registration *)context)->chain);
}

static void register_and_deregister(void *context, size_t count)
{
    const struct registration *registration = context;

    while (count--) {
        rig_register(registration->mr, registration->chain, registration->length);
        rig_deregister(registration->mr);
    }
}

static struct contender of_one_page(struct registration *registration)
{
    registration->length = PAGE_SIZE;
    return (struct contender){register_and_deregister, registration, 20000, .prepare = lock_buffer};
}

BENCHMARK(register_page)
{
    const char *name = "register and deregister 4 KiB";
    struct contender contenders[3] = {of_one_page(&(struct registration){RIG_UNVERIFIED}),
                                      of_one_page(&(struct registration){RIG_MACHINE})};

    bench_race_peer(contenders, 2, &libfabric_registration, name, "libfabric");
    bench_report_verifier(name, contenders[1].nanoseconds, contenders[0].nanoseconds);
}

static void lock_and_register(void *context, size_t pages)
{
    const struct registration *registration = context;

    BENCH_REQUIRE(pages == registration->length / PAGE_SIZE);
    lock_chain(registration->chain);
    register_and_deregister(context, 1);
    for (PMDL mdl = registration->chain; mdl; mdl = mdl->Next)
        MmUnlockPages(mdl);
}

/* Once in a round, since a repeat would find only the small size in the processor's cache. */
static struct contender by_the_page(struct registration *registration)
{
    return (struct contender){lock_and_register, registration, registration->length / PAGE_SIZE,
                              .prepare = describe_buffer};
}

BENCHMARK(register_gigabytes)
{
    struct contender contenders[] = {
        by_the_page(&(struct registration){RIG_UNVERIFIED, 100 * MIB}),
        by_the_page(&(struct registration){RIG_UNVERIFIED, GIB}),
        by_the_page(&(struct registration){RIG_UNVERIFIED, 10 * GIB}),
        by_the_page(&(struct registration){RIG_MACHINE, GIB}),
    };

    bench_race(contenders, 4);
    bench_report((struct target){"lock, register, undo: a page of 1 GiB", "ns",
                                 contenders[1].nanoseconds, "limit", 20, AT_MOST, 1});
    bench_report((struct target){"lock, register, undo: a page of 10 GiB", "ns",
                                 contenders[2].nanoseconds, "of 100 MiB", contenders[0].nanoseconds,
                                 AT_MOST, 2});
    bench_report_verifier("lock, register, undo: a page", contenders[3].nanoseconds,
                          contenders[1].nanoseconds);
}
