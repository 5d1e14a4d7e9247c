#include "rdma/request.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "verify/verify.h"

enum {
    SMALL_DATA_SIZE = 4 * sizeof(struct rdma_element),
    SPARES_KEPT = 64
};

struct rdma_request *request_new(struct rdma_nic *nic, NDK_OPERATION_TYPE type, size_t data_size)
{
    static const volatile struct rdma_request blank = {.status = STATUS_PENDING};
    bool is_small = data_size <= SMALL_DATA_SIZE;
    struct rdma_request *request = is_small ? nic->spare_requests : NULL;

    if (request) {
        nic->spare_requests = request->next;
        nic->spare_count--;
    } else if (!(request = malloc(sizeof *request + (is_small ? SMALL_DATA_SIZE : data_size)))) {
        return NULL;
    }
    /* A copy, since clearing this much in place is compiled to a slow string instruction. */
    *request = blank;
    request->type = type;
    request->is_small = is_small;
    return request;
}

static void copy_bytes(struct rdma_request *request, const NDK_SGE *list, ULONG count)
{
    char *to = request_data(request);

    for (ULONG i = 0; i < count; i++) {
        if (list[i].Length)
            to = mempcpy(to, list[i].VirtualAddress, list[i].Length);
    }
}

static void copy_elements(struct rdma_request *request, struct rdma_pd *pd, const NDK_SGE *list,
                          ULONG count)
{
    request->count = count;
    for (ULONG i = 0; i < count; i++) {
        struct rdma_element *element = &request->elements[i];
        size_t run;

        *element = (struct rdma_element){(uint64_t)list[i].LogicalAddress.QuadPart, list[i].Length,
                                         list[i].MemoryRegionToken};
        if (element->token == pd->privileged.token && element->length && verifying() &&
            (element->page = logical_page_at(pd->nic, element->address, &run)))
            element->page->requests++;
    }
}

struct rdma_request *request_from_list(struct rdma_pd *pd, NDK_OPERATION_TYPE type,
                                       const NDK_SGE *list, ULONG count, ULONG flags)
{
    bool is_inline = flags & NDK_OP_FLAG_INLINE;
    size_t length = list_length(list, count);
    struct rdma_request *request =
        request_new(pd->nic, type, is_inline ? length : count * sizeof(struct rdma_element));

    if (!request)
        return NULL;
    request->length = length;
    if (is_inline)
        copy_bytes(request, list, count);
    else
        copy_elements(request, pd, list, count);
    return request;
}

static void let_go(struct rdma_nic *nic, struct rdma_request *request)
{
    for (uint32_t i = 0; i < request->count; i++) {
        struct rdma_logical_page *page = request->elements[i].page;

        if (page) {
            page->requests--;
            logical_page_settle(page);
        }
    }
    if (request->type == NdkOperationTypeBind && request->token)
        token_withdraw(&nic->tokens, request->token);
    if (request->region)
        anchor_release(request->region->anchor);
    if (request->parent)
        anchor_release(request->parent->anchor);
}

void request_free(struct rdma_nic *nic, struct rdma_request *request)
{
    let_go(nic, request);
    if (!request->is_small || nic->spare_count == SPARES_KEPT) {
        free(request);
        return;
    }
    request->next = nic->spare_requests;
    nic->spare_requests = request;
    nic->spare_count++;
}

void requests_stop(struct rdma_nic *nic)
{
    for (struct rdma_request *request; (request = nic->spare_requests); free(request))
        nic->spare_requests = request->next;
}

const char *request_name(const struct rdma_request *request)
{
    switch (request->type) {
    case NdkOperationTypeSend:
        return request->invalidates ? "NdkSendAndInvalidate" : "NdkSend";
    case NdkOperationTypeRead:
        return "NdkRead";
    case NdkOperationTypeWrite:
        return "NdkWrite";
    case NdkOperationTypeBind:
        return "NdkBind";
    case NdkOperationTypeFastRegister:
        return "NdkFastRegister";
    case NdkOperationTypeInvalidate:
        return "NdkInvalidate";
    default:
        return "a receive";
    }
}

void request_begin_finding(struct finding *finding, enum rule rule,
                           const struct rdma_request *request, const char *format,
                           va_list arguments)
{
    char text[FINDING_TEXT_SIZE];

    vsnprintf(text, sizeof text, format, arguments);
    finding_begin(finding, rule, "%s %s", request_name(request), text);
    finding->stack = request->posted_at;
}

void report_request(enum rule rule, const struct rdma_request *request, const struct stack *where,
                    const char *note, const char *format, ...)
{
    struct finding finding;
    va_list arguments;

    va_start(arguments, format);
    request_begin_finding(&finding, rule, request, format, arguments);
    va_end(arguments);
    if (where)
        finding_note(&finding, where, "%s", note);
    finding_submit(&finding);
}
