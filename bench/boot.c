/* What a large machine costs before anything is allocated on it. */
#include <pinion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

#define MACHINE "ram=1T"

static void boot_and_shut_down(void *unused, size_t count)
{
    (void)unused;
    while (count--) {
        BENCH_REQUIRE(pinion_boot(MACHINE) == STATUS_SUCCESS);
        BENCH_REQUIRE(pinion_shutdown() == 0);
    }
}

/* Resident memory and page tables, since a sparse array costs mostly the latter. */
static double mebibytes_in_use(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    char line[256];
    double kibibytes = 0;

    BENCH_REQUIRE(status);
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, "VmRSS:", 6) == 0 || strncmp(line, "VmPTE:", 6) == 0)
            kibibytes += strtod(line + 6, NULL);
    }
    fclose(status);
    return kibibytes / 1024;
}

BENCHMARK(boot)
{
    struct contender boots = {boot_and_shut_down, .count = 20};
    double before = mebibytes_in_use();

    /* The first boot, and with one allocation, so that nothing put off until then is left out. */
    BENCH_REQUIRE(pinion_boot(MACHINE) == STATUS_SUCCESS);
    ExFreePool(ExAllocatePool2(POOL_FLAG_NON_PAGED, 1, 'hcnB'));
    double grown = mebibytes_in_use() - before;
    BENCH_REQUIRE(pinion_shutdown() == 0);

    bench_race(&boots, 1);
    bench_report((struct target){"boot and shut down 1 TiB: time", "ms", boots.nanoseconds / 1e6,
                                 "limit", 1, AT_MOST, 1});
    bench_report(
        (struct target){"boot and shut down 1 TiB: memory", "MiB", grown, "limit", 4, AT_MOST, 1});
}
