/* Heap that is freed while something holds it. Only AddressSanitizer tells of a free. */
#include <sanitizer/asan_interface.h>
#include <utlist.h>

#include "machine/borrowed.h"
#include "machine/machine.h"
#include "machine/ranges.h"
#include "mm/mdl_state.h"
#include "mm/mm.h"
#include "verify/call.h"

#pragma weak __asan_locate_address

/* gcc's sanitizer has this too, but no header for it. */
__attribute__((weak, visibility("default"))) int
__sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                          void (*on_free)(const volatile void *));

/* A block that an MDL has described. No other free may take the memory lock: it may be Pinion's. */
struct heap_block {
    UT_hash_handle hh;
    const char *start;
    size_t length;
};

static struct quick_lock blocks_lock;
static struct heap_block *blocks;
static atomic_bool has_blocks;
static _Thread_local bool has_blocks_lock; /* the table's own frees come to the hook too */

static void lock_blocks(void)
{
    quick_take(&blocks_lock);
    has_blocks_lock = true;
}

static void unlock_blocks(void)
{
    has_blocks = blocks;
    has_blocks_lock = false;
    quick_release(&blocks_lock);
}

/* The block's length, or 0 if it was not watched. */
static size_t forget_block(const char *start)
{
    struct heap_block *block;

    lock_blocks();
    HASH_FIND(hh, blocks, &start, sizeof start, block);
    size_t length = block ? block->length : 0;
    if (block)
        HASH_DEL(blocks, block);
    free(block);
    unlock_blocks();
    return length;
}

/* NULL too if a driver has locked the bytes for an application, which may free them at any time. */
static const struct page_hold *holder_of(const char *start, const char *end)
{
    const struct page_hold *holder = NULL;
    const struct hold_link *link;

    for (const char *base = PAGE_ALIGN(start); base < end; base += PAGE_SIZE) {
        const struct machine_page *page = borrowed_page_at(base);

        DL_FOREACH (page ? page->holders : NULL, link) {
            struct page_part part = hold_part(link);

            if (link->hold->kind == HOLD_VIEW || base + part.start >= end ||
                base + part.end <= start)
                continue;
            if (link->hold->kind == HOLD_LOCK &&
                CONTAINING_RECORD(link->hold, struct mdl_lock, hold)->is_for_application)
                return NULL;
            holder = holder ? holder : link->hold;
        }
    }
    return holder;
}

static void on_free(const volatile void *pointer)
{
    const char *start = (const char *)pointer;
    size_t length = has_blocks && !has_blocks_lock ? forget_block(start) : 0;
    struct finding finding;

    if (!length)
        return;

    LOCKED(&memory_lock);
    const struct page_hold *holder = holder_of(start, start + length);
    if (!holder)
        return;
    finding_begin(&finding,
                  holder->kind == HOLD_LOCK          ? RULE_FREED_WHILE_LOCKED
                  : holder->kind == HOLD_APPLICATION ? RULE_FREED_WHILE_USER_MAPPED
                                                     : RULE_RELEASED_IN_USE,
                  "a heap block of %zu bytes is freed under a live %s", length, holder->what);
    finding.stack = stack_unwound();
    finding_note(&finding, holder->taken_at, "the %s was made here", holder->what);
    hold_add_ranges(&finding, holder);
    finding_submit(&finding);
}

static void on_malloc(const volatile void *pointer, size_t length)
{
    (void)pointer, (void)length;
}

void heap_watch(const void *address)
{
    static bool is_hooked; /* under the memory lock */
    struct heap_block *block;
    void *start;
    size_t length;

    if (!__asan_locate_address || !verifying() || locate(address).ours ||
        strcmp(__asan_locate_address((void *)address, NULL, 0, &start, &length), "heap") != 0)
        return;
    is_hooked = is_hooked || __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
    lock_blocks();
    HASH_FIND(hh, blocks, &start, sizeof start, block);
    if (!block && (block = malloc(sizeof *block))) {
        *block = (struct heap_block){.start = start, .length = length};
        HASH_ADD(hh, blocks, start, sizeof start, block);
        if (!HASH_ADDED(block))
            free(block);
    }
    unlock_blocks();
}

void heap_watch_stop(void)
{
    lock_blocks();
    HASH_FREE_ALL(blocks);
    unlock_blocks();
}
