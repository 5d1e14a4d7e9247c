#include "mm/probe.h"

#include "ke/call.h"
#include "machine/borrowed.h"
#include "machine/view.h"
#include "mm/pool.h"
#include "verify/shadow.h"

static const char *judge_ours(struct machine_location location, KPROCESSOR_MODE mode, bool write)
{
    ULONG protection = location.view ? location.view->protection : PAGE_READWRITE;

    if (mode != KernelMode && !location.is_user)
        return "the buffer is kernel memory";
    if (!location.page || protection & PAGE_NOACCESS)
        return "the buffer is not accessible";
    if (write && !(protection & (PAGE_READWRITE | PAGE_EXECUTE_READWRITE)))
        return "the buffer is read-only";
    return NULL;
}

static const char *judge_borrowed(const char *start, size_t length, KPROCESSOR_MODE mode,
                                  bool write)
{
    if (mode != KernelMode && is_on_kernel_stack(start))
        return "the buffer is on a kernel stack";
    if (host_allows(start, length, write))
        return NULL;
    return write && host_allows(start, length, false) ? "the buffer is read-only"
                                                      : "the buffer is not accessible";
}

struct mm_probe probe_range(const void *address, size_t length, KPROCESSOR_MODE mode, bool write)
{
    struct mm_probe probe = {0};
    uintptr_t at = (uintptr_t)address;
    uintptr_t end;

    if (__builtin_add_overflow(at, length, &end) || end > INTPTR_MAX ||
        (length && overlaps_shadow(at, end - 1)))
        return (struct mm_probe){"the buffer is not accessible"};
    while (at < end && !probe.refusal) {
        struct machine_location location = locate((void *)at);
        uintptr_t next = ALIGN_UP_BY(at + 1, PAGE_SIZE);

        if (location.ours) {
            probe.refusal = judge_ours(location, mode, write);
            probe.pageable |= location.page && !page_is_resident(location.page);
            /* The rest of a span can add only that a page is pageable. */
            if (probe.pageable || (location.page && page_is_nonpaged(location.page)))
                next += (location_pages(location) - 1) * PAGE_SIZE;
        } else {
            /* Borrowed memory passes for whichever kind the caller takes it to be. */
            while (next < end && !locate((void *)next).ours)
                next += PAGE_SIZE;
            probe.refusal = judge_borrowed((char *)at, min(next, end) - at, mode, write);
            probe.pageable |= mode != KernelMode;
        }
        at = next;
    }
    return probe;
}

bool require_not_freed(const void *address)
{
    const struct pool_block *freed = pool_find_freed(&pool_kind, address);

    if (freed)
        report_about(RULE_STALE_OBJECT, &freed->row, "%s got a pool block after it was freed",
                     current_routine());
    return !freed;
}
