#include "scheduler/trail.h"

#include <sys/param.h>

#include "scheduler/thread.h"

/* Each access is compared with every trail, so requests beyond these have none. */
enum {
    MOST_TRAILS = 32,
    STORES_KEPT = 32
};

bool trail_is_wanted;

static struct scheduler_trail *trails[MOST_TRAILS];
static size_t trail_count;

/* The latest stores of a pointer's size, by a thread that is handing a request to the driver. */
static _Thread_local struct {
    const struct scheduler_trail *trail;
    size_t count;
    struct store {
        const void *address;
        const struct stack *stack;
    } stores[STORES_KEPT];
} dispatch;

void trail_begin(struct scheduler_trail *trail, const void *start, size_t length)
{
    if (!running_thread || trail_count == MOST_TRAILS)
        return;
    *trail = (struct scheduler_trail){.start = start, .length = length};
    trails[trail_count++] = trail;
    trail_is_wanted = true;
    dispatch.trail = trail;
    dispatch.count = 0;
}

static bool lies_in(const struct scheduler_trail *trail, uintptr_t address)
{
    return address - (uintptr_t)trail->start < trail->length;
}

void trail_find_queue(struct scheduler_trail *trail)
{
    size_t found = 0;

    if (dispatch.trail != trail)
        return;
    dispatch.trail = NULL;
    for (size_t age = 1; age <= MIN(dispatch.count, STORES_KEPT) && found < TRAIL_SLOTS; age++) {
        const struct store *store = &dispatch.stores[(dispatch.count - age) % STORES_KEPT];

        if (!lies_in(trail, (uintptr_t)store->address) &&
            lies_in(trail, peek_memory(store->address, sizeof(void *)))) {
            trail->slots[found++] = store->address;
            trail->queued_at = store->stack;
        }
    }
}

void trail_end(struct scheduler_trail *trail)
{
    if (!running_thread)
        return;
    if (dispatch.trail == trail)
        dispatch.trail = NULL;
    for (size_t i = 0; i < trail_count; i++) {
        if (trails[i] == trail)
            trails[i] = trails[--trail_count];
    }
    trail_is_wanted = trail_count;
}

static void note(const void *address, bool is_call)
{
    for (size_t i = 0; i < trail_count; i++) {
        struct scheduler_trail *trail = trails[i];
        bool is_inside = lies_in(trail, (uintptr_t)address);

        if (trail == dispatch.trail && is_inside && is_call)
            trail->queued_at = stack_walked();
        else if (trail != dispatch.trail &&
                 (is_inside || address == trail->slots[0] || address == trail->slots[1]))
            trail->passed_at = stack_walked();
    }
}

void trail_note_access(const void *address, size_t stored)
{
    if (dispatch.trail && stored == sizeof(void *))
        dispatch.stores[dispatch.count++ % STORES_KEPT] = (struct store){address, stack_walked()};
    note(address, false);
}

void trail_note_use(const void *address)
{
    note(address, true);
}
