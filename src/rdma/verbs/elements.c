#include "rdma/verbs/elements.h"

#include <stdlib.h>
#include <utlist.h>

#include "rdma/access.h"
#include "rdma/logical.h"
#include "rdma/verbs/regions.h"

/* Logical addresses that are registered for one request. */
struct loan {
    struct verbs_registration memory;
    struct verbs_card *card;
    struct loan *prev, *next;
    struct loan *next_of_request;
    size_t page_count;
    struct rdma_logical_page *pages[];
};

/* The element's bytes must be mapped, and in the card's pieces. */
static const struct verbs_registration *borrow(struct rdma_pd *pd, struct rdma_request *request,
                                               const struct rdma_element *element, bool is_sink)
{
    size_t count = pages_spanned(BYTE_OFFSET(element->address), element->length);
    struct loan *loan = calloc(1, sizeof *loan + count * sizeof *loan->pages);

    if (!loan)
        return NULL;
    loan->card = card_of(pd->nic);
    loan->next_of_request = request->link_state;
    request->link_state = loan;
    DL_APPEND(loan->card->loans, loan);
    for (uint64_t address = element->address; loan->page_count < count; loan->page_count++) {
        size_t run;

        loan->pages[loan->page_count] = logical_page_at(pd->nic, address, &run);
        loan->pages[loan->page_count]->regions++;
        address += PAGE_SIZE - BYTE_OFFSET(address);
    }

    NTSTATUS status = registration_open(&loan->memory, pd, &loan->card->pieces,
                                        is_sink ? IBV_ACCESS_LOCAL_WRITE : 0);
    return NT_SUCCESS(status) ? &loan->memory : NULL;
}

static bool translate(struct rdma_pd *pd, struct rdma_request *request,
                      const struct rdma_element *element, struct ibv_sge *to)
{
    bool is_sink =
        request->type == NdkOperationTypeRead || request->type == NdkOperationTypeReceive;
    const struct rdma_access access = {element->token, element->address, element->length,
                                       is_sink ? RIGHT_LOCAL_WRITE : RIGHT_LOCAL_READ};
    struct rdma_pieces *bytes = &card_of(pd->nic)->pieces;

    bytes->count = 0;
    if (access_bytes(pd, &access, bytes) != DENIAL_NONE)
        return false;

    const struct rdma_region *region = token_find(&pd->nic->tokens, element->token);
    bool is_logical = region->kind == REGION_PRIVILEGED;
    const struct verbs_registration *memory =
        is_logical ? borrow(pd, request, element, is_sink) : registration_of(region);
    if (memory)
        *to = (struct ibv_sge){memory->base +
                                   (is_logical ? 0 : element->address - region->grant.base),
                               element->length, memory->mr->lkey};
    return memory;
}

bool elements_translate(struct rdma_pd *pd, struct rdma_request *request, struct ibv_sge *list,
                        int *count)
{
    *count = 0;
    if (request->flags & NDK_OP_FLAG_INLINE && request->length)
        list[(*count)++] =
            (struct ibv_sge){(uintptr_t)request_data(request), (uint32_t)request->length};
    for (uint32_t i = 0; i < request->count; i++) {
        /* To some adapters, a length of 0 means 2 GiB. */
        if (request->elements[i].length &&
            !translate(pd, request, &request->elements[i], &list[(*count)++]))
            return false;
    }
    return true;
}

void elements_release(struct rdma_request *request)
{
    for (struct loan *loan; (loan = request->link_state); free(loan)) {
        request->link_state = loan->next_of_request;
        registration_close(&loan->memory);
        for (size_t i = 0; i < loan->page_count; i++) {
            loan->pages[i]->regions--;
            logical_page_settle(loan->pages[i]);
        }
        DL_DELETE(loan->card->loans, loan);
    }
}

void elements_lose_pages(struct verbs_card *card)
{
    struct loan *loan;

    DL_FOREACH (card->loans, loan) {
        for (size_t i = 0; i < loan->page_count; i++) {
            if (!loan->pages[i]->parts)
                registration_close(&loan->memory);
        }
    }
}
