#include "machine/arena.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>
#include <utlist.h>

#include "machine/machine.h"
#include "machine/page_walk.h"
#include "verify/sanitizer.h"
#include "verify/verify.h"

#define PAGES_IN_GIB(count) ((size_t)(count) << (30 - PAGE_SHIFT))

enum {
    SIZE_CLASSES = 32,
    FIRST_BUS_PAGE = 1 << 20, /* a PC has holes in its first megabyte */
    GUARD_PAGES = 2,
    QUARANTINE_PAGES = 4096,   /* of each size class */
    LARGEST_CLASS_KEPT = 6,    /* larger extents go back to the host as soon as they are free */
    GUARDED_USER_SPANS = 4096, /* each costs two of the host's 65,530 mappings */
};

/* An extent has 2^class pages, and only ever serves that class. Addresses are cheap. */
struct size_class {
    struct page_span *resting; /* oldest first */
    size_t count;
};

/* Each kind of memory has addresses of its own, so that one call can protect all of it. */
struct region {
    size_t start;        /* pages */
    _Atomic size_t next; /* arena_has_paged takes no lock */
    size_t end;
    struct size_class classes[SIZE_CLASSES];
};

static struct {
    int file;
    size_t size;
    char *driver_view;
    char *bus_view;
    struct machine_page *pages;
    struct region regions[MEMORY_KINDS];
    size_t user_spans;
    uint64_t bus_pages_used; /* bytes */
    uint64_t free_bus_page;  /* each holds the offset of the next */
} arena = {.file = -1};

static char *map_file(void)
{
    char *view =
        mmap(NULL, arena.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, arena.file, 0);

    if (view == MAP_FAILED)
        return NULL;
    madvise(view, arena.size, MADV_DONTDUMP);
    return view;
}

static int protect_pages(size_t first, size_t count, int protection)
{
    return mprotect(arena.driver_view + first * PAGE_SIZE, count * PAGE_SIZE, protection);
}

bool arena_start(void)
{
    /* ThreadSanitizer leaves a program little more than a terabyte of addresses. */
    const size_t most[MEMORY_KINDS] = {PAGES_IN_GIB(128), PAGES_IN_GIB(32), PAGES_IN_GIB(96)};
    size_t enough = 8 * (machine_settings->ram / PAGE_SIZE) + PAGES_IN_GIB(1);
    size_t total = ARENA_BUS_SIZE / PAGE_SIZE;

    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        arena.regions[kind] = (struct region){total, total, total + MIN(most[kind], enough)};
        total = arena.regions[kind].end;
    }
    arena.size = total * PAGE_SIZE;
    arena.file = memfd_create("pinion", MFD_CLOEXEC);
    if (arena.file < 0 || ftruncate(arena.file, (off_t)arena.size) != 0)
        return false;
    arena.driver_view = map_file();
    arena.bus_view = map_file();
    arena.pages = sparse_array(total * sizeof *arena.pages);

    /* A stray user address must fault, since a driver is entitled to catch that. */
    const struct region *user = &arena.regions[MEMORY_USER];
    return arena.driver_view && arena.bus_view && arena.pages &&
           protect_pages(user->start, user->end - user->start, PROT_NONE) == 0;
}

static void empty_region(struct region *region)
{
    struct page_span *span;
    struct page_span *next;

    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        DL_FOREACH_SAFE (region->classes[i].resting, span, next)
            free(span);
    }
    if (region->next > region->start)
        unpoison(arena.driver_view + region->start * PAGE_SIZE,
                 (region->next - region->start) * PAGE_SIZE);
}

void arena_stop(void)
{
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++)
        empty_region(&arena.regions[kind]);
    if (arena.driver_view)
        munmap(arena.driver_view, arena.size);
    if (arena.bus_view)
        munmap(arena.bus_view, arena.size);
    if (arena.pages)
        munmap(arena.pages, arena.size / PAGE_SIZE * sizeof *arena.pages);
    if (arena.file >= 0)
        close(arena.file);
    arena = (__typeof__(arena)){.file = -1};
}

static size_t quarantine_depth(unsigned size_class)
{
    return MAX(QUARANTINE_PAGES >> size_class, 2);
}

static struct page_span *new_extent(struct region *region, unsigned size_class)
{
    size_t pages = (size_t)1 << size_class;
    struct page_span *span = pages <= region->end - region->next ? calloc(1, sizeof *span) : NULL;

    if (!span)
        return NULL;
    span->size_class = size_class;
    span->pages = &arena.pages[region->next + 1];
    span->address = arena.driver_view + (region->next + 1) * PAGE_SIZE;
    span->is_zero = true;
    region->next += pages;
    return span;
}

static struct page_span *take_extent(struct region *region, unsigned size_class)
{
    struct size_class *free_extents = &region->classes[size_class];
    struct page_span *span = NULL;

    if (free_extents->count <= quarantine_depth(size_class))
        span = new_extent(region, size_class);
    if (span || !free_extents->resting)
        return span;
    span = free_extents->resting;
    DL_DELETE(free_extents->resting, span);
    free_extents->count--;
    return span;
}

