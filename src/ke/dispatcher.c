/* Blocking. Whoever signals an object ends the waits there and then, so a reset cannot undo it. */
#include "ke/dispatcher.h"

#include <utlist.h>

#include "ke/call.h"

struct waiter {
    wait_claim *claim;
    void *context;
    bool satisfied;
    pthread_cond_t woken;
    struct waiter *prev, *next;
};

pthread_mutex_t dispatcher_lock = PTHREAD_MUTEX_INITIALIZER;
static struct waiter *waiters;

void dispatcher_signalled(void)
{
    struct waiter *waiter;

    DL_FOREACH (waiters, waiter) {
        if (!waiter->satisfied && waiter->claim(waiter->context)) {
            waiter->satisfied = true;
            pthread_cond_signal(&waiter->woken);
        }
    }
}

static bool block(wait_claim *claim, void *context, uint64_t deadline)
{
    struct waiter waiter = {claim, context, false, PTHREAD_COND_INITIALIZER};

    DL_APPEND(waiters, &waiter);
    while (!waiter.satisfied && monotonic_nanoseconds() < deadline)
        wait_until(&waiter.woken, &dispatcher_lock, deadline);
    DL_DELETE(waiters, &waiter);
    pthread_cond_destroy(&waiter.woken);
    return waiter.satisfied;
}

bool dispatcher_wait(wait_claim *claim, void *context, uint64_t deadline, const char *what)
{
    (void)what;
    if (claim(context))
        return true;
    deferred_wait_begin();
    bool satisfied = block(claim, context, deadline);
    deferred_wait_end();
    return satisfied;
}

void dispatcher_idle(wait_claim *claim, void *context)
{
    if (!claim(context))
        block(claim, context, NEVER);
}
