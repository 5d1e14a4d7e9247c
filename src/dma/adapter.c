#include "dma/adapter.h"

#include <stdlib.h>
#include <utlist.h>

#include "dma/operations.h"
#include "dma/request.h"

static const struct ledger_kind adapter_kind = {
    .name = "DMA adapter",
    .release = "PutDmaAdapter",
    .opened = "obtained",
    .closed = "put",
    .null_rule = RULE_DMA_ADAPTER_NULL,
    .stale_rule = RULE_DMA_ADAPTER_RELEASED,
    .leak_rule = RULE_DMA_ADAPTER_LEAK,
};

static ULONG register_limit(const struct machine_device *device,
                            const struct dma_adapter_traits *traits)
{
    uint64_t limit = BYTES_TO_PAGES(traits->maximum_length) + 1;

    /* Without scatter/gather or remapping, a whole transfer must fit one physical run. */
    if (!traits->scatter_gather && !device->domain->translates)
        limit = min(limit, machine_settings->longest_free_run / PAGE_SIZE);
    return (ULONG)min(limit, device->settings->map_registers);
}

struct dma_adapter *dma_adapter_open(struct machine_device *device,
                                     const struct dma_adapter_traits *traits)
{
    struct dma_adapter *adapter = ledger_new(&adapter_kind, sizeof *adapter);

    if (!adapter)
        return NULL;
    adapter->header = (DMA_ADAPTER){.Version = HAL_DMA_ADAPTER_VERSION_1,
                                    .Size = sizeof(DMA_ADAPTER),
                                    .DmaOperations = &adapter->operations};
    operations_fill(&adapter->operations, traits->version);
    adapter->device = device;
    adapter->traits = *traits;
    adapter->register_limit = register_limit(device, traits);
    if (ledger_open(&adapter->row, &adapter->header, 0))
        return adapter;
    free(adapter);
    return NULL;
}

struct dma_adapter *dma_adapter_require(const DMA_ADAPTER *handle)
{
    return ledger_require(&adapter_kind, handle);
}

static void unlink_object(struct dma_adapter_object *object)
{
    if (object->adapter)
        DL_DELETE(object->adapter->objects, object);
    object->adapter = NULL;
}

/* One report stands for all that break the same rule as `first`, and for their leaks. */
static void abandon_objects_like(struct dma_adapter *adapter,
                                 const struct dma_adapter_object *first)
{
    struct dma_adapter_object *object;
    struct dma_adapter_object *next;
    char what[FINDING_TEXT_SIZE];
    size_t count = 0;

    DL_FOREACH_SAFE (adapter->objects, object, next) {
        if (object->left_rule != first->left_rule)
            continue;
        object->row.leak_reported = true;
        unlink_object(object);
        count++;
    }
    ledger_describe(&first->row, what, sizeof what);
    if (count == 1)
        report_about(first->left_rule, &first->row, "adapter put before its %s: no %s", what,
                     first->row.key.kind->release);
    else
        report_about(first->left_rule, &first->row, "adapter put before its %s and %zu more: no %s",
                     what, count - 1, first->row.key.kind->release);
}

void dma_adapter_close(struct dma_adapter *adapter)
{
    if (adapter->channel.held && adapter->channel.driver_may_free)
        report_with_note(RULE_DMA_CHANNEL_LEFT, adapter->channel.requested_at, "allocated here",
                         "adapter put with its channel held: no FreeAdapterChannel or "
                         "FreeAdapterObject");
    requests_abandon(adapter);
    while (adapter->objects)
        abandon_objects_like(adapter, adapter->objects);
    if (adapter->joined_domain)
        adapter->device->domain = adapter->device->own_domain;
    ledger_close(&adapter->row);
}

static struct machine_device *put_adapter(PDMA_ADAPTER handle)
{
    LOCKED(&memory_lock);
    struct dma_adapter *adapter = dma_adapter_require(handle);

    if (!adapter)
        return NULL;
    dma_adapter_close(adapter);
    return adapter->device;
}

VOID PutDmaAdapter(PDMA_ADAPTER DmaAdapter)
{
    DMA_CALL(DISPATCH_LEVEL);
    requests_serve(put_adapter(DmaAdapter)); /* others may have waited behind its requests */
}

NTSTATUS GetDmaAdapterInfo(PDMA_ADAPTER DmaAdapter, PDMA_ADAPTER_INFO AdapterInfo)
{
    DMA_CALL(DISPATCH_LEVEL);
    const struct dma_adapter *adapter = dma_adapter_require(DmaAdapter);

    if (!adapter || !require_pointer(AdapterInfo, RTL_SIZEOF_THROUGH_FIELD(DMA_ADAPTER_INFO, V1),
                                     "AdapterInfo"))
        return STATUS_INVALID_PARAMETER;
    if (AdapterInfo->Version != DMA_ADAPTER_INFO_VERSION1)
        return STATUS_NOT_SUPPORTED;
    AdapterInfo->V1 = (DMA_ADAPTER_INFO_V1){
        .ScatterGatherLimit = adapter->traits.scatter_gather ? adapter->register_limit : 1,
        .DmaAddressWidth = adapter->traits.address_bits,
        .MinimumTransferUnit = 1,
    };
    return STATUS_SUCCESS;
}

struct domain_search {
    const struct machine_device *device;
    bool found;
};

static void search_adapter(struct ledger_row *row, void *context)
{
    struct domain_search *search = context;
    const struct dma_adapter *adapter = (const struct dma_adapter *)row;
    const struct dma_adapter_object *object;

    if (row->key.kind != &adapter_kind || adapter->device != search->device)
        return;
    DL_FOREACH (adapter->objects, object)
        search->found |= object->domain == search->device->domain;
}

bool adapters_use_domain(const struct machine_device *device)
{
    struct domain_search search = {device, false};

    ledger_each(search_adapter, &search);
    return search.found;
}

bool adapter_object_open(struct dma_adapter_object *object, const void *address, size_t length)
{
    if (!ledger_open(&object->row, address, length))
        return false;
    DL_APPEND(object->adapter->objects, object);
    return true;
}

void adapter_object_close(struct dma_adapter_object *object)
{
    unlink_object(object);
    ledger_close(&object->row);
}

void *adapter_object_require(const struct dma_adapter *adapter, const struct ledger_kind *kind,
                             const void *address)
{
    struct dma_adapter_object *object = ledger_require(kind, address);

    if (!object || object->adapter == adapter)
        return object;
    report_about(RULE_DMA_WRONG_ADAPTER, &object->row, "%s got the %s of another adapter",
                 current_routine(), kind->name);
    return NULL;
}