static size_t index_of(const struct machine_page *page)
{
    return (size_t)(page - arena.pages);
}

static int protect_extent(const struct page_span *span, int protection)
{
    return protect_pages(index_of(span->pages) - 1, (size_t)1 << span->size_class, protection);
}

static bool open_addresses(const struct page_span *span)
{
    if (span->kind != MEMORY_USER) {
        poison(span->address - PAGE_SIZE, (span->count + GUARD_PAGES) * PAGE_SIZE);
        return true;
    }
    if (++arena.user_spans > GUARDED_USER_SPANS)
        return protect_extent(span, PROT_READ | PROT_WRITE) == 0;
    return protect_pages(index_of(span->pages), span->count, PROT_READ | PROT_WRITE) == 0;
}

struct page_span *arena_take(enum memory_kind kind, size_t count)
{
    unsigned size_class = 64 - (unsigned)__builtin_clzl(count + GUARD_PAGES - 1);
    struct page_span *span =
        size_class < SIZE_CLASSES ? take_extent(&arena.regions[kind], size_class) : NULL;

    if (!span)
        return NULL;
    *span = (struct page_span){
        .address = span->address,
        .pages = span->pages,
        .count = count,
        .kind = kind,
        .is_zero = span->is_zero,
        .generation = span->generation + 1,
        .size_class = size_class,
    };
    if (!open_addresses(span)) {
        arena_close_addresses(span);
        arena_give_back(span);
        return NULL;
    }
    prefer_huge_pages(span->pages, count * sizeof *span->pages);
    for (struct machine_page *page = span->pages; page < span->pages + count; page++)
        *page =
            (struct machine_page){.bus = arena.bus_view + index_of(page) * PAGE_SIZE, .span = span};
    return span;
}

void arena_close_addresses(struct page_span *span)
{
    span->freed = true;
    if (span->kind != MEMORY_USER) {
        poison(span->address, span->count * PAGE_SIZE);
        return;
    }
    arena.user_spans--;
    protect_extent(span, PROT_NONE);
}

void arena_give_back(struct page_span *span)
{
    struct size_class *free_extents = &arena.regions[span->kind].classes[span->size_class];

    span->is_zero = false;
    if (span->size_class > LARGEST_CLASS_KEPT ||
        free_extents->count > 2 * quarantine_depth(span->size_class))
        span->is_zero = fallocate(arena.file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                  (off_t)((index_of(span->pages) - 1) * PAGE_SIZE),
                                  (off_t)PAGE_SIZE << span->size_class) == 0;
    for (size_t i = 0; i < span->count; i++)
        span->pages[i].span = NULL;
    DL_APPEND(free_extents->resting, span);
    free_extents->count++;
}

bool arena_contains(const void *address)
{
    return (uintptr_t)address - (uintptr_t)arena.driver_view < arena.size;
}

static size_t index_at(const void *address)
{
    return (size_t)((const char *)address - arena.driver_view) / PAGE_SIZE;
}

enum memory_kind arena_kind_at(const void *address)
{
    enum memory_kind kind = 0;

    while (kind + 1 < MEMORY_KINDS && index_at(address) >= arena.regions[kind].end)
        kind++;
    return kind;
}

struct machine_page *arena_page_at(const void *address)
{
    struct machine_page *page = &arena.pages[index_at(address)];

    return page->span && !page->span->freed ? page : NULL;
}

bool arena_map_again(const struct machine_page *first, size_t count, void *to, int host_protection)
{
    return mmap(to, count * PAGE_SIZE, host_protection, MAP_SHARED | MAP_FIXED, arena.file,
                (off_t)(index_of(first) * PAGE_SIZE)) != MAP_FAILED;
}

void arena_protect_paged(bool inaccessible)
{
    const struct region *paged = &arena.regions[MEMORY_PAGED];

    protect_pages(paged->start, paged->next - paged->start,
                  inaccessible ? PROT_NONE : PROT_READ | PROT_WRITE);
}

bool arena_has_paged(void)
{
    return arena.regions[MEMORY_PAGED].next > arena.regions[MEMORY_PAGED].start;
}

int arena_file(void)
{
    return arena.file;
}

size_t arena_size(void)
{
    return arena.size;
}

uint64_t arena_offset_of(const struct machine_page *page)
{
    return index_of(page) * PAGE_SIZE;
}

void *arena_bus_page(uint64_t offset)
{
    return arena.bus_view + offset;
}

uint64_t arena_take_bus_page(void)
{
    uint64_t offset = arena.free_bus_page;

    if (offset) {
        arena.free_bus_page = *(uint64_t *)arena_bus_page(offset);
        memset(arena_bus_page(offset), 0, PAGE_SIZE);
    } else if (FIRST_BUS_PAGE + arena.bus_pages_used < ARENA_BUS_SIZE) {
        offset = FIRST_BUS_PAGE + arena.bus_pages_used;
        arena.bus_pages_used += PAGE_SIZE;
    }
    return offset;
}

void arena_give_back_bus_page(uint64_t offset)
{
    *(uint64_t *)arena_bus_page(offset) = arena.free_bus_page;
    arena.free_bus_page = offset;
}
