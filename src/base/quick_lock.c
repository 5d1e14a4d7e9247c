#include "base/quick_lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const struct timespec longest_sleep = {.tv_nsec = 2000000};

void quick_await(struct quick_lock *lock)
{
    int error = errno;

    do {
        atomic_store(&lock->has_sleepers, true);
        syscall(SYS_futex, &lock->is_taken, FUTEX_WAIT_PRIVATE, true, &longest_sleep);
    } while (!quick_try(lock));
    /* Only one thread was woken, so it passes the duty on. */
    atomic_store(&lock->has_sleepers, true);
    errno = error;
}

void quick_wake(struct quick_lock *lock)
{
    atomic_store(&lock->has_sleepers, false);
    syscall(SYS_futex, &lock->is_taken, FUTEX_WAKE_PRIVATE, 1);
}
