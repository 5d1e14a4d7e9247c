/* What `pinion check` costs: for one run, and as places and their findings grow in number. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

static const char empty[] = BUILD_FOLDER "/empty";
static const char empty_source[] = SOURCE_FOLDER "/sweep/empty.c";
static const char places[] = BUILD_FOLDER "/places";
static const char places_source[] = SOURCE_FOLDER "/sweep/places.c";

/* One for each call in places.c that can fail, and one in which none does. */
enum {
    RUNS = 21
};

#define RUN(expected, ...) run((const char *[]){__VA_ARGS__, NULL}, expected)

static void run(const char **command, int expected)
{
    posix_spawn_file_actions_t quiet;
    pid_t process;
    int status;

    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    BENCH_REQUIRE(posix_spawnp(&process, *command, &quiet, NULL, (char **)command, environ) == 0);
    BENCH_REQUIRE(waitpid(process, &status, 0) == process && status == W_EXITCODE(expected, 0));
    posix_spawn_file_actions_destroy(&quiet);
}

static void check_once(void *unused, size_t count)
{
    (void)unused;
    BENCH_REQUIRE(count == RUNS);
    RUN(0, PINION_COMMAND, "check", "-j", "1", "--machine", "default", places);
}

static void start(void *command, size_t count)
{
    while (count--)
        run(command, 0);
}

BENCHMARK(sweep_run)
{
    struct contender contenders[] = {
        {check_once, .count = RUNS},
        {start, (const char *[]){empty, NULL}, RUNS / 3},
        {start, (const char *[]){places, NULL}, RUNS / 3},
        {start, (const char *[]){places, "skip", NULL}, RUNS / 3},
    };

    /* All have one compiler, and the options that `check` gives to ASan. */
    BENCH_REQUIRE(setenv("PINION_CC", "clang", 0) == 0);
    BENCH_REQUIRE(setenv("ASAN_OPTIONS", "detect_leaks=0:detect_stack_use_after_return=1", 1) == 0);

    const char *compiler = getenv("PINION_CC");
    BENCH_REQUIRE(compiler);
    RUN(0, compiler, "-fsanitize=address", empty_source, "-o", empty);
    RUN(0, PINION_COMMAND, "cc", "-fsanitize=address,undefined", places_source, "-o", places);
    bench_race(contenders, 4);

    double own = contenders[2].nanoseconds - contenders[3].nanoseconds;
    char name[64];
    snprintf(name, sizeof name, "a run of a sweep, less the test's %.2f ms", own / 1e6);
    bench_report((struct target){name, "ms", (contenders[0].nanoseconds - own) / 1e6, "empty ASan",
                                 contenders[1].nanoseconds / 1e6, AT_MOST, 0.5});
}

/* Builds a test in which each of `count` lines allocates a block, and none is freed. */
static char *build_leaks(int count)
{
    char *program;
    char *source;

    BENCH_REQUIRE(asprintf(&program, BUILD_FOLDER "/leaks-%d", count) > 0);
    BENCH_REQUIRE(asprintf(&source, "%s.c", program) > 0);

    FILE *to = fopen(source, "we");
    BENCH_REQUIRE(to);
    fputs("#include <pinion.h>\nint main(void)\n{\n    pinion_boot(NULL);\n", to);
    while (count--)
        fputs("    ExAllocatePool2(POOL_FLAG_NON_PAGED, 64, 'hcnB');\n", to);
    fputs("    return pinion_shutdown() != 0;\n}\n", to);
    BENCH_REQUIRE(fclose(to) == 0);
    RUN(0, PINION_COMMAND, "cc", "-fsanitize=address,undefined", source, "-o", program);
    free(source);
    return program;
}

static void check_leaks(void *program, size_t count)
{
    while (count--)
        RUN(1, PINION_COMMAND, "check", "-j", "1", "--machine", "default", program);
}

BENCHMARK(sweep_leaks)
{
    struct contender contenders[] = {{check_leaks, build_leaks(400), 1},
                                     {check_leaks, build_leaks(40), 1}};

    bench_race_briefly(contenders, 2, 7);
    bench_report((struct target){"a check of 400 places that all leak", "ms",
                                 contenders[0].nanoseconds / 1e6, "of 40",
                                 contenders[1].nanoseconds / 1e6, AT_MOST, 12});
    free(contenders[0].context);
    free(contenders[1].context);
}
