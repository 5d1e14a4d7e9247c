/* Making, judging and freeing MDLs. */
#include <stdio.h>

#include "ke/call.h"
#include "machine/frames.h"
#include "machine/history.h"
#include "machine/machine.h"
#include "machine/page_walk.h"
#include "mm/mdl_state.h"
#include "mm/pool.h"

#define LONGEST_MDL (MAXULONG - PAGE_SIZE + 1)

const struct ledger_kind mdl_kind = {
    .name = "MDL",
    .release = "IoFreeMdl",
    .is_memory = true,
    .stale_rule = RULE_POOL_DOUBLE_FREE,
    .leak_rule = RULE_POOL_LEAK,
    .describe = mdl_describe,
    .discard = pool_discard,
};

/* The size of an MDL's own storage would only be mistaken for that of its buffer. */
void mdl_describe(const struct ledger_row *row, char *text, size_t size)
{
    snprintf(text, size, "%s", row->key.kind->name);
}

static const struct pool_block *find_freed_storage(const MDL *mdl)
{
    const struct pool_block *freed = pool_find_freed(&mdl_kind, mdl);

    if (!freed)
        freed = pool_find_freed(&page_mdl_kind, mdl);
    return freed ? freed : pool_find_freed(&pool_kind, mdl);
}

static bool require_storage(const MDL *mdl)
{
    if (pool_find(&mdl_kind, mdl))
        return true;

    const struct pool_block *freed = find_freed_storage(mdl);
    if (freed)
        report_about(RULE_STALE_OBJECT, &freed->row, "%s got an MDL after it was freed",
                     current_routine());
    return !freed && require_pointer(mdl, sizeof *mdl, "the MDL");
}

bool mdl_require(const MDL *mdl)
{
    LOCKED(&memory_lock);
    if (!require_storage(mdl))
        return false;
    if (mdl->ByteOffset < PAGE_SIZE)
        return true;
    report(RULE_BAD_POINTER, "%s got %p, which is no initialised MDL: its ByteOffset is 0x%X",
           current_routine(), (const void *)mdl, mdl->ByteOffset);
    return false;
}

/* How many frame numbers fit, if Pinion allocated the storage; otherwise SIZE_MAX. */
static inline size_t known_capacity(const MDL *mdl, const struct ledger_row **storage)
{
    const struct pool_block *block = pool_find(&mdl_kind, mdl);

    if (!block)
        block = pool_find(&page_mdl_kind, mdl);
    if (!block)
        block = pool_find(&pool_kind, mdl);
    *storage = block ? &block->row : NULL;
    if (!block)
        return SIZE_MAX;
    return (max((*storage)->length, sizeof *mdl) - sizeof *mdl) / sizeof(PFN_NUMBER);
}

bool mdl_require_room(const MDL *mdl, size_t pages)
{
    const struct ledger_row *storage;
    size_t capacity = known_capacity(mdl, &storage);

    if (!storage)
        return require_pointer(mdl + 1, pages * sizeof(PFN_NUMBER), "the MDL's frame numbers");
    if (pages > capacity)
        report_about(RULE_MDL_TOO_SMALL, storage,
                     "%s needs room for %zu pages in an MDL made for %zu", current_routine(), pages,
                     capacity);
    return pages <= capacity;
}

bool mdl_is_live(const MDL *mdl)
{
    LOCKED(&memory_lock);
    if (!mdl || (!ledger_find(&mdl_kind, mdl) && find_freed_storage(mdl)))
        return false;
    return is_live_memory(mdl, sizeof *mdl) &&
           is_live_memory(mdl + 1, mdl_page_count(mdl) * sizeof(PFN_NUMBER));
}

static bool claims_pinned_pages(const MDL *mdl)
{
    return mdl->MdlFlags & (MDL_PAGES_LOCKED | MDL_SOURCE_IS_NONPAGED_POOL | MDL_PARTIAL);
}

/* Passes the frames that the MDL's own lock holds, which spares a cache miss for each. */
static size_t skip_own_lock(const MDL *mdl, size_t index, size_t end)
{
    const struct mdl_lock *lock = end > index + PAGES_AHEAD ? ledger_find(&lock_kind, mdl) : NULL;

    for (end = lock ? min(end, lock->hold.count) : 0; index < end; index++) {
        if (frame_page(mdl_frames(mdl)[index]) != hold_page(&lock->hold, index))
            break;
    }
    return index;
}

