/* The life of a scatter/gather list. The routines that ask for one are in list_routines.c. */
#include "dma/list.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dma/operations.h"
#include "mm/mdl.h"
#include "verify/fault.h"
#include "verify/sanitizer.h"

struct list {
    struct dma_request request;
    PDRIVER_LIST_CONTROL routine;
    struct dma_transfer *transfer;
    size_t length;
    SCATTER_GATHER_LIST *elements;
    size_t size;
    bool in_drivers_buffer;
    bool has_lost_buffer;
    bool has_given_mdl;
    MDL *bounce_mdl;
    uint64_t storage[]; /* the elements, unless the driver has a buffer for them */
};

static void end_list(struct list *list, size_t flushed)
{
    free(list->bounce_mdl);
    transfer_end(list->transfer, flushed);
    if (!list->in_drivers_buffer)
        poison(list->storage, list->size);
    request_close(&list->request);
}

static void cancel_list(struct dma_request *request, const struct stack *where)
{
    (void)where;
    end_list((struct list *)request, 0);
}

static void discard_list(struct ledger_row *row)
{
    LOCKED(&memory_lock);
    end_list((struct list *)row, 0);
}

static void describe_list(const struct ledger_row *row, char *text, size_t size)
{
    snprintf(text, size, "scatter/gather list for %zu bytes", ((const struct list *)row)->length);
}

static const struct ledger_kind list_kind = {
    .name = "scatter/gather list",
    .release = "PutScatterGatherList",
    .opened = "requested",
    .closed = "put",
    .is_memory = true,
    .stale_rule = RULE_DMA_LIST_PUT_TWICE,
    .describe = describe_list,
    .explain_deadlock = request_explain_wait,
    .discard = discard_list,
};

/* It stands for the data that Windows keeps in a driver's buffer, behind the elements. */
static uint64_t seal_of(const struct list *list)
{
    return hash_mix(0, (uintptr_t)list);
}

static void *seal_place(const struct list *list)
{
    return (char *)list->elements + list->size;
}

/* False, and once a finding at `where`, if the driver has taken its buffer back too soon. */
static bool require_buffer_kept(struct list *list, const struct stack *where)
{
    uint64_t seal = seal_of(list);
    struct finding finding;

    if (!list->in_drivers_buffer || list->has_lost_buffer)
        return !list->has_lost_buffer;

    bool is_live = is_live_memory(list->elements, list->size + sizeof seal);
    if (is_live && memcmp(seal_place(list), &seal, sizeof seal) == 0)
        return true;
    finding_begin(&finding, RULE_DMA_LIST_BUFFER, "ScatterGatherBuffer %s before its list was put",
                  is_live ? "was overwritten" : "was freed or went out of scope");
    finding.stack = where;
    if (is_live || !ledger_explain_address(&finding, list->elements))
        ledger_add_notes(&finding, &list->request.object.row);
    finding_submit(&finding);
    list->has_lost_buffer = true;
    return false;
}

/*
 * The list is written only just before its callback, so that a driver which does not wait for the
 * callback finds no list.
 */
static void write_elements(struct dma_request *request)
{
    struct list *list = (struct list *)request;

    if (require_buffer_kept(list, request->object.row.opened_at))
        transfer_write_list(list->transfer, list->elements);
}

static IO_ALLOCATION_ACTION call_list_control(struct dma_request *request)
{
    const struct list *list = (const struct list *)request;
    DRIVER_CALLBACK("AdapterListControl", list->routine);

    list->routine(request->terms.device_object, request->irp, list->elements,
                  request->terms.callback_context);
    return DeallocateObjectKeepRegisters;
}

static const struct dma_request_type list_type = {
    .left_rule = RULE_DMA_LIST_LEFT,
    .granted = write_elements,
    .call_back = call_list_control,
    .end = cancel_list,
    .outlives_channel = true,
};

void report_list_refusal(const struct dma_adapter *adapter, ULONG registers)
{
    report_refusal("the list needs %u map registers, but the adapter has %u", registers,
                   adapter->register_limit);
}

static bool list_fits_adapter(const struct dma_adapter *adapter, size_t length, ULONG registers)
{
    if (registers <= adapter->register_limit)
        return true;
    /* Within MaximumLength, the cause is the machine or a chain of short MDLs. */
    if (length <= adapter->traits.maximum_length)
        report_list_refusal(adapter, registers);
    else
        report_about(RULE_DMA_TOO_MANY_REGISTERS, &adapter->row,
                     "%zu bytes need %u map registers, but the adapter has %u, for a "
                     "MaximumLength of %u",
                     length, registers, adapter->register_limit, adapter->traits.maximum_length);
    return false;
}

static NTSTATUS check_buffer(const struct dma_list_order *order, size_t size)
{
    if (!require_pointer(order->buffer, min(size, order->buffer_size), "ScatterGatherBuffer"))
        return STATUS_INVALID_PARAMETER;

    const struct ledger_row *earlier = ledger_find(&list_kind, order->buffer);
    if (earlier) {
        report_about(RULE_BAD_ARGUMENT, earlier,
                     "ScatterGatherBuffer holds a list that has not been put");
        return STATUS_INVALID_PARAMETER;
    }
    if (order->buffer_size >= size)
        return STATUS_SUCCESS;
    report_refusal("ScatterGatherBuffer has %u bytes, but the list and the system's data need %zu",
                   order->buffer_size, size);
    return STATUS_BUFFER_TOO_SMALL;
}

