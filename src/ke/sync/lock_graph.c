#include "ke/sync/lock_graph.h"

#include <search.h>
#include <utlist.h>

#include "base/hash.h"

enum {
    MOST_USES = 1 + NESTING_MOST_HELD,
    MOST_SEARCH_STEPS = 10 * 1000 /* one lock may have been held round very many others */
};

/* Ties a nesting to one of its locks. */
struct tie {
    struct known_nesting *known;
    struct known_lock *lock;
    struct tie *prev, *next;
};

struct known_nesting {
    UT_hash_handle hh;
    struct lock_nesting nesting;
    struct tie ties[MOST_USES];
};

struct known_lock {
    struct range {
        uintptr_t first, last;
    } range; /* its key, in a tree that can then be asked for any lock in a range */
    bool is_exempt;
    struct tie *ties;
};

static struct known_nesting *nestings;
static void *locks;

static int compare_ranges(const void *one, const void *other)
{
    const struct range *a = one, *b = other;

    return (a->first > b->last) - (a->last < b->first);
}

static struct known_lock *find_lock(struct range range)
{
    struct known_lock **found = tfind(&range, &locks, compare_ranges);

    return found ? *found : NULL;
}

/* NULL if the host has no memory; the lock then goes unchecked. */
static struct known_lock *need_lock(uintptr_t address)
{
    struct known_lock *lock = find_lock((struct range){address, address});

    if (lock || !(lock = malloc(sizeof *lock)))
        return lock;
    *lock = (struct known_lock){{address, address}};
    if (tsearch(lock, &locks, compare_ranges))
        return lock;
    free(lock);
    return NULL;
}

static void drop(struct known_nesting *known)
{
    for (struct tie *tie = known->ties; tie < known->ties + MOST_USES && tie->lock; tie++)
        DL_DELETE(tie->lock->ties, tie);
    HASH_DEL(nestings, known);
    free(known);
}

static void drop_all_with(struct known_lock *lock)
{
    while (lock->ties)
        drop(lock->ties->known); /* NOLINT(clang-analyzer-unix.Malloc): that unlinks the tie */
}

static bool exclude_each_other(struct lock_use one, struct lock_use other)
{
    return one.lock && one.lock == other.lock && !(one.is_shared && other.is_shared);
}

/* The use by which `holder` keeps `use` waiting, or 0. */
static size_t blocker_of(struct lock_use use, const struct lock_nesting *holder)
{
    for (size_t held = 1; held < MOST_USES; held++) {
        if (exclude_each_other(use, holder->uses[held]))
            return held;
    }
    return 0;
}

static bool can_join(const struct lock_cycle *cycle, const struct lock_nesting *nesting)
{
    for (size_t i = 0; i < cycle->length; i++) {
        for (size_t held = 1; held < MOST_USES; held++) {
            if (blocker_of(nesting->uses[held], cycle->links[i].nesting))
                return false;
        }
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the longest cycle */
static bool close_cycle(struct lock_cycle *cycle, unsigned *steps)
{
    struct lock_use wanted = cycle->links[cycle->length - 1].nesting->uses[0];

    cycle->links[0].held = blocker_of(wanted, cycle->links[0].nesting);
    if (cycle->links[0].held || cycle->length == LONGEST_LOCK_CYCLE)
        return cycle->links[0].held;
    for (const struct tie *tie = find_lock((struct range){wanted.lock, wanted.lock})->ties;
         tie && ++*steps < MOST_SEARCH_STEPS; tie = tie->next) {
        const struct lock_nesting *next = &tie->known->nesting;
        size_t held = blocker_of(wanted, next);

        if (!held || !can_join(cycle, next))
            continue;
        cycle->links[cycle->length++] = (struct lock_cycle_link){next, held};
        if (close_cycle(cycle, steps))
            return true;
        cycle->length--;
    }
    return false;
}

static bool tie_up(struct known_nesting *known)
{
    for (size_t i = 0; i < MOST_USES && known->nesting.uses[i].lock; i++) {
        struct known_lock *lock = need_lock(known->nesting.uses[i].lock);
        struct tie *tie = &known->ties[i];

        if (!lock || lock->is_exempt)
            return false;
        *tie = (struct tie){known, lock};
        DL_PREPEND(lock->ties, tie);
    }
    return true;
}

bool lock_graph_add(const struct lock_nesting *nesting, struct lock_cycle *cycle)
{
    struct known_nesting *known;

    HASH_FIND(hh, nestings, nesting->uses, sizeof nesting->uses, known);
    if (known || !(known = calloc(1, sizeof *known)))
        return false;
    known->nesting = *nesting;
    HASH_ADD(hh, nestings, nesting.uses, sizeof nesting->uses, known);
    if (!HASH_ADDED(known)) {
        free(known);
        return false;
    }
    if (!tie_up(known)) {
        drop(known);
        return false;
    }
    *cycle = (struct lock_cycle){1, {{&known->nesting}}};
    return close_cycle(cycle, &(unsigned){0});
}

void lock_graph_exempt(const void *lock)
{
    struct known_lock *known = need_lock((uintptr_t)lock);

    if (!known)
        return;
    known->is_exempt = true;
    drop_all_with(known);
}

void lock_graph_forget(const void *start, size_t length)
{
    const struct range range = {(uintptr_t)start, (uintptr_t)start + length - 1};

    for (struct known_lock *lock; length && (lock = find_lock(range)); free(lock)) {
        drop_all_with(lock);
        tdelete(lock, &locks, compare_ranges);
    }
}
