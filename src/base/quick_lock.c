#include "base/quick_lock.h"

#include "base/threads.h"

void quick_await(struct quick_lock *lock)
{
    /* Other threads may still sleep, so the lock is taken as contended: its release wakes one. */
    while (atomic_exchange_explicit(&lock->state, QUICK_CONTENDED, memory_order_acquire) !=
           QUICK_FREE)
        thread_backend->wait_on_word(&lock->state, QUICK_CONTENDED);
}

void quick_wake(struct quick_lock *lock)
{
    thread_backend->wake_word(&lock->state);
}