static struct list *create_list(struct dma_adapter *adapter, const struct dma_list_order *order,
                                const struct dma_request_terms *terms, size_t size)
{
    size_t own_size = order->has_buffer ? 0 : size;
    struct list *list = ledger_new(&list_kind, sizeof *list + own_size);

    if (!list)
        return NULL;
    list->routine = order->routine;
    list->length = order->range.length;
    list->in_drivers_buffer = order->has_buffer;
    list->elements = order->has_buffer ? order->buffer : (void *)list->storage;
    list->size = size;
    list->transfer =
        transfer_begin(adapter, &order->range, order->access, terms->flags, list_kind.name);
    if (list->transfer) {
        if (list->in_drivers_buffer)
            memcpy(seal_place(list), &(uint64_t){seal_of(list)}, sizeof(uint64_t));
        if (request_open(&list->request, &list_type, adapter, terms, list->elements, own_size))
            return list;
        transfer_end(list->transfer, 0);
    }
    free(list);
    return NULL;
}

/* All that can fail happens here, since a request that has begun to wait has no way to fail. */
static NTSTATUS open_list(struct dma_adapter *adapter, const struct dma_list_order *order,
                          struct list **list)
{
    LOCKED(&memory_lock);
    if (!range_require_mappable(&order->range, order->access))
        return STATUS_INVALID_PARAMETER;

    struct dma_range_cost cost = range_measure(&order->range, adapter);
    struct dma_request_terms terms = order->terms;

    terms.registers = cost.registers;
    terms.has_callback = order->routine;
    if (!list_fits_adapter(adapter, cost.length, cost.registers))
        return STATUS_INSUFFICIENT_RESOURCES;

    NTSTATUS status =
        order->has_buffer ? check_buffer(order, list_buffer_size(cost.elements)) : STATUS_SUCCESS;
    if (NT_SUCCESS(status))
        status = request_admit(adapter, &terms);
    if (!NT_SUCCESS(status))
        return status;
    *list = fault_injected() ? NULL : create_list(adapter, order, &terms, list_size(cost.elements));
    if (!*list)
        return STATUS_INSUFFICIENT_RESOURCES;
    if (order->result)
        *order->result = (*list)->elements;
    return STATUS_SUCCESS;
}

NTSTATUS list_get(struct dma_adapter *adapter, const struct dma_list_order *order)
{
    struct list *list = NULL;
    NTSTATUS status = open_list(adapter, order, &list);

    if (list)
        request_proceed(&list->request);
    return status;
}

static struct list *require_granted(const struct dma_adapter *adapter,
                                    const SCATTER_GATHER_LIST *elements)
{
    struct list *list = adapter_object_require(adapter, &list_kind, elements);

    if (!list || !list->request.waiting)
        return list;
    report_about(RULE_BAD_ARGUMENT, &list->request.object.row,
                 "%s got a list whose callback has not yet run", current_routine());
    return NULL;
}

bool list_end(const struct dma_adapter *adapter, const SCATTER_GATHER_LIST *elements,
              BOOLEAN write_to_device)
{
    LOCKED(&memory_lock);
    struct list *list = require_granted(adapter, elements);

    if (!list)
        return false;
    require_buffer_kept(list, stack_here());
    transfer_check_mdl(list->transfer);
    transfer_check_direction(list->transfer, write_to_device);
    end_list(list, write_to_device && (list->transfer->access & DEVICE_READS) ? 0 : list->length);
    return true;
}

void list_put(struct dma_adapter *adapter, const SCATTER_GATHER_LIST *elements,
              BOOLEAN write_to_device)
{
    list_end(adapter, elements, write_to_device);
    requests_serve(adapter->device);
}

static MDL *describe_bounce(const struct dma_transfer *transfer)
{
    char *start = transfer->bounce.block.address + transfer->bounce.mapping.hold.offset;
    MDL *mdl = malloc(MmSizeOfMdl(start, transfer->range.length));

    if (mdl) {
        MmInitializeMdl(mdl, start, transfer->range.length);
        MmBuildMdlForNonPagedPool(mdl);
    }
    return mdl;
}

NTSTATUS BuildMdlFromScatterGatherList(PDMA_ADAPTER DmaAdapter, PSCATTER_GATHER_LIST ScatterGather,
                                       PMDL OriginalMdl, PMDL *TargetMdl)
{
    DMA_CALL(DISPATCH_LEVEL);
    LOCKED(&memory_lock);
    const struct dma_adapter *adapter = dma_adapter_require(DmaAdapter);
    struct list *list = adapter ? require_granted(adapter, ScatterGather) : NULL;

    if (!list || !mdl_require(OriginalMdl) || !REQUIRE_POINTER(TargetMdl))
        return STATUS_INVALID_PARAMETER;
    if (list->has_given_mdl)
        return STATUS_NONE_MAPPED;
    if (list->transfer->bounces &&
        (fault_injected() || !(list->bounce_mdl = describe_bounce(list->transfer))))
        return STATUS_INSUFFICIENT_RESOURCES;
    list->has_given_mdl = true;
    *TargetMdl = list->bounce_mdl ? list->bounce_mdl : OriginalMdl;
    return STATUS_SUCCESS;
}
