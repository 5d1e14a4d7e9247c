#include "rdma/verbs/regions.h"

#include <stdlib.h>
#include <utlist.h>

#include "rdma/access.h"
#include "rdma/verbs/queues.h"

struct card_region {
    struct verbs_registration memory;
    struct verbs_registration placeholder; /* reserves a key that will never be given to a peer */
    struct ibv_mw *window;
    uint32_t newest_key;
    struct verbs_queues *bound_through; /* held: an adapter's QP must outlast what it has bound */

    struct rdma_region *fast; /* set while it is in the card's list */
    struct card_region *prev, *next;
};

bool verbs_open_pd(struct rdma_pd *pd)
{
    struct verbs_card *card = card_of(pd->nic);

    if (!(pd->link_state = core.ibv_alloc_pd(context_of(card))))
        refuse_resource(card, "a protection domain");
    return pd->link_state;
}

void verbs_close_pd(struct rdma_pd *pd)
{
    if (pd->link_state)
        core.ibv_dealloc_pd(pd->link_state);
    pd->link_state = NULL;
}

static int remote_access(unsigned rights)
{
    return (rights & RIGHT_REMOTE_READ ? IBV_ACCESS_REMOTE_READ : 0) |
           (rights & RIGHT_REMOTE_WRITE ? IBV_ACCESS_REMOTE_WRITE : 0);
}

int local_access(const struct verbs_card *card, unsigned rights)
{
    if (!(rights & RIGHT_LOCAL_WRITE))
        return 0;
    return IBV_ACCESS_LOCAL_WRITE |
           (card->is_iwarp && rights & RIGHT_READ_SINK ? IBV_ACCESS_REMOTE_WRITE : 0);
}

static NTSTATUS register_grant(struct rdma_region *region, int access)
{
    struct card_region *state = region->link_state;
    struct verbs_card *card = card_of(region->pd->nic);
    const struct rdma_grant *grant = &region->grant;

    card->pieces.count = 0;
    if (!region_bytes(region, grant->base, grant->length, &card->pieces))
        return STATUS_INSUFFICIENT_RESOURCES;
    access |= local_access(card, grant->rights);
    if (grant->rights & RIGHTS_REMOTE)
        return registration_open_at(&state->memory, region->pd, &card->pieces, access, grant->base);
    return registration_open(&state->memory, region->pd, &card->pieces, access);
}

static NTSTATUS name_window(struct rdma_region *region, uint32_t *token)
{
    struct card_region *state = region->link_state;
    struct verbs_card *card = card_of(region->pd->nic);

    if (!card->abilities.has_windows) {
        report_limit("%s has no type 2 memory windows, which remote access to a fast-register "
                     "region needs",
                     card->limits.name);
        return STATUS_NOT_SUPPORTED;
    }
    if (!state->window) {
        if (!(state->window = ibv_alloc_mw(region->pd->link_state, IBV_MW_TYPE_2)))
            return refuse_resource(card, "a memory window");
        state->newest_key = state->window->rkey;
    }
    *token = state->newest_key = ibv_inc_rkey(state->newest_key);
    return STATUS_SUCCESS;
}

NTSTATUS verbs_name(struct rdma_region *region, uint32_t *token)
{
    static char any_byte;
    const struct rdma_pieces one_byte = {&(struct iovec){&any_byte, 1}, 1};

    if (!region->link_state && !(region->link_state = calloc(1, sizeof(struct card_region))))
        return STATUS_INSUFFICIENT_RESOURCES;
    if (region->kind == REGION_WINDOW || region->allows_remote)
        return name_window(region, token);

    struct card_region *state = region->link_state;
    bool is_pinned = region->kind == REGION_PINNED;
    NTSTATUS status = is_pinned ? register_grant(region, remote_access(region->grant.rights))
                                : registration_open(&state->placeholder, region->pd, &one_byte, 0);
    if (!NT_SUCCESS(status))
        return status;

    /* rxe gives no remote key to what has no remote right. */
    const struct ibv_mr *mr = (is_pinned ? state->memory : state->placeholder).mr;
    *token = mr->rkey ?: mr->lkey;
    return STATUS_SUCCESS;
}

