#include "ndk/chain.h"

#include <stdlib.h>

#include "machine/machine.h"
#include "mm/mdl.h"

/* Empty MDLs are the only ones that could form a contiguous ring. */
enum {
    MOST_EMPTY_MDLS = 1024
};

/* One MDL of a chain, and how many of its bytes count. */
struct step {
    const MDL *mdl;
    size_t left; /* these bytes and all after them */
};

static size_t bytes_of(struct step step)
{
    return min(step.left, (size_t)step.mdl->ByteCount);
}

static struct step next_step(struct step step)
{
    return (struct step){step.mdl->Next, step.left - bytes_of(step)};
}

#define FOR_EACH_STEP(step, chain)                                                                 \
    for (struct step step = {(chain)->first, (chain)->length}; (step).left;                        \
         (step) = next_step(step))

static bool require_length(const struct ndk_chain *chain, const struct rdma_nic *nic)
{
    uintptr_t base = (uintptr_t)MmGetMdlVirtualAddress(chain->first);

    if (chain->length == 0 || chain->length > nic->settings->max_registration_size)
        report(RULE_BAD_ARGUMENT, "%s got the length %zu, but this adapter takes 1 to %zu",
               current_routine(), chain->length, nic->settings->max_registration_size);
    else if (chain->length - 1 > UINTPTR_MAX - base)
        report(RULE_NDK_BAD_CHAIN, "%s got a range that runs past the last address",
               current_routine());
    else
        return true;
    return false;
}

static void submit_with_ranges(struct finding *finding, const struct ndk_chain *chain, size_t done)
{
    uintptr_t base = (uintptr_t)MmGetMdlVirtualAddress(chain->first);

    finding_range(finding, SPACE_VIRTUAL, base, done, "chain");
    finding_access(finding, SPACE_VIRTUAL, base, chain->length, "request");
    finding_submit(finding);
}

static bool require_step(const struct ndk_chain *chain, struct step step, size_t empty_mdls)
{
    size_t done = chain->length - step.left;
    uintptr_t expected = (uintptr_t)MmGetMdlVirtualAddress(chain->first) + done;
    struct finding finding;

    if (!step.mdl || empty_mdls > MOST_EMPTY_MDLS) {
        finding_begin(&finding, RULE_NDK_BAD_CHAIN,
                      "%s got the length %zu, but the chain has only %zu bytes", current_routine(),
                      chain->length, done);
        submit_with_ranges(&finding, chain, done);
        return false;
    }
    if (step.mdl != chain->first && !mdl_require(step.mdl))
        return false;
    if ((uintptr_t)MmGetMdlVirtualAddress(step.mdl) != expected) {
        finding_begin(
            &finding, RULE_NDK_BAD_CHAIN,
            "%s got a chain that is not virtually contiguous: after %zu bytes it goes on at %p, "
            "not %p",
            current_routine(), done, MmGetMdlVirtualAddress(step.mdl), (void *)expected);
        finding_range(&finding, SPACE_VIRTUAL, (uintptr_t)MmGetMdlVirtualAddress(step.mdl),
                      step.mdl->ByteCount, "next MDL");
        submit_with_ranges(&finding, chain, done);
        return false;
    }
    return bytes_of(step) == 0 || mdl_is_pinned(step.mdl, 0, bytes_of(step)) ||
           mdl_require_pinned(step.mdl, RULE_MDL_NOT_PINNED);
}

bool chain_require(struct ndk_chain *chain, const MDL *first, size_t length,
                   const struct rdma_nic *nic)
{
    size_t empty_mdls = 0;

    *chain = (struct ndk_chain){.first = first, .length = length};
    if (!mdl_require(first) || !require_length(chain, nic))
        return false;
    FOR_EACH_STEP(step, chain)
    {
        if (!require_step(chain, step, empty_mdls))
            return false;
        empty_mdls += bytes_of(step) == 0;
        chain->count += bytes_of(step) != 0;
        chain->is_read_locked |= verifying() && mdl_is_read_locked(step.mdl);
    }
    return true;
}

bool chain_pin(const struct ndk_chain *chain, struct rdma_region *region)
{
    struct page_hold *hold = region_make_holds(region, chain->count);

    if (!hold)
        return false;
    FOR_EACH_STEP(step, chain)
    {
        if (bytes_of(step) == 0)
            continue;
        hold->kind = HOLD_PEER;
        hold->what = "memory region";
        if (!mdl_hold(hold++, step.mdl, 0, bytes_of(step)))
            return false;
        region->hold_count++;
    }
    return region_pin(region);
}

static bool list_frames(const struct ndk_chain *chain, uint64_t *frames)
{
    size_t count = 0;

    FOR_EACH_STEP(step, chain)
    {
        const PFN_NUMBER *own = mdl_frames(step.mdl);
        size_t shared = count && step.mdl->ByteOffset; /* its first page is the last one's last */

        if (bytes_of(step) == 0)
            continue;
        if (shared && own[0] != frames[count - 1]) {
            report(RULE_NDK_BAD_CHAIN,
                   "%s got a chain that puts one virtual page in two frames, after %zu bytes",
                   current_routine(), chain->length - step.left);
            return false;
        }
        for (size_t i = shared; i < pages_spanned(step.mdl->ByteOffset, bytes_of(step)); i++)
            frames[count++] = own[i];
    }
    return true;
}

NTSTATUS chain_hold_pages(const struct ndk_chain *chain, struct page_hold *hold)
{
    size_t offset = chain->first->ByteOffset;
    uint64_t *frames = calloc(pages_spanned(offset, chain->length), sizeof *frames);
    NTSTATUS status = STATUS_INSUFFICIENT_RESOURCES;

    if (frames && !list_frames(chain, frames))
        status = STATUS_INVALID_PARAMETER;
    else if (frames && hold_frames(hold, frames, offset, chain->length))
        status = STATUS_SUCCESS;
    free(frames);
    return status;
}

/* Leaves out the flags and the system address, which mapping the MDL may change. */
static uint64_t fingerprint_of(const struct ndk_chain *chain)
{
    uint64_t state = 1;
    size_t empty_mdls = 0;

    FOR_EACH_STEP(step, chain)
    {
        if (!mdl_is_live(step.mdl) || (empty_mdls += bytes_of(step) == 0) > MOST_EMPTY_MDLS)
            return 0;
        state = hash_mix(state, (uintptr_t)step.mdl);
        state = hash_mix(state, (uintptr_t)MmGetMdlVirtualAddress(step.mdl));
        state = hash_mix(state, step.mdl->ByteCount);
        for (size_t i = 0; i < pages_spanned(step.mdl->ByteOffset, bytes_of(step)); i++)
            state = hash_mix(state, mdl_frames(step.mdl)[i]);
    }
    return state;
}

void chain_watch(struct ndk_chain *chain)
{
    chain->is_watched = verifying() && rule_enabled(RULE_NDK_CHAIN_CHANGED);
    if (!chain->is_watched)
        return;
    chain->fingerprint = fingerprint_of(chain);
    chain->routine = current_routine();
    chain->given_at = stack_here();
}

void chain_check_unchanged(const struct ndk_chain *chain)
{
    if (!chain->is_watched)
        return;

    LOCKED(&memory_lock);
    if (fingerprint_of(chain) == chain->fingerprint)
        return;
    report_at(RULE_NDK_CHAIN_CHANGED, chain->given_at,
              "the MDL chain given to %s was changed or freed while the call was pending",
              chain->routine);
}
