#include "dma/context.h"

#include <string.h>
#include <utlist.h>

#include "dma/operations.h"
#include "dma/request.h"

/* It lives in the driver's memory, which is often an array of bytes. */
struct __attribute__((packed)) context {
    uint64_t seal; /* differs for each adapter and address, so a copy does not pass */
    bool used;
    bool cancelled;
};

C_ASSERT(sizeof(struct context) <= DMA_TRANSFER_CONTEXT_SIZE_V1);

static uint64_t seal_for(const struct dma_adapter *adapter, const void *context)
{
    return hash_mix(hash_mix(0, (uintptr_t)adapter), (uintptr_t)context);
}

static bool require_storage(const void *context)
{
    return require_pointer(context, DMA_TRANSFER_CONTEXT_SIZE_V1, "DmaTransferContext");
}

static bool require_initialised(const struct dma_adapter *adapter, const struct context *context)
{
    if (!require_storage(context))
        return false;
    if (context->seal == seal_for(adapter, context))
        return true;
    report(RULE_DMA_CONTEXT, "%s got a transfer context that was not initialised for this adapter",
           current_routine());
    return false;
}

static struct dma_request *waiting_on(const struct dma_adapter *adapter, const void *context)
{
    struct dma_request *request;

    DL_SEARCH_SCALAR(requests_waiting(adapter->device), request, terms.transfer_context, context);
    return request;
}

static bool require_idle(const struct dma_adapter *adapter, const void *context)
{
    const struct dma_request *request = waiting_on(adapter, context);

    if (request)
        report_with_note(RULE_DMA_CONTEXT, request->object.row.opened_at, "requested here",
                         "%s got the transfer context of a request that is still waiting",
                         current_routine());
    return !request;
}

NTSTATUS context_check(const struct dma_adapter *adapter, const void *context)
{
    if (!require_initialised(adapter, context) || !require_idle(adapter, context))
        return STATUS_INVALID_PARAMETER;
    return ((const struct context *)context)->cancelled ? STATUS_CANCELLED : STATUS_SUCCESS;
}

void context_mark_used(void *context)
{
    ((struct context *)context)->used = true;
}

void context_check_kept(const struct dma_request *request)
{
    const struct context *context = request->terms.transfer_context;

    if (is_live_memory(context, sizeof *context) &&
        context->seal == seal_for(request->object.adapter, context))
        return;
    report_at(RULE_DMA_CONTEXT, request->object.row.opened_at,
              "the transfer context was freed, overwritten or out of scope while this request "
              "waited");
}

NTSTATUS InitializeDmaTransferContext(PDMA_ADAPTER DmaAdapter, PVOID DmaTransferContext)
{
    DMA_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    const struct dma_adapter *adapter = dma_adapter_require(DmaAdapter);
    struct context *context = DmaTransferContext;

    if (!adapter || !require_storage(context) || !require_idle(adapter, context))
        return STATUS_INVALID_PARAMETER;
    memset(context, 0, DMA_TRANSFER_CONTEXT_SIZE_V1);
    context->seal = seal_for(adapter, context);
    return STATUS_SUCCESS;
}

/* True if no callback will come, because the request was still waiting or has not been made. */
static bool cancel(const struct dma_adapter *adapter, struct context *context)
{
    LOCKED(&memory_lock);
    if (!require_initialised(adapter, context))
        return false;

    struct dma_request *request = waiting_on(adapter, context);
    context->cancelled = true;
    if (request)
        request->type->end(request, NULL);
    return request || !context->used;
}

BOOLEAN CancelAdapterChannel(PDMA_ADAPTER DmaAdapter, PDEVICE_OBJECT DeviceObject,
                             PVOID DmaTransferContext)
{
    DMA_CALL(DISPATCH_LEVEL);
    const struct dma_adapter *adapter = dma_adapter_require(DmaAdapter);

    (void)DeviceObject;
    if (!adapter || !cancel(adapter, DmaTransferContext))
        return FALSE;
    requests_serve(adapter->device); /* smaller requests may have waited behind it */
    return TRUE;
}
