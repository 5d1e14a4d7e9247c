/*
 * When the host runs out of memory, descriptors or mappings, a routine fails as its documentation
 * says. A correct driver gets no finding, nothing leaks, and the same call works once there is
 * room.
 */
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "steady/chores.h"
#include "steady/footprint.h"
#include "steady/refusals.h"

enum {
    MOST_MAPPINGS = 1 << 17 /* Linux allows 65,530, unless it was told otherwise */
};

#define CHORE(name, ...)                                                                           \
    {                                                                                              \
#name, name, ##__VA_ARGS__                                                                 \
    }

static const struct job {
    const char *name;
    chore *run;
    unsigned seed;
} jobs[] = {CHORE(use_pool),
            CHORE(map_user_memory),
            CHORE(map_pages),
            CHORE(map_reserved_pages),
            CHORE(share_common_buffer, 0),
            CHORE(share_common_buffer, 1),
            CHORE(share_ndis_memory),
            CHORE(transfer_by_list, 0),
            CHORE(transfer_by_list, 1),
            CHORE(transfer_over_local),
            CHORE(transfer_over_iwarp),
            CHORE(run_thread),
            CHORE(drive_device)};

/* A connection also fails when its other end runs short, or a CQ has no room for a result. */
static bool is_documented(const struct job *job, NTSTATUS status)
{
    switch (status) {
    case STATUS_CONNECTION_REFUSED:
    case STATUS_CONNECTION_RESET:
    case STATUS_CONNECTION_ABORTED:
    case STATUS_CONNECTION_INVALID:
    case STATUS_REMOTE_RESOURCES:
    case STATUS_IO_TIMEOUT:
    case STATUS_CANCELLED:
    case STATUS_INTERNAL_ERROR:
        return job->run == transfer_over_local || job->run == transfer_over_iwarp;
    default:
        return status == STATUS_SUCCESS || status == NO_RESOURCES;
    }
}

static void check_outcome(const struct job *job, NTSTATUS status, const char *lack, size_t step)
{
    size_t findings = pinion_take_findings(NULL);
    NTSTATUS again = job->run(job->seed);

    findings += pinion_shutdown();
    if (!is_documented(job, status) || again != STATUS_SUCCESS || findings)
        fail_msg("%s, lacking %s at step %zu, gave 0x%X, then 0x%X, and %zu errors", job->name,
                 lack, step, status, again, findings);
}

/* The kernel's own threads start first, since nothing can fail for the lack of them. */
static void boot_with_threads(const char *machine)
{
    boot(machine);
    assert_success(run_work(0));
}

static void refuse_each_request(const struct job *job, const char *machine, bool for_good)
{
    size_t failures = 0;

    for (size_t step = 0;; step++) {
        boot_with_threads(machine);
        refuse_after(step, for_good);

        NTSTATUS status = job->run(job->seed);
        const char *refused = stop_refusing();
        if (!refused)
            break;
        failures += !NT_SUCCESS(status);
        check_outcome(job, status, refused, step);
    }
    assert_int_not_equal(failures, 0);
}

TEST(each_request_to_the_host_is_refused_in_turn)
{
    for (const struct job *job = jobs; job < jobs + ARRAYSIZE(jobs); job++) {
        refuse_each_request(job, CHORE_MACHINE ",nic1.connect_timeout_ms=2000", false);
        refuse_each_request(job, "late," CHORE_MACHINE ",nic1.connect_timeout_ms=2000", true);
    }
}

TEST(a_boot_fails_cleanly_at_each_request)
{
    static const char machine[] =
        CHORE_MACHINE ",rules.leak=warn,suppress.leak=f,registry.nic0\\b=1";
    size_t descriptors = open_descriptors();

    for (size_t step = 0;; step++) {
        capture_begin();
        refuse_after(step / 2, step % 2);

        NTSTATUS status = pinion_boot(machine);
        const char *refused = stop_refusing();
        const char *message = capture_end();
        if (!refused)
            break;
        if (NT_SUCCESS(status))
            assert_success(use_pool(0));
        else if (status != NO_RESOURCES)
            fail_msg("lacking %s, the boot gave 0x%X: %s", refused, status, message);
        assert_int_equal(pinion_shutdown(), 0);
        assert_int_equal(open_descriptors(), descriptors);
    }
}

