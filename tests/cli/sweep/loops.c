/* Loops that wait for a device that is never ready, and long ones that end. The argument picks. */
#include <pinion.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile ULONG status;
static ULONG rounds;

static bool is_ready(void)
{
    return status == 7;
}

static void *tick(void *unused)
{
    for (;; rounds++)
        usleep(1000);
    return unused;
}

static pthread_t start(void *(*routine)(void *))
{
    pthread_t thread;

    pthread_create(&thread, NULL, routine, NULL);
    return thread;
}

static void asks(void)
{
    while (!is_ready()) /* asks */
        ;
}

static void counts(void)
{
    for (ULONG tries = 0; status != 7; tries++) /* counts */
        rounds += tries;
}

static void stalls(void)
{
    for (USHORT tries = 0; !is_ready(); tries++) /* stalls */
        KeStallExecutionProcessor(10);
}

static void allocates(void)
{
    while (!is_ready()) { /* allocates */
        PVOID block = ExAllocatePool2(POOL_FLAG_NON_PAGED, 64, 'pooL');

        ExFreePool(block);
    }
}

static void wraps(void)
{
    for (ULONG slot = 0; !is_ready();) /* wraps */
        slot = slot == 4095 ? 0 : slot + 1;
}

static void watches_the_clock(void)
{
    while (KeQueryInterruptTime() && !is_ready()) /* watches_the_clock */
        rounds++;
}

static void has_company(void)
{
    start(tick);
    for (ULONG tries = 0; !is_ready(); tries++) /* has_company */
        YieldProcessor();
}

static BOOLEAN waits_a_while(void)
{
    for (int tries = 0; tries < 100; tries++) {
        if (status)
            return TRUE;
        KeStallExecutionProcessor(10);
    }
    return FALSE;
}

static void retries(void)
{
    while (!waits_a_while()) /* retries */
        rounds++;
}

/* Each of the rest ends, and outlasts what it takes to tell that one of those above does not. */

static void gives_up(void)
{
    for (ULONG tries = 0; tries < 200000 && !is_ready(); tries++)
        KeStallExecutionProcessor(1000);
}

static void counts_down(void)
{
    for (USHORT tries = 60000; tries-- && !is_ready();)
        usleep(10000);
}

static void tests_a_bit(void)
{
    for (ULONG tries = 0; !(tries & 1 << 21) && !is_ready(); tries++)
        KeGetCurrentProcessorNumber();
}

static void *become_ready(void *unused)
{
    while (++rounds < 20000)
        usleep(1000);
    status = 7;
    return unused;
}

static void awaits_a_model(void)
{
    pthread_t model = start(become_ready);

    for (ULONG tries = 0; !is_ready(); tries++)
        KeStallExecutionProcessor(100);
    pthread_join(model, NULL);
}

static void walks(void)
{
    enum {
        LENGTH = 48 << 20
    };
    char *text = calloc(LENGTH + 1, 1);

    memset(text, 'x', LENGTH);
    for (const char *at = text; *at; at++)
        rounds++;
    free(text);
}

static void counts_in_a_double(void)
{
    double waited = 0;

    while ((waited += 0.001) < 500)
        usleep(1000);
}

static void soaks(void)
{
    for (time_t began = time(NULL); difftime(time(NULL), began) < 500; rounds++)
        usleep(1000);
}

static void reads_a_file(void)
{
    FILE *capture = tmpfile();
    char line[16];

    for (int i = 0; i < 1500000; i++)
        fputs("frame\n", capture);
    rewind(capture);
    while (fgets(line, sizeof line, capture))
        usleep(1000);
    fclose(capture);
}

static void shifts(void)
{
    ULONG state = 1;

    do
        state = state >> 1 ^ (state & 1 ? 0x2000023 : 0);
    while (state != 1);
}

static struct frame {
    UCHAR bytes[64];
} frames[20000], *next_frame = frames;

static bool takes_a_frame(void)
{
    return ++next_frame != frames + ARRAYSIZE(frames);
}

static void drains(void)
{
    while (takes_a_frame()) {
        for (int i = 0; i < 1500; i++)
            rounds += i;
    }
}

int main(int argc, char **argv)
{
#define LOOP(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } loops[] = {
        LOOP(asks),        LOOP(counts),
        LOOP(stalls),      LOOP(allocates),
        LOOP(wraps),       LOOP(watches_the_clock),
        LOOP(has_company), LOOP(retries),
        LOOP(gives_up),    LOOP(counts_down),
        LOOP(tests_a_bit), LOOP(awaits_a_model),
        LOOP(walks),       LOOP(counts_in_a_double),
        LOOP(soaks),       LOOP(reads_a_file),
        LOOP(shifts),      LOOP(drains),
    };
    size_t chosen = 0;

    while (strcmp(loops[chosen].name, argv[argc - 1]) != 0)
        chosen++;
    pinion_boot(NULL);
    loops[chosen].run();
    pinion_shutdown();
    return 0;
}
