/* What a machine with one of QEMU's devices costs, beside QEMU itself. */
#include <pinion.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

static void boot_start_and_shut_down(void *unused, size_t count)
{
    (void)unused;
    while (count--) {
        BENCH_REQUIRE(pinion_boot("nic0.qemu=virtio-rng-pci") == STATUS_SUCCESS);
        BENCH_REQUIRE(pinion_start_device(pinion_device(NULL)) == STATUS_SUCCESS);
        BENCH_REQUIRE(pinion_shutdown() == 0);
    }
}

/* The same device on QEMU's usual q35, stopped, from its start to its first answer and its end. */
static void start_bare(void *unused, size_t count)
{
    static char *const command[] = {
        "qemu-system-x86_64", "-M",     "q35",   "-nodefaults", "-display", "none", "-S", "-device",
        "virtio-rng-pci",     "-qtest", "stdio", "-qtest-log",  "none",     NULL};

    (void)unused;
    while (count--) {
        posix_spawn_file_actions_t files;
        char answer[64];
        int ends[2];
        pid_t qemu;

        BENCH_REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
        posix_spawn_file_actions_init(&files);
        posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
        BENCH_REQUIRE(posix_spawnp(&qemu, command[0], &files, NULL, command, environ) == 0);
        posix_spawn_file_actions_destroy(&files);
        close(ends[1]);
        BENCH_REQUIRE(write(ends[0], "readb 0\n", 8) == 8 &&
                      read(ends[0], answer, sizeof answer) > 0);
        kill(qemu, SIGKILL);
        waitpid(qemu, NULL, 0);
        close(ends[0]);
    }
}

BENCHMARK(qemu)
{
    struct contender starts[] = {{boot_start_and_shut_down, .count = 2}, {start_bare, .count = 2}};

    bench_race(starts, 2);
    bench_report((struct target){"a run on a QEMU device", "ms", starts[0].nanoseconds / 1e6,
                                 "a bare start", starts[1].nanoseconds / 1e6, AT_MOST, 2});
}
