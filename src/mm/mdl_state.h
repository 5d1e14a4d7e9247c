/*
 * What the memory manager keeps for an MDL. An MDL has no room for it and may live anywhere, so
 * each part is a ledger row under the MDL's address. All of this expects the memory lock.
 */
#pragma once

#include "machine/view.h"
#include "mm/mdl.h"
#include "verify/ledger.h"

/* The MDL's own storage, as pool blocks: from IoAllocateMdl, and from MmAllocatePagesForMdl. */
extern const struct ledger_kind mdl_kind;
extern const struct ledger_kind page_mdl_kind;

struct mdl_lock {
    struct ledger_row row;
    struct page_hold hold;
    bool read_only;
    bool is_for_application;
    const struct ke_process *process; /* the application's, if a driver made the lock */
};
extern const struct ledger_kind lock_kind;

struct mdl_pages {
    struct ledger_row row;
    struct page_span *span;
};
extern const struct ledger_kind pages_kind;

struct mdl_system_mapping {
    struct ledger_row row;
    struct page_hold hold;
    char *address;
    struct page_view *view; /* its own or a reserved one; NULL for borrowed memory */
    struct page_view own_view;
    bool is_reserved;
    size_t charged_pages; /* against the machine's mapping_space */
};
extern const struct ledger_kind mapping_kind;

void mdl_describe(const struct ledger_row *row, char *text, size_t size);
void mdl_initialise(PMDL mdl, const void *address, size_t length);

/* False, and a finding, if the MDL's storage cannot take so many frame numbers. */
bool mdl_require_room(const MDL *mdl, size_t pages);

/*
 * False, and a finding, if the pool block is an MDL that still has pages, a lock or a mapping. The
 * block then stays, so that the driver can still do it right, but is not reported again as a leak.
 */
bool mdl_may_end(struct ledger_row *storage);

void lock_end(struct mdl_lock *lock);

/* Maps a pinned MDL, into `reserved` unless that is NULL, and sets its flags. NULL on failure. */
struct mdl_system_mapping *system_mapping_make(PMDL mdl, ULONG protection,
                                               MEMORY_CACHING_TYPE cache,
                                               struct page_view *reserved);

/* Removes the MDL's own system mapping, if it has one. */
void system_mapping_end(PMDL mdl);

/* Shows owned pages in `view`, reserving it if need be. The address of the first byte, or NULL. */
char *second_address(struct page_hold *hold, struct page_view *view, ULONG protection,
                     bool read_locked);

/* Linux cannot map borrowed pages twice, so this is their own address; NULL if it will not do. */
char *borrowed_address(const struct page_hold *hold, const void *wanted);

/* Gives the cache type to those pages that have none yet. */
void settle_cache_type(const struct page_hold *hold, MEMORY_CACHING_TYPE cache);

/* False, and a finding, if the MDL cannot be given a system mapping. */
bool require_mappable(const MDL *mdl);

/* Takes pages of the machine's mapping space, if the priority allows; and gives them back. */
bool mapping_space_take(size_t pages, ULONG priority);
void mapping_space_give_back(size_t pages);

/* The page at a valid address, or NULL. A borrowed one counts as nonpaged unless it is locked. */
struct machine_page *page_as_nonpaged(const void *address);
