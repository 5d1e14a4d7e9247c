#include "rdma/verbs/elements.h"

#include <stdlib.h>

#include "rdma/access.h"
#include "rdma/verbs/regions.h"

struct loan {
    struct registration memory;
    struct loan *next;
};

static const struct registration *borrow(struct pd *pd, struct request *request, bool is_sink)
{
    struct card *card = card_of(pd->nic);
    struct loan *loan = calloc(1, sizeof *loan);

    if (!loan)
        return NULL;
    loan->next = request->link_state;
    request->link_state = loan;

    int access = is_sink ? IBV_ACCESS_LOCAL_WRITE : 0;
    return NT_SUCCESS(registration_open(&loan->memory, pd, &card->pieces, access)) ? &loan->memory
                                                                                   : NULL;
}

static bool translate(struct pd *pd, struct request *request, const struct element *element,
                      struct ibv_sge *to)
{
    bool is_sink =
        request->type == NdkOperationTypeRead || request->type == NdkOperationTypeReceive;
    const struct access access = {element->token, element->address, element->length,
                                  is_sink ? RIGHT_LOCAL_WRITE : RIGHT_LOCAL_READ};
    struct pieces *bytes = &card_of(pd->nic)->pieces;

    bytes->count = 0;
    if (access_bytes(pd, &access, bytes) != DENIAL_NONE)
        return false;

    const struct region *region = token_find(&pd->nic->tokens, element->token);
    bool is_logical = region->kind == REGION_PRIVILEGED;
    const struct registration *memory =
        is_logical ? borrow(pd, request, is_sink) : registration_of(region);
    if (memory)
        *to = (struct ibv_sge){memory->base +
                                   (is_logical ? 0 : element->address - region->grant.base),
                               element->length, memory->mr->lkey};
    return memory;
}

bool elements_translate(struct pd *pd, struct request *request, struct ibv_sge *list, int *count)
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

void elements_release(struct request *request)
{
    for (struct loan *loan; (loan = request->link_state); free(loan)) {
        request->link_state = loan->next;
        registration_close(&loan->memory);
    }
}