/* The index of the range's first page that is not resident, or SIZE_MAX. */
static size_t first_unpinned(const MDL *mdl, size_t offset, size_t length)
{
    const struct ledger_row *storage;
    size_t capacity = known_capacity(mdl, &storage);
    size_t first = (mdl->ByteOffset + offset) / PAGE_SIZE;
    size_t end = first + pages_spanned(mdl->ByteOffset + offset, length);

    for (size_t i = skip_own_lock(mdl, first, min(end, capacity)); i < end; i++) {
        const struct machine_page *page = i < capacity ? frame_page(mdl_frames(mdl)[i]) : NULL;

        prefetch_pages_after(page);
        if (!page || !page_is_resident(page))
            return i;
    }
    return SIZE_MAX;
}

bool mdl_is_pinned(const MDL *mdl, size_t offset, size_t length)
{
    LOCKED(&memory_lock);
    return claims_pinned_pages(mdl) && first_unpinned(mdl, offset, length) == SIZE_MAX;
}

static uint64_t physical_part(const void *object, size_t offset, size_t *run)
{
    const MDL *mdl = object;
    size_t position = mdl->ByteOffset + offset;
    const PFN_NUMBER *frames = &mdl_frames(mdl)[position / PAGE_SIZE];
    size_t left = mdl->ByteCount - offset;
    size_t adjacent = PAGE_SIZE - BYTE_OFFSET(position);

    for (size_t i = 1; adjacent < left && frames[i] == frames[0] + i; i++)
        adjacent += PAGE_SIZE;
    *run = min(adjacent, left);
    return frames[0] * PAGE_SIZE + BYTE_OFFSET(position);
}

void mdl_add_ranges(struct finding *finding, const MDL *mdl)
{
    finding_range(finding, SPACE_VIRTUAL, (uintptr_t)MmGetMdlVirtualAddress(mdl), mdl->ByteCount,
                  "MDL");
    if (mdl_is_live(mdl) && mdl_is_pinned(mdl, 0, mdl->ByteCount))
        finding_scattered(finding, SPACE_PHYSICAL, mdl->ByteCount, "MDL", physical_part, mdl);
}

static void report_unpinned_page(const MDL *mdl, size_t index, enum rule rule)
{
    PFN_NUMBER frame = mdl_frames(mdl)[index];
    const struct history_range *ended = history_find(NULL, frame * PAGE_SIZE);
    bool is_ram = frame_page(frame) || frame_node(frame) >= 0;
    struct finding finding;

    if (is_ram)
        finding_begin(&finding, rule, "%s got %s MDL whose page %zu is neither nonpaged nor locked",
                      current_routine(), mdl->MdlFlags & MDL_PARTIAL ? "a partial" : "an", index);
    else
        finding_begin(&finding, rule == RULE_MDL_NOT_PINNED ? RULE_MDL_NOT_RAM : rule,
                      "%s got an MDL whose page %zu is frame 0x%lx, which is not RAM",
                      current_routine(), index, frame);
    if (is_ram && ended && ended->ended_at)
        finding_note(&finding, ended->ended_at, "released here");
    mdl_add_ranges(&finding, mdl);
    finding_access(&finding, SPACE_PHYSICAL, frame * PAGE_SIZE, PAGE_SIZE, "that page");
    finding_submit(&finding);
}

static void report_unlocked(const MDL *mdl, enum rule rule)
{
    const struct ledger_row *ended = ledger_find_closed(&lock_kind, mdl);
    struct finding finding;

    finding_begin(&finding, rule,
                  "%s got an MDL that is neither locked nor built for nonpaged pool",
                  current_routine());
    if (ended && ended->closed_at)
        finding_note(&finding, ended->closed_at, "unlocked here");
    mdl_add_ranges(&finding, mdl);
    finding_submit(&finding);
}

bool mdl_require_pinned(const MDL *mdl, enum rule rule)
{
    LOCKED(&memory_lock);
    if (mdl->MdlFlags & MDL_IO_SPACE) {
        report_limit("%s got an MDL of a device's memory, which Pinion can only map",
                     current_routine());
        return false;
    }
    if (!claims_pinned_pages(mdl)) {
        report_unlocked(mdl, rule);
        return false;
    }
    if (!mdl_require_room(mdl, mdl_page_count(mdl)))
        return false;

    size_t index = first_unpinned(mdl, 0, mdl->ByteCount);
    if (index != SIZE_MAX)
        report_unpinned_page(mdl, index, rule);
    return index == SIZE_MAX;
}

