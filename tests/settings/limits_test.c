/* Each stated limit of a machine: the last value within it boots, and the next is refused. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "settings/keys.h"
#include "support/test.h"

static void assert_refused(const char *machine, const char *cause)
{
    pinion_shutdown();
    capture_begin();
    NTSTATUS status = pinion_boot(machine);
    assert_contains(capture_end(), cause);
    assert_status(status, STATUS_INVALID_PARAMETER);
}

static const char *machine_with(const char *prefix, const struct settings_key *key, uint64_t value)
{
    static char machine[128];
    bool needs_nodes = strcmp(key->name, "node") == 0;

    snprintf(machine, sizeof machine, "processors=64,nodes=%d,%s%s=%" PRIu64,
             needs_nodes ? SETTINGS_MAX_NODES : 1, prefix, key->name, value);
    return machine;
}

static void try_each_range(const struct settings_key *table, const char *prefix)
{
    for (const struct settings_key *key = table; key->name; key++) {
        if (key->type != KEY_NUMBER && key->type != KEY_SIZE)
            continue;
        boot(machine_with(prefix, key, key->minimum));
        boot(machine_with(prefix, key, key->maximum));
        if (key->minimum > 0)
            assert_refused(machine_with(prefix, key, key->minimum - 1), "takes a whole");
        if (key->maximum < UINT64_MAX)
            assert_refused(machine_with(prefix, key, key->maximum + 1), "takes a whole");
    }
}

TEST(each_number_has_its_range)
{
    try_each_range(machine_keys, "");
    try_each_range(device_keys, "nic0.");
}

/* A file of `start` and then `most` items boots, and one with another item does not. */
static void assert_at_most(size_t most, const char *start, const char *item, const char *cause)
{
    FILE *file = fdopen(memfd_create("machine", 0), "w");
    char path[64];

    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    fputs(start, file);
    for (size_t i = 0; i < most; i++)
        fprintf(file, item, i);
    fflush(file);
    boot(path);
    fprintf(file, item, most);
    fflush(file);
    assert_refused(path, cause);
    fclose(file);
}

TEST(each_list_has_its_length)
{
    assert_at_most(31, "", "[device d%zu]\n", ":32: a machine has at most 32 devices");
    assert_at_most(8, "[device nic0]\naddress =", " 10.0.0.%zu", "up to 8 IPv4 or IPv6 addresses");
    assert_at_most(256, "[rules]\n", "leak = warn ; %zu\n", "at most 256 rules");
    assert_at_most(1024, "[suppress]\n", "leak = f%zu\n", "at most 1024 suppressions");
    assert_at_most(10000, "", "; %zu\n", "at most 10000 lines");
    assert_at_most(199 - strlen("seed = "), "seed = ", "0", ":1: the line is too long");
}

RUN_TESTS(CASE(each_number_has_its_range), CASE(each_list_has_its_length))
