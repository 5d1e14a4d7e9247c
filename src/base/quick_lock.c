#include "base/quick_lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

void quick_await(struct quick_lock *lock)
{
    int error = errno;

    /* Other threads may still sleep, so the lock is taken as contended: its release wakes one. */
    while (atomic_exchange_explicit(&lock->state, QUICK_CONTENDED, memory_order_acquire) !=
           QUICK_FREE)
        syscall(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, QUICK_CONTENDED, NULL);
    errno = error;
}

void quick_wake(struct quick_lock *lock)
{
    syscall(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
