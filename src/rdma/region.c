#include "rdma/region.h"

#include <stdlib.h>
#include <sys/param.h>

#include "machine/machine.h"
#include "rdma/offload.h"
#include "verify/verify.h"

bool pd_open(struct rdma_pd *pd, struct rdma_nic *nic)
{
    pd->nic = nic;
    pd->privileged = (struct rdma_region){
        .kind = REGION_PRIVILEGED,
        .pd = pd,
        .is_valid = true,
        .grant = {.length = SIZE_MAX, .rights = RIGHT_LOCAL_WRITE, .made_at = stack_here()},
    };
    return (!nic->offload || nic->offload->open_pd(pd)) &&
           NT_SUCCESS(region_name(&pd->privileged, &pd->privileged.token));
}

void pd_close(struct rdma_pd *pd)
{
    region_close(&pd->privileged, NULL);
    if (pd->nic->offload)
        pd->nic->offload->close_pd(pd);
}

NTSTATUS region_name(struct rdma_region *region, uint32_t *token)
{
    struct rdma_nic *nic = region->pd->nic;
    uint32_t chosen;

    if (!nic->offload)
        return (*token = token_issue(&nic->tokens, region)) ? STATUS_SUCCESS
                                                            : STATUS_INSUFFICIENT_RESOURCES;

    NTSTATUS status = nic->offload->name(region, &chosen);
    if (!NT_SUCCESS(status))
        return status;
    if (!token_adopt(&nic->tokens, chosen, region))
        return STATUS_INSUFFICIENT_RESOURCES;
    *token = chosen;
    return STATUS_SUCCESS;
}

/* The array doubles whenever its count is a power of two. */
static bool make_room_for_run(struct rdma_region *region)
{
    size_t count = region->run_count;

    if (count == 0) {
        region->runs = &region->first_run;
    } else if (powerof2(count)) {
        struct rdma_run *runs =
            reallocarray(count == 1 ? NULL : region->runs, count * 2, sizeof *runs);

        if (!runs)
            return false;
        runs[0] = region->first_run;
        region->runs = runs;
    }
    return true;
}

static bool add_run(struct rdma_region *region, size_t offset, char *bytes)
{
    if (region->run_count) {
        const struct rdma_run *last = &region->runs[region->run_count - 1];

        if (last->bytes + (offset - last->offset) == bytes)
            return true;
    }
    if (!make_room_for_run(region))
        return false;
    region->runs[region->run_count++] = (struct rdma_run){offset, bytes};
    return true;
}

struct page_hold *region_make_holds(struct rdma_region *region, size_t count)
{
    region->holds =
        count == 1 ? &region->only_hold : reallocarray(NULL, count, sizeof(struct page_hold));
    return region->holds;
}

bool region_pin(struct rdma_region *region)
{
    const struct page_hold *end = region->holds + region->hold_count;
    size_t offset = 0;

    for (const struct page_hold *hold = region->holds; hold < end; offset += hold++->length) {
        for (size_t done = 0, run; done < hold->length; done += run) {
            if (!add_run(region, offset + done, hold_bytes(hold, done, SIZE_MAX, &run)))
                return false;
        }
    }
    return true;
}

void region_grant(struct rdma_region *region, const struct rdma_grant *grant)
{
    region->grant = *grant;
    region->is_valid = true;
}

static void drop_memory(struct rdma_region *region)
{
    if (region->holds) {
        LOCKED(&memory_lock);
        for (size_t i = 0; i < region->hold_count; i++)
            hold_release(&region->holds[i]);
    }
    for (size_t i = 0; i < region->page_count; i++) {
        region->pages[i]->regions--;
        logical_page_settle(region->pages[i]);
    }
    if (region->run_count > 1)
        free(region->runs);
    if (region->holds != &region->only_hold)
        free(region->holds);
    if (region->pages)
        free(region->pages);
    region->holds = NULL;
    region->pages = NULL;
    region->run_count = region->hold_count = region->page_count = 0;
}

/* The page that holds all of these bytes, or NULL. */
static struct rdma_logical_page *mapped_page(struct rdma_nic *nic, uint64_t *address, size_t length)
{
    struct rdma_logical_page *page = NULL;

    for (size_t run; length; length -= MIN(run, length), *address += run) {
        if (!(page = logical_page_at(nic, *address, &run)))
            break;
    }
    return page;
}

static NTSTATUS take_pages(struct rdma_region *region, const PHYSICAL_ADDRESS *pages, size_t offset,
                           size_t length, uint64_t *unmapped)
{
    for (size_t done = 0; done < length; offset = 0) {
        size_t part = MIN(PAGE_SIZE - offset, length - done);

        *unmapped = (uint64_t)pages[region->page_count].QuadPart + offset;
        struct rdma_logical_page *page = mapped_page(region->pd->nic, unmapped, part);
        if (!page)
            return STATUS_ACCESS_VIOLATION;
        page->regions++;
        region->pages[region->page_count++] = page;
        if (!add_run(region, done, page->bus + offset))
            return STATUS_INSUFFICIENT_RESOURCES;
        done += part;
    }
    return STATUS_SUCCESS;
}

NTSTATUS region_map(struct rdma_region *region, const PHYSICAL_ADDRESS *pages, size_t offset,
                    size_t length, uint64_t *unmapped)
{
    region->pages = calloc(pages_spanned(offset, length), sizeof *region->pages);
    region->page_count = 0;
    if (!region->pages)
        return STATUS_INSUFFICIENT_RESOURCES;
    region->pages_lost = region->pd->nic->pages_lost;

    NTSTATUS status = take_pages(region, pages, offset, length, unmapped);
    if (!NT_SUCCESS(status))
        drop_memory(region);
    return status;
}

bool region_is_mapped(struct rdma_region *region)
{
    uint64_t pages_lost = region->pd->nic->pages_lost;

    if (region->pages_lost == pages_lost)
        return true;
    for (size_t i = 0; i < region->page_count; i++) {
        if (!region->pages[i]->parts)
            return false;
    }
    region->pages_lost = pages_lost;
    return true;
}

void region_bind(struct rdma_region *window, struct rdma_region *parent, uint32_t token,
                 const struct rdma_grant *grant)
{
    window->token = token;
    window->parent = parent;
    parent->windows++;
    anchor_hold(parent->anchor);
    region_grant(window, grant);
}

static void drop_token(struct rdma_region *region)
{
    struct rdma_tokens *tokens = &region->pd->nic->tokens;

    if (!region->token)
        return;
    if (verifying())
        token_remember(tokens, &(struct rdma_past_token){region->token, region->grant.made_at,
                                                         region->revoked_at});
    token_withdraw(tokens, region->token);
    region->token = 0;
}

void region_revoke(struct rdma_region *region, const struct stack *where)
{
    if (region->is_valid)
        region->revoked_at = where;
    region->is_valid = false;
    region->pd->nic->revocations++;
    if (region->link_state)
        region->pd->nic->offload->revoke(region);
    drop_memory(region);
    if (region->kind != REGION_FAST)
        drop_token(region);
    if (region->parent) {
        region->parent->windows--;
        anchor_release(region->parent->anchor);
        region->parent = NULL;
    }
}

void region_close(struct rdma_region *region, const struct stack *where)
{
    region_revoke(region, where);
    drop_token(region);
    if (region->link_state)
        region->pd->nic->offload->close_region(region);
}
