#include "ke/sync/lock_order.h"

#include <string.h>

#include "ke/call.h"
#include "ke/sync/lock_graph.h"

enum {
    MOST_HELD = 32
};

/* A lock that its holder takes again is listed again. */
static _Thread_local struct {
    unsigned machine_serial; /* a test's thread may outlive the machine, and its locks */
    size_t count;
    struct held_lock {
        struct lock_use use;
        const struct stack *place;
    } locks[MOST_HELD];
} held;

static pthread_mutex_t graph_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_graph_used;
static unsigned machine_serial;

static size_t held_count(void)
{
    if (held.machine_serial != machine_serial)
        held.count = 0;
    held.machine_serial = machine_serial;
    return held.count;
}

static struct held_lock *find_held(const void *lock)
{
    for (size_t i = held_count(); i > 0; i--) {
        if (held.locks[i - 1].use.lock == (uintptr_t)lock)
            return &held.locks[i - 1];
    }
    return NULL;
}

static void report_cycle(const struct lock_cycle *cycle)
{
    const struct lock_cycle_link *links = cycle->links;
    struct finding finding;

    finding_begin(&finding, RULE_LOCK_ORDER,
                  cycle->length == 2
                      ? "%s takes a lock under another, which is elsewhere taken under this one"
                      : "%s takes a lock under another, which closes a circle of such pairs",
                  current_routine());
    finding_note(&finding, links[0].nesting->places[links[0].held], "the other was taken here");
    for (size_t i = 1; i < cycle->length; i++)
        finding_note(&finding, links[i].nesting->places[0],
                     cycle->length == 2 ? "here it was taken second" : "the circle goes on here");
    if (cycle->length == 2)
        finding_note(&finding, links[1].nesting->places[links[1].held],
                     "after this one had been taken here");
    finding_submit(&finding);
}

void lock_order_want(const void *lock, bool is_shared)
{
    struct lock_cycle cycle;

    current_thread.wants_lock = true;
    if (!held_count() || !rule_enabled(RULE_LOCK_ORDER) || find_held(lock))
        return;

    struct lock_nesting nesting = {{{(uintptr_t)lock, is_shared}}, {stack_here()}};
    size_t uses = 1;
    for (const struct held_lock *each = held.locks; each < held.locks + held.count; each++) {
        if (find_held((const void *)each->use.lock) != each)
            continue;
        /* Any lock that was left out might be the one that makes the order safe. */
        if (uses > NESTING_MOST_HELD)
            return;
        nesting.uses[uses] = each->use;
        nesting.places[uses++] = each->place;
    }

    LOCKED(&graph_lock);
    is_graph_used = true;
    if (lock_graph_add(&nesting, &cycle))
        report_cycle(&cycle);
}

void lock_order_taken(const void *lock, bool is_shared)
{
    current_thread.wants_lock = false;
    if (!verifying() || held_count() == MOST_HELD)
        return;

    const struct held_lock *before = find_held(lock);
    held.locks[held.count++] =
        before ? *before : (struct held_lock){{(uintptr_t)lock, is_shared}, stack_here()};
    scheduler_note_lock(lock, true);
}

void lock_order_released(const void *lock)
{
    if (!verifying())
        return;

    struct held_lock *own = find_held(lock);
    if (own) {
        memmove(own, own + 1, (size_t)(held.locks + --held.count - own) * sizeof *own);
        scheduler_note_lock(lock, find_held(lock));
        return;
    }

    LOCKED(&graph_lock);
    is_graph_used = true;
    lock_graph_exempt(lock);
}

void lock_order_forget(const void *start, size_t length)
{
    if (!is_graph_used)
        return;

    LOCKED(&graph_lock);
    lock_graph_forget(start, length);
}

void lock_order_stop(void)
{
    lock_order_forget(NULL, SIZE_MAX);
    is_graph_used = false;
    machine_serial++;
}
