#include "processes.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

enum {
    MOST_WORDS = 32,
    LINE_SIZE = 512,
    PROGRAM_SECONDS = 120,
    LISTENER_MILLISECONDS = 10 * 1000
};

static int processors[2];

static bool choose_processors(void)
{
    cpu_set_t allowed;
    size_t found = 0;

    BENCH_REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    for (int i = 0; i < CPU_SETSIZE && found < 2; i++) {
        if (CPU_ISSET(i, &allowed))
            processors[found++] = i;
    }
    return found == 2;
}

static bool enter_own_network(void)
{
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};

    return unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 &&
           ioctl(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), SIOCSIFFLAGS, &loopback) == 0;
}

/* The link chooses Reno for a peer on its own host, so in this network all get it. */
static bool use_reno(void)
{
    FILE *choice = fopen("/proc/sys/net/ipv4/tcp_congestion_control", "we");

    return choice && fputs("reno", choice) >= 0 && fclose(choice) == 0;
}

void run_in_own_network(void (*body)(void))
{
    pid_t child = process_fork();

    if (child) {
        process_await(child);
        return;
    }
    if (!choose_processors())
        fputs("not measured: a client and a server need two processors\n", stderr);
    else if (!enter_own_network() || !use_reno())
        perror("not measured: the host gives no network namespace");
    else
        body();
    _exit(0);
}

void set_loopback_mtu(int mtu)
{
    struct ifreq loopback = {.ifr_name = "lo", .ifr_mtu = mtu};
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    BENCH_REQUIRE(ioctl(fd, SIOCSIFMTU, &loopback) == 0);
    close(fd);
}

int processor_of(enum side side)
{
    return processors[side];
}

void process_stay_at(enum side side)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    if (side != SERVER_SIDE)
        CPU_SET(processors[CLIENT_SIDE], &set);
    if (side != CLIENT_SIDE)
        CPU_SET(processors[SERVER_SIDE], &set);
    BENCH_REQUIRE(sched_setaffinity(0, sizeof set, &set) == 0);
}

pid_t process_fork(void)
{
    fflush(stdout);

    pid_t child = fork();
    BENCH_REQUIRE(child >= 0);
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

void process_await(pid_t child)
{
    int status;

    BENCH_REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static _Noreturn void execute(const char *path, const char *command)
{
    char *rest = strdup(command);
    char *words[MOST_WORDS + 1] = {0};

    for (size_t i = 0; i < MOST_WORDS && rest; i++)
        words[i] = strsep(&rest, " ");
    BENCH_REQUIRE(words[0]);
    alarm(PROGRAM_SECONDS);
    execvp(path ?: words[0], words);
    fprintf(stderr, "%s: %s; `make bench` installs what it needs\n", words[0], strerror(errno));
    _exit(1);
}

struct program program_start(enum side side, const char *path, const char *command)
{
    int ends[2];

    BENCH_REQUIRE(pipe2(ends, O_CLOEXEC) == 0);

    pid_t child = process_fork();
    if (child == 0) {
        process_stay_at(side);
        dup2(ends[1], STDOUT_FILENO);
        execute(path, command);
    }
    close(ends[1]);
    return (struct program){child, fdopen(ends[0], "r")};
}

const char *program_finish(struct program program)
{
    static char line[LINE_SIZE];

    *line = '\0';
    while (fgets(line, sizeof line, program.output))
        continue;
    fclose(program.output);
    process_await(program.pid);
    return line;
}

static bool has_listener(unsigned port)
{
    FILE *table = fopen("/proc/self/net/tcp", "re");
    char line[LINE_SIZE];
    char wanted[32];
    bool is_found = false;

    BENCH_REQUIRE(table);
    snprintf(wanted, sizeof wanted, ":%04X 00000000:0000 0A", port);
    while (!is_found && fgets(line, sizeof line, table))
        is_found = strstr(line, wanted);
    fclose(table);
    return is_found;
}

void await_listener(unsigned port)
{
    for (int waited = 0; !has_listener(port); waited += 10) {
        BENCH_REQUIRE(waited < LISTENER_MILLISECONDS);
        usleep(10 * 1000);
    }
}
