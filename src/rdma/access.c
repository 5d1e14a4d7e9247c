#include "rdma/access.h"

#include <sys/param.h>

#include "rdma/qp.h"
#include "verify/verify.h"

static inline enum rdma_denial find_region(struct rdma_pd *pd, uint32_t token,
                                           struct rdma_region **found)
{
    struct rdma_region *region = token_find(&pd->nic->tokens, token);

    /* A window has the token of its next bind from the moment that is posted. */
    if (!region || !region->is_valid || region->token != token)
        return DENIAL_TOKEN;
    *found = region;
    return region->pd == pd ? DENIAL_NONE : DENIAL_DOMAIN;
}

static const struct rdma_run *run_at(const struct rdma_region *region, size_t offset)
{
    size_t low = 0;

    for (size_t high = region->run_count; high - low > 1;) {
        size_t middle = (low + high) / 2;

        if (region->runs[middle].offset <= offset)
            low = middle;
        else
            high = middle;
    }
    return &region->runs[low];
}

static enum rdma_denial add_runs(const struct rdma_region *region, size_t offset, size_t length,
                                 struct rdma_pieces *pieces)
{
    const struct rdma_run *last = &region->runs[region->run_count - 1];

    for (const struct rdma_run *run = run_at(region, offset); length; run++) {
        size_t step = run == last ? length : MIN(length, run[1].offset - offset);

        if (!pieces_add(pieces, run->bytes + (offset - run->offset), step))
            return DENIAL_NO_MEMORY;
        offset += step;
        length -= step;
    }
    return DENIAL_NONE;
}

static enum rdma_denial add_logical(struct rdma_nic *nic, uint64_t address, size_t length,
                                    struct rdma_pieces *pieces)
{
    for (size_t step; length; length -= step, address += step) {
        const struct rdma_logical_page *page = logical_page_at(nic, address, &step);

        if (!page)
            return DENIAL_UNMAPPED;
        step = MIN(step, length);
        if (!pieces_add(pieces, page->bus + BYTE_OFFSET(address), step))
            return DENIAL_NO_MEMORY;
    }
    return DENIAL_NONE;
}

/* Token, kind, rights and range. Sets `found` to the region that has the bytes. */
static inline enum rdma_denial judge(struct rdma_pd *pd, const struct rdma_access *access,
                                     struct rdma_region **found)
{
    enum rdma_denial denial = find_region(pd, access->token, found);

    if (denial)
        return denial;

    const struct rdma_region *region = *found;
    if (region->kind == (access->rights & RIGHTS_REMOTE ? REGION_PRIVILEGED : REGION_WINDOW))
        return DENIAL_KIND;
    if (access->rights & ~region->grant.rights)
        return DENIAL_RIGHTS;
    if (region->kind == REGION_PRIVILEGED)
        return DENIAL_NONE;
    if (!grant_covers(&region->grant, access->address, access->length))
        return DENIAL_RANGE;
    if (region->parent)
        *found = region->parent;
    return DENIAL_NONE;
}

enum rdma_denial access_bytes(struct rdma_pd *pd, const struct rdma_access *access,
                              struct rdma_pieces *pieces)
{
    struct rdma_region *region;

    if (access->length == 0)
        return DENIAL_NONE;

    enum rdma_denial denial = judge(pd, access, &region);
    if (denial)
        return denial;
    if (region->kind == REGION_PRIVILEGED)
        return add_logical(pd->nic, access->address, access->length, pieces);
    if (region->kind == REGION_FAST && !region_is_mapped(region))
        return DENIAL_UNMAPPED;
    return add_runs(region, access->address - region->grant.base, access->length, pieces);
}

static bool renew(struct rdma_pass *pass, struct rdma_pd *pd, struct rdma_access access)
{
    struct rdma_region *region;

    if (judge(pd, &access, &region) || region->token != access.token ||
        region->kind != REGION_PINNED || region->run_count != 1)
        return false;
    *pass =
        (struct rdma_pass){pd->nic->revocations, access.token, region->grant, region->runs->bytes};
    return true;
}