bool mdl_hold(struct page_hold *hold, const MDL *mdl, size_t offset, size_t length)
{
    LOCKED(&memory_lock);
    return hold_frames(hold, mdl_frames(mdl), mdl->ByteOffset + offset, length);
}

SIZE_T MmSizeOfMdl(PVOID Base, SIZE_T Length)
{
    return sizeof(MDL) + pages_spanned((uintptr_t)Base, Length) * sizeof(PFN_NUMBER);
}

void mdl_initialise(PMDL mdl, const void *address, size_t length)
{
    mdl->Next = NULL;
    mdl->Size = (CSHORT)MmSizeOfMdl((PVOID)address, length);
    mdl->MdlFlags = 0;
    mdl->StartVa = PAGE_ALIGN(address);
    mdl->ByteOffset = BYTE_OFFSET(address);
    mdl->ByteCount = (ULONG)length;
}

VOID MmInitializeMdl(PMDL MemoryDescriptorList, PVOID BaseVa, SIZE_T Length)
{
    LIBRARY_CALL();
    LOCKED(&memory_lock);
    if (!require_storage(MemoryDescriptorList))
        return;

    const struct machine_page *storage = locate(MemoryDescriptorList).page;
    struct mdl_lock *lock = ledger_find(&lock_kind, MemoryDescriptorList);
    if (storage && !page_is_resident(storage))
        report(RULE_MDL_PAGEABLE, "%s got an MDL that itself lies in pageable memory",
               current_routine());
    if (lock) {
        report_about(RULE_MDL_FREED_LOCKED, &lock->row,
                     "%s got an MDL whose pages are still locked", current_routine());
        system_mapping_end(MemoryDescriptorList);
        lock_end(lock);
    }
    mdl_initialise(MemoryDescriptorList, BaseVa, Length);
}

PMDL mdl_allocate(const void *address, ULONG length)
{
    struct pool_block *storage =
        length <= LONGEST_MDL
            ? pool_allocate_nonpaged(&mdl_kind, MmSizeOfMdl((PVOID)address, length))
            : NULL;

    if (!storage)
        return NULL;

    PMDL mdl = (PMDL)storage->block.address;
    *mdl = (MDL){0};
    mdl_initialise(mdl, address, length);
    return mdl;
}

/* The first thing that the MDL still has, with the rule that ending the MDL now would break. */
static struct ledger_row *still_attached(const void *mdl, enum rule *rule)
{
    const struct {
        const struct ledger_kind *kind;
        enum rule rule;
    } parts[] = {
        {&mapping_kind, RULE_MDL_FREED_MAPPED},
        {&lock_kind, RULE_MDL_FREED_LOCKED},
        {&pages_kind, RULE_PAGES_BAD_FREE},
    };
    struct ledger_row *attached = NULL;

    for (size_t i = 0; i < RTL_NUMBER_OF(parts); i++) {
        struct ledger_row *row = ledger_find(parts[i].kind, mdl);

        if (!row)
            continue;
        row->leak_reported = true;
        if (!attached || parts[i].kind == &pages_kind) {
            attached = row;
            *rule = parts[i].rule;
        }
    }
    return attached;
}

bool mdl_may_end(struct ledger_row *storage)
{
    enum rule rule = RULE_NONE;
    const struct ledger_row *attached = still_attached(storage->key.address, &rule);

    if (!attached)
        return true;
    storage->leak_reported = true;
    report_about(rule, attached, "%s frees an MDL that still has its %s: no %s", current_routine(),
                 attached->key.kind->name,
                 ledger_find(&lock_kind, storage->key.address) ? lock_kind.release
                                                               : attached->key.kind->release);
    return false;
}

VOID IoFreeMdl(PMDL Mdl)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    struct ledger_row *page_mdl = ledger_find(&page_mdl_kind, Mdl);

    if (page_mdl) {
        enum rule unused;

        still_attached(Mdl, &unused);
        page_mdl->leak_reported = true;
        report_about(RULE_PAGES_BAD_FREE, page_mdl,
                     "%s got an MDL from %s, which ends with MmFreePagesFromMdl and ExFreePool",
                     current_routine(), page_mdl->routine);
        return;
    }

    struct pool_block *storage = ledger_require(&mdl_kind, Mdl);
    if (!storage)
        return;
    if (Mdl->MdlFlags & MDL_PARTIAL_HAS_BEEN_MAPPED)
        system_mapping_end(Mdl);
    if (mdl_may_end(&storage->row))
        pool_free(storage);
}
