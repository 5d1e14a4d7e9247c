#include "machine/view.h"

#include <sys/mman.h>

#include "machine/arena.h"
#include "verify/sanitizer.h"

enum {
    SHADOW_GRAIN = 8,
    RESERVATION_FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE
};

static int compare_views(const struct page_view *a, const struct page_view *b)
{
    return (a->base > b->base) - (a->base < b->base);
}

static RB_HEAD(view_tree, page_view) views;
RB_GENERATE_INTERNAL(view_tree, page_view, by_address, compare_views,
                     __attribute__((unused)) static)

/* A view that has any of these addresses, counting its guard pages, or NULL. */
static struct page_view *view_within(uintptr_t start, size_t length)
{
    struct page_view *view = RB_ROOT(&views);

    while (view) {
        if (start + length - 1 < (uintptr_t)view->base - view->guard)
            view = RB_LEFT(view, by_address);
        else if (start >= (uintptr_t)view->base + view->capacity * PAGE_SIZE + view->guard)
            view = RB_RIGHT(view, by_address);
        else
            break;
    }
    return view;
}

static char *reserve_addresses(void *at, size_t size)
{
    char *start = mmap(at, size, PROT_NONE, RESERVATION_FLAGS | (at ? MAP_FIXED : 0), -1, 0);

    return start == MAP_FAILED ? NULL : start;
}

bool view_reserve(struct page_view *view, size_t pages, size_t alignment)
{
    size_t size = (pages + 2) * PAGE_SIZE;
    size_t slack = alignment > PAGE_SIZE ? alignment : 0;
    char *start = reserve_addresses(NULL, size + slack);

    if (!start)
        return false;
    view->base = ALIGN_UP_POINTER_BY(start + PAGE_SIZE, slack ? slack : PAGE_SIZE);
    view->capacity = pages;
    view->guard = PAGE_SIZE;

    size_t before = (size_t)(view->base - PAGE_SIZE - start);
    if (before)
        munmap(start, before);
    if (slack)
        munmap(start + before + size, slack - before);
    RB_INSERT(view_tree, &views, view);
    return true;
}

bool view_reserve_at(struct page_view *view, char *base, size_t pages)
{
    size_t size = pages * PAGE_SIZE;

    for (struct page_view *old; (old = view_within((uintptr_t)base, size));) {
        if (!old->is_user || old->hold)
            return false;
        view_unreserve(old);
    }

    if (!base ||
        mmap(base, size, PROT_NONE, RESERVATION_FLAGS | MAP_FIXED_NOREPLACE, -1, 0) != base)
        return false;
    view->base = base;
    view->capacity = pages;
    view->guard = 0;
    RB_INSERT(view_tree, &views, view);
    return true;
}

void view_unreserve(struct page_view *view)
{
    if (!view->base)
        return;
    unpoison(view->base, view->capacity * PAGE_SIZE);
    RB_REMOVE(view_tree, &views, view);
    munmap(view->base - view->guard, view->capacity * PAGE_SIZE + 2 * view->guard);
    view->base = NULL;
}

/* Execute rights are recorded, but never granted. */
static int host_protection(const struct page_view *view)
{
    if (view->protection & PAGE_NOACCESS)
        return PROT_NONE;
    if (view->protection & (PAGE_READWRITE | PAGE_EXECUTE_READWRITE) && !view->read_locked)
        return PROT_READ | PROT_WRITE;
    return PROT_READ;
}

/* Redzones must be as strict at the second address as at the first. */
static void copy_poison(const struct machine_page *page, char *to)
{
    const char *from = page_address(page);

    if (page->span->freed || !first_poisoned(from, PAGE_SIZE))
        return;
    for (size_t at = 0; at < PAGE_SIZE; at += SHADOW_GRAIN) {
        const char *first = first_poisoned(from + at, SHADOW_GRAIN);

        if (first)
            poison(to + (first - from), (size_t)(from + at + SHADOW_GRAIN - first));
    }
}

bool view_map(struct page_view *view, struct page_hold *hold, ULONG protection)
{
    hold->view = view;
    view->hold = hold;
    view->first = 0;
    view->protection = protection;
    view->mapped_at = stack_here();
    for (size_t first = 0, end; first < hold->count; first = end) {
        for (end = first + 1;
             end < hold->count && hold_page(hold, end) == hold_page(hold, end - 1) + 1;)
            end++;
        if (!arena_map_again(hold_page(hold, first), end - first, view->base + first * PAGE_SIZE,
                             host_protection(view))) {
            view_unmap(view);
            return false;
        }
    }
    for (size_t i = 0; i < hold->count; i++)
        copy_poison(hold_page(hold, i), view->base + i * PAGE_SIZE);
    return true;
}

bool view_protect(struct page_view *view, ULONG protection)
{
    view->protection = protection;
    return mprotect(view->base + view->first * PAGE_SIZE, view->hold->count * PAGE_SIZE,
                    host_protection(view)) == 0;
}

void view_advance(struct page_view *view, size_t pages)
{
    view->first += pages;
    if (pages)
        reserve_addresses(view->base, view->first * PAGE_SIZE);
}

void view_unmap(struct page_view *view)
{
    if (!view->hold)
        return;
    unpoison(view->base, (view->first + view->hold->count) * PAGE_SIZE);
    reserve_addresses(view->base, view->capacity * PAGE_SIZE);
    view->hold->view = NULL;
    view->hold = NULL;
    view->unmapped_at = stack_here();
}

struct machine_location locate(const void *address)
{
    if (arena_contains(address))
        return (struct machine_location){true, arena_kind_at(address) == MEMORY_USER, NULL,
                                         arena_page_at(address)};

    struct page_view *view = view_within((uintptr_t)address, 1);
    if (!view)
        return (struct machine_location){0};

    size_t index = ((uintptr_t)address - (uintptr_t)view->base) / PAGE_SIZE - view->first;
    bool mapped = view->hold && index < view->hold->count;
    return (struct machine_location){true, view->is_user, view,
                                     mapped ? hold_page(view->hold, index) : NULL};
}