char *access_one_run(struct rdma_pd *pd, const struct rdma_access *access, struct rdma_pass *pass)
{
    bool is_current = pass->token == access->token && pass->revocations == pd->nic->revocations;

    if (!(is_current || renew(pass, pd, *access)) ||
        !grant_covers(&pass->grant, access->address, access->length))
        return NULL;
    return pass->bytes + (access->address - pass->grant.base);
}

bool region_bytes(const struct rdma_region *region, uint64_t address, size_t length,
                  struct rdma_pieces *pieces)
{
    if (region->parent)
        region = region->parent;
    return add_runs(region, address - region->grant.base, length, pieces) == DENIAL_NONE;
}

enum rdma_denial access_may_invalidate(struct rdma_pd *pd, uint32_t token)
{
    struct rdma_region *region;
    enum rdma_denial denial = find_region(pd, token, &region);

    if (denial)
        return denial;
    return region_can_be_invalidated(region) ? DENIAL_NONE : DENIAL_KIND;
}

void access_invalidate(struct rdma_pd *pd, uint32_t token, const struct stack *where)
{
    region_revoke(token_find(&pd->nic->tokens, token), where);
}

static unsigned local_rights(const struct rdma_nic *nic, const struct rdma_request *request)
{
    if (request->type == NdkOperationTypeRead && nic->settings->read_sink_required)
        return RIGHT_LOCAL_WRITE | RIGHT_READ_SINK;
    if (request->type == NdkOperationTypeRead || request->type == NdkOperationTypeReceive)
        return RIGHT_LOCAL_WRITE;
    return RIGHT_LOCAL_READ;
}

/* It works here, but a consumer that never asked would do the same on an adapter where it fails. */
static void check_sink_flag(struct rdma_qp *qp, const struct rdma_request *request, uint32_t token)
{
    const struct rdma_region *region = token_find(&qp->nic->tokens, token);

    if (qp->nic->was_queried || qp->was_warned_of_sink || region->grant.rights & RIGHT_READ_SINK)
        return;
    qp->was_warned_of_sink = true;
    report_request(RULE_NDK_READ_SINK_ASSUMED, request, region->grant.made_at,
                   "its token comes from here",
                   "fills memory that lacks the read-sink flag, and the adapter was never asked "
                   "whether it needs that flag");
}

NTSTATUS access_local_part(struct rdma_qp *qp, const struct rdma_request *request, size_t offset,
                           size_t length, struct rdma_pieces *pieces)
{
    struct rdma_pd *pd = request->type == NdkOperationTypeReceive ? qp->receives->pd : qp->pd;
    unsigned rights = local_rights(qp->nic, request);

    pieces->count = 0;
    if (request->flags & NDK_OP_FLAG_INLINE) {
        bool is_added =
            !length || pieces_add(pieces, (char *)request_data(request) + offset, length);

        return is_added ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
    }
    for (const struct rdma_element *at = request->elements; length; at++) {
        size_t skipped = MIN(offset, at->length);
        const struct rdma_access access = {at->token, at->address + skipped,
                                           MIN(length, at->length - skipped), rights};
        enum rdma_denial denial = access_bytes(pd, &access, pieces);

        if (denial == DENIAL_NO_MEMORY)
            return STATUS_INSUFFICIENT_RESOURCES;
        if (denial) {
            report_denial(denial, pd, &access, request);
            return STATUS_ACCESS_VIOLATION;
        }
        if (request->type == NdkOperationTypeRead && access.length && verifying())
            check_sink_flag(qp, request, at->token);
        offset -= skipped;
        length -= access.length;
    }
    return STATUS_SUCCESS;
}

NTSTATUS access_local_bytes(struct rdma_qp *qp, const struct rdma_request *request,
                            struct rdma_pieces *pieces)
{
    return access_local_part(qp, request, 0, request->length, pieces);
}