NTSTATUS verbs_grant(struct rdma_region *region, struct rdma_qp *qp)
{
    struct card_region *state = region->link_state;
    NTSTATUS status = register_grant(region, state->window ? IBV_ACCESS_MW_BIND : 0);

    if (NT_SUCCESS(status) && region->kind == REGION_FAST) {
        state->fast = region;
        DL_APPEND(card_of(qp->nic)->granted, state);
    }
    if (!NT_SUCCESS(status) || !state->window)
        return status;

    const struct ibv_mw_bind_info range = {state->memory.mr, state->memory.base,
                                           region->grant.length,
                                           remote_access(region->grant.rights)};
    status = queues_carry_out(
        queues_of(qp), &(struct ibv_send_wr){.opcode = IBV_WR_BIND_MW,
                                             .bind_mw = {state->window, region->token, range}});
    if (NT_SUCCESS(status)) {
        state->window->rkey = region->token;
        state->bound_through = queues_hold(queues_of(qp));
    }
    return status;
}

static void note_unbound(struct card_region *state)
{
    if (state->bound_through)
        queues_release(state->bound_through);
    state->bound_through = NULL;
}

NTSTATUS verbs_invalidate(struct rdma_region *region, struct rdma_qp *qp)
{
    struct card_region *state = region->link_state;
    struct ibv_send_wr work = {.opcode = IBV_WR_LOCAL_INV, .invalidate_rkey = region->token};
    NTSTATUS status =
        state->bound_through ? queues_carry_out(queues_of(qp), &work) : STATUS_SUCCESS;

    if (NT_SUCCESS(status))
        note_unbound(state);
    return status;
}

void verbs_hear_invalidation(struct rdma_pd *pd, uint32_t token)
{
    if (access_may_invalidate(pd, token) != DENIAL_NONE)
        return;
    note_unbound(token_find(&pd->nic->tokens, token)->link_state);
    access_invalidate(pd, token, NULL);
}

static void close_window(struct card_region *state)
{
    if (state->window)
        ibv_dealloc_mw(state->window);
    state->window = NULL;
    note_unbound(state);
}

static void delist(struct card_region *state)
{
    if (state->fast)
        DL_DELETE(card_of(state->fast->pd->nic)->granted, state);
    state->fast = NULL;
}

static struct rdma_region *first_unmapped(const struct verbs_card *card)
{
    const struct card_region *state;

    DL_FOREACH (card->granted, state) {
        if (!region_is_mapped(state->fast))
            return state->fast;
    }
    return NULL;
}

/* A window answers only the QP that bound it, so a failed QP is as good as an invalidation. */
static void shut_peer_out(struct rdma_region *region)
{
    const struct card_region *state = region->link_state;
    struct rdma_qp *qp = state->bound_through ? state->bound_through->qp : NULL;

    if (qp && (qp->requests != qp->unstarted || !NT_SUCCESS(verbs_invalidate(region, qp)))) {
        report_refusal("%s ends a connection: the mapping under a fast-registered region was "
                       "released while its QP was too busy to invalidate that",
                       qp->nic->settings->name);
        qp_fail(qp, STATUS_ACCESS_VIOLATION);
    }
}

void regions_lose_pages(struct verbs_card *card)
{
    for (struct rdma_region *region; (region = first_unmapped(card));) {
        struct card_region *state = region->link_state;

        delist(state);
        anchor_hold(region->anchor);
        shut_peer_out(region);
        if (!state->bound_through)
            registration_close(&state->memory);
        anchor_release(region->anchor);
    }
}

void verbs_revoke(struct rdma_region *region)
{
    struct card_region *state = region->link_state;

    delist(state);
    /* A window that is still bound here is being closed. */
    if (state->bound_through)
        close_window(state);
    registration_close(&state->memory);
}

void verbs_close_region(struct rdma_region *region)
{
    struct card_region *state = region->link_state;

    close_window(state);
    registration_close(&state->placeholder);
    free(state);
    region->link_state = NULL;
}

const struct verbs_registration *registration_of(const struct rdma_region *region)
{
    return &((const struct card_region *)region->link_state)->memory;
}
