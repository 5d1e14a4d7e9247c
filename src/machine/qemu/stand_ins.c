/*
 * Borrowed memory is not in the arena's file, so QEMU gets a copy of each such page. The program
 * and the device may both write, each to its own, and a third copy from the last update shows who
 * did.
 */
#include <stdlib.h>
#include <sys/eventfd.h>

#include "base/hash.h"
#include "machine/arena.h"
#include "machine/borrowed.h"
#include "machine/qemu/function.h"

/* A whole page holds the bytes of other objects, which may be poisoned or in use by any thread. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread")))

enum {
    WORDS = PAGE_SIZE / sizeof(uint64_t)
};

struct stand_in {
    volatile uint64_t *original;
    uint64_t offset; /* of QEMU's copy, in the file */
    size_t users;    /* entries of the page tables */
    UT_hash_handle hh;
    uint64_t agreed[WORDS];
};

/* Only the bytes that the device has changed, since the others may be changing here. */
UNCHECKED static void copy_changes(volatile uint64_t *to, uint64_t now, uint64_t before)
{
    for (unsigned byte = 0; byte < sizeof now; byte++) {
        if ((uint8_t)((now ^ before) >> 8 * byte))
            ((volatile uint8_t *)to)[byte] = (uint8_t)(now >> 8 * byte);
    }
}

/* The program may have unmapped the page, or have it only for reading. */
UNCHECKED static void update(struct stand_in *stand_in)
{
    const void *address = (const void *)stand_in->original;
    uint64_t *copy = arena_bus_page(stand_in->offset);
    bool is_writable = false;

    if (!host_allows(address, PAGE_SIZE, false))
        return;
    for (size_t i = 0; i < WORDS; i++) {
        uint64_t theirs = ((volatile uint64_t *)copy)[i];

        if (theirs != stand_in->agreed[i] &&
            (is_writable || (is_writable = host_allows(address, PAGE_SIZE, true))))
            copy_changes(&stand_in->original[i], theirs, stand_in->agreed[i]);

        uint64_t ours = stand_in->original[i];
        bool is_copied = ours != theirs && __sync_bool_compare_and_swap(&copy[i], theirs, ours);
        stand_in->agreed[i] = is_copied ? ours : theirs;
    }
}

static struct stand_in *find(const struct qemu_function *function, const struct machine_page *page)
{
    struct stand_in *stand_in;

    HASH_FIND(hh, function->stand_ins, &page->bus, sizeof page->bus, stand_in);
    return stand_in;
}

static struct stand_in *add(struct qemu_function *function, const struct machine_page *page)
{
    struct stand_in *stand_in = calloc(1, sizeof *stand_in);

    if (!function->stand_ins)
        eventfd_write(function->wake_listener, 1);
    if (stand_in) {
        stand_in->original = (void *)page->bus;
        stand_in->offset = qemu_take_page(function);
        HASH_ADD(hh, function->stand_ins, original, sizeof stand_in->original, stand_in);
    }
    if (stand_in && HASH_ADDED(stand_in))
        return stand_in;
    free(stand_in);
    qemu_fail(function, "cannot be shown borrowed memory, since the host has none for a copy");
    return NULL;
}

uint64_t stand_in_take(struct qemu_function *function, const struct machine_page *page)
{
    struct stand_in *stand_in = find(function, page);

    if (!stand_in && !(stand_in = add(function, page)))
        return 0;
    stand_in->users++;
    update(stand_in);
    return stand_in->offset;
}

void stand_in_release(struct qemu_function *function, const struct machine_page *page)
{
    struct stand_in *stand_in = find(function, page);

    update(stand_in);
    if (--stand_in->users)
        return;
    HASH_DEL(function->stand_ins, stand_in);
    arena_give_back_bus_page(stand_in->offset);
    free(stand_in);
}

void stand_ins_update(struct qemu_function *function)
{
    for (struct stand_in *stand_in = function->stand_ins; stand_in; stand_in = stand_in->hh.next)
        update(stand_in);
}

void stand_ins_clear(struct qemu_function *function)
{
    HASH_FREE_ALL(function->stand_ins);
}