/* A real limit: `take` leaves `room` of something, and `give_back` lifts the limit. */
struct limit {
    const char *name;
    void (*take)(size_t room);
    void (*give_back)(void);
};

static void widen_until_each_job_works(struct limit limit)
{
    size_t failures = 0;

    if (is_sanitized())
        skip();
    for (const struct job *job = jobs; job < jobs + ARRAYSIZE(jobs); job++) {
        NTSTATUS status = NO_RESOURCES;

        for (size_t room = 0; !NT_SUCCESS(status); room++) {
            assert_in_range(room, 0, 100);
            boot_with_threads(CHORE_MACHINE ",nic1.connect_timeout_ms=2000");
            limit.take(room);
            status = job->run(job->seed);
            limit.give_back();
            failures += !NT_SUCCESS(status);
            check_outcome(job, status, limit.name, room);
        }
    }
    assert_int_not_equal(failures, 0);
}

static int limited_resource;
static struct rlimit usual_limit;

static void lower_limit(int resource, size_t to)
{
    limited_resource = resource;
    assert_int_equal(getrlimit(resource, &usual_limit), 0);
    assert_int_equal(setrlimit(resource, &(struct rlimit){to, usual_limit.rlim_max}), 0);
}

static void restore_limit(void)
{
    assert_int_equal(setrlimit(limited_resource, &usual_limit), 0);
}

static void take_descriptors(size_t room)
{
    int lowest_free = dup(STDERR_FILENO);

    close(lowest_free);
    lower_limit(RLIMIT_NOFILE, (size_t)lowest_free + room);
}

TEST(descriptors_run_out)
{
    widen_until_each_job_works((struct limit){"descriptors", take_descriptors, restore_limit});
}

static void take_addresses(size_t room)
{
    FILE *sizes = fopen("/proc/self/statm", "re");
    char pages[64];

    assert_non_null(fgets(pages, sizeof pages, sizes));
    fclose(sizes);
    lower_limit(RLIMIT_AS, (strtoul(pages, NULL, 10) + ((size_t)1 << room) - 1) * PAGE_SIZE);
}

TEST(addresses_run_out)
{
    widen_until_each_job_works((struct limit){"addresses", take_addresses, restore_limit});
}

/* Each page of the first `ballast_pages` is a mapping, since it differs from its neighbours. */
static char *ballast;
static size_t ballast_pages;

static void drop_ballast(size_t pages)
{
    ballast_pages -= pages;
    assert_int_equal(mprotect(ballast + ballast_pages * PAGE_SIZE, pages * PAGE_SIZE, PROT_NONE),
                     0);
}

static void take_mappings(size_t room)
{
    while (ballast_pages < MOST_MAPPINGS &&
           mprotect(ballast + ballast_pages * PAGE_SIZE, PAGE_SIZE,
                    ballast_pages % 2 ? PROT_READ : PROT_READ | PROT_WRITE) == 0)
        ballast_pages++;
    if (ballast_pages == MOST_MAPPINGS)
        skip();
    drop_ballast(room);
}

static void give_back_mappings(void)
{
    drop_ballast(200);
}

TEST(mappings_run_out)
{
    ballast = mmap(NULL, MOST_MAPPINGS * PAGE_SIZE, PROT_NONE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(ballast, MAP_FAILED);
    widen_until_each_job_works((struct limit){"mappings", take_mappings, give_back_mappings});
    munmap(ballast, MOST_MAPPINGS * PAGE_SIZE);
}

static size_t requests_granted;

static void run_work_in_want(void)
{
    pinion_boot("default");
    refuse_after(requests_granted, true);
    run_work(0);
}

TEST(a_routine_that_cannot_fail_ends_the_run_with_the_cause)
{
    int status;

    for (requests_granted = 0;; requests_granted++) {
        const char *output = run_in_child(run_work_in_want, &status);

        if (status == 0)
            break;
        assert_true(WIFEXITED(status));
        assert_contains(output, "the host has no room for");
    }
    assert_true(requests_granted >= 3); /* the DPC's thread, the item, and its thread */
}

RUN_TESTS(CASE(a_routine_that_cannot_fail_ends_the_run_with_the_cause),
          CASE(a_boot_fails_cleanly_at_each_request),
          CASE(each_request_to_the_host_is_refused_in_turn), CASE(descriptors_run_out),
          CASE(addresses_run_out), CASE(mappings_run_out))
