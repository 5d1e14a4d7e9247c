#include "rdma/verbs/registration.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "host/locked_memory.h"
#include "machine/machine.h"
#include "machine/view.h"
#include "verify/finding.h"

NTSTATUS refuse_resource(const struct verbs_card *card, const char *what)
{
    int error = errno;
    uint64_t limit = locked_memory_limit();

    if ((error == ENOMEM || error == EPERM) && limit != UINT64_MAX)
        report_limit("%s cannot make %s; this process may lock only %" PRIu64
                     " KiB, so " LOCKED_MEMORY_CURE,
                     card->limits.name, what, limit / 1024);
    else
        report_limit("%s cannot make %s: %s", card->limits.name, what, strerror(error));
    return error == EOPNOTSUPP ? STATUS_NOT_SUPPORTED : STATUS_INSUFFICIENT_RESOURCES;
}

static size_t length_of(const struct rdma_pieces *bytes)
{
    size_t length = 0;

    for (size_t i = 0; i < bytes->count; i++)
        length += bytes->items[i].iov_len;
    return length;
}

static NTSTATUS refuse_layout(const char *problem)
{
    report_limit("a verbs adapter cannot register %s", problem);
    return STATUS_NOT_SUPPORTED;
}

/* Verbs registers one range of addresses, so scattered pages are mapped again, side by side. */
static NTSTATUS join(struct verbs_registration *registration, const struct rdma_pieces *bytes)
{
    size_t offset = BYTE_OFFSET(bytes->items[0].iov_base);
    size_t size = pages_spanned(offset, length_of(bytes)) * PAGE_SIZE;
    char *alias = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (alias == MAP_FAILED)
        return STATUS_INSUFFICIENT_RESOURCES;
    registration->alias = alias;
    registration->alias_size = size;
    for (const struct iovec *piece = bytes->items; piece < bytes->items + bytes->count; piece++) {
        if (piece != bytes->items && (BYTE_OFFSET(offset) || BYTE_OFFSET(piece->iov_base)))
            return refuse_layout("bytes that leave one page, or enter another, in its middle");
        if (mremap(PAGE_ALIGN(piece->iov_base), 0, BYTE_OFFSET(offset) + piece->iov_len,
                   MREMAP_MAYMOVE | MREMAP_FIXED, PAGE_ALIGN(alias + offset)) == MAP_FAILED)
            return errno == EINVAL ? refuse_layout("scattered pages of the heap, stack or globals")
                                   : STATUS_INSUFFICIENT_RESOURCES;
        offset += piece->iov_len;
    }
    return STATUS_SUCCESS;
}

/* Whether the program itself sees exactly these bytes from `address` on. */
static bool are_seen_at(const struct rdma_pieces *bytes, const char *address)
{
    LOCKED(&memory_lock);
    for (const struct iovec *piece = bytes->items; piece < bytes->items + bytes->count; piece++) {
        const char *byte = piece->iov_base;

        for (const char *end = byte + piece->iov_len; byte < end;) {
            struct machine_location place = locate(address);
            size_t step = MIN(PAGE_SIZE - BYTE_OFFSET(byte), (size_t)(end - byte));

            if (byte != (place.page ? place.page->bus + BYTE_OFFSET(address) : address))
                return false;
            byte += step;
            address += step;
        }
    }
    return true;
}

/* Where the bytes are one range in the host. */
static NTSTATUS find_range(struct verbs_registration *registration, const struct rdma_pieces *bytes,
                           char **start)
{
    NTSTATUS status = bytes->count > 1 ? join(registration, bytes) : STATUS_SUCCESS;

    *start = bytes->items[0].iov_base;
    if (registration->alias)
        *start = (char *)registration->alias + BYTE_OFFSET(*start);
    return status;
}

static NTSTATUS finish(struct verbs_registration *registration, struct rdma_pd *pd, NTSTATUS status,
                       struct iovec range, int access)
{
    if (NT_SUCCESS(status) &&
        !(registration->mr = core.ibv_reg_mr_iova(pd->link_state, range.iov_base, range.iov_len,
                                                  registration->base, access)))
        status = refuse_resource(card_of(pd->nic), "a memory region");
    if (!NT_SUCCESS(status))
        registration_close(registration);
    return status;
}

NTSTATUS registration_open(struct verbs_registration *registration, struct rdma_pd *pd,
                           const struct rdma_pieces *bytes, int access)
{
    char *start;
    NTSTATUS status = find_range(registration, bytes, &start);

    registration->base = (uintptr_t)start;
    return finish(registration, pd, status, (struct iovec){start, length_of(bytes)}, access);
}

NTSTATUS registration_open_at(struct verbs_registration *registration, struct rdma_pd *pd,
                              const struct rdma_pieces *bytes, int access, uint64_t base)
{
    char *start = (char *)base;
    NTSTATUS status = STATUS_SUCCESS;

    if (BYTE_OFFSET(base) != BYTE_OFFSET(bytes->items[0].iov_base))
        status = refuse_layout("bytes under an address at another offset in its page");
    else if (card_of(pd->nic)->abilities.honours_iova)
        status = find_range(registration, bytes, &start);
    else if (!are_seen_at(bytes, start))
        status =
            refuse_layout("bytes under another address than their own, if it ignores the iova");
    registration->base = base;
    return finish(registration, pd, status, (struct iovec){start, length_of(bytes)}, access);
}

void registration_close(struct verbs_registration *registration)
{
    int error = registration->mr ? core.ibv_dereg_mr(registration->mr) : 0;

    if (error)
        report_limit("a verbs adapter would not give up a region, and may still reach it: %s",
                     strerror(error));
    if (registration->alias)
        munmap(registration->alias, registration->alias_size);
    *registration = (struct verbs_registration){0};
}
