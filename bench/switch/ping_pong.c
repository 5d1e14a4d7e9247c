/* Two threads hand over to each other COUNT times: by the scheduler if it is on, else by a futex.
 */
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static long count;
static atomic_int turn;

static void *yield_in_turn(void *side)
{
    for (long i = 0; i < count / 2; i++) {
        while (turn != (side != NULL))
            sched_yield();
        turn = !side;
    }
    return NULL;
}

static void *wake_in_turn(void *side)
{
    for (long i = 0; i < count / 2; i++) {
        while (turn != (side != NULL))
            syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !side, NULL);
        turn = !side;
        syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    void *(*play)(void *) = getenv("PINION_SCHEDULE") ? yield_in_turn : wake_in_turn;
    pthread_t other;
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (sched_setaffinity(0, sizeof one, &one) != 0 ||
        pthread_create(&other, NULL, play, &count) != 0)
        return 1;
    play(NULL);
    return pthread_join(other, NULL);
}
