#include "dma/request.h"

#include <utlist.h>

#include "dma/context.h"
#include "ke/call.h"
#include "ke/deferred.h"

#define KNOWN_FLAGS (DMA_SYNCHRONOUS_CALLBACK | DMA_ZERO_BUFFERS | DMA_FAIL_ON_BOUNCE)

/* A device's adapters share its registers. Ending every request leaves a pool as it began. */
static struct register_pool {
    uint64_t taken;
    struct dma_request *waiting;
} pools[SETTINGS_MAX_DEVICES];

static bool is_synchronous(const struct dma_request_terms *terms)
{
    return terms->flags & DMA_SYNCHRONOUS_CALLBACK;
}

static bool has_free_registers(const struct machine_device *device, ULONG count)
{
    return count <= device->settings->map_registers - pools[device->index].taken;
}

NTSTATUS request_admit(const struct dma_adapter *adapter, const struct dma_request_terms *terms)
{
    if (!require_pointer(terms->device_object, sizeof(DEVICE_OBJECT), "DeviceObject"))
        return STATUS_INVALID_PARAMETER;
    if (terms->flags & ~KNOWN_FLAGS) {
        report(RULE_BAD_ARGUMENT, "%s got the unknown flags 0x%x", current_routine(),
               terms->flags & ~KNOWN_FLAGS);
        return STATUS_INVALID_PARAMETER;
    }
    if (!terms->has_callback && !is_synchronous(terms)) {
        report(RULE_BAD_ARGUMENT, "%s needs an ExecutionRoutine%s", current_routine(),
               terms->is_version_3 ? ", or DMA_SYNCHRONOUS_CALLBACK" : "");
        return STATUS_INVALID_PARAMETER;
    }

    NTSTATUS status =
        terms->is_version_3 ? context_check(adapter, terms->transfer_context) : STATUS_SUCCESS;
    if (NT_SUCCESS(status) && is_synchronous(terms) &&
        (adapter->channel.held || !has_free_registers(adapter->device, terms->registers))) {
        report_refusal("a synchronous request found the %s busy",
                       adapter->channel.held ? "channel" : "map registers");
        return STATUS_INSUFFICIENT_RESOURCES;
    }
    return status;
}

static void grant(struct dma_request *request)
{
    struct dma_channel *channel = &request->object.adapter->channel;

    pools[request->device->index].taken += request->terms.registers;
    *channel = (struct dma_channel){
        .held = true,
        .driver_may_free = !request->type->outlives_channel || !request->terms.has_callback,
        .turn = channel->turn + 1,
        .owner = request,
        .requested_at = request->object.row.opened_at,
    };
    if (request->type->granted)
        request->type->granted(request);
}

bool request_open(struct dma_request *request, const struct dma_request_type *type,
                  struct dma_adapter *adapter, const struct dma_request_terms *terms,
                  const void *address, size_t length)
{
    request->object.adapter = adapter;
    request->object.domain = adapter->device->domain;
    request->object.left_rule = type->left_rule;
    if (!adapter_object_open(&request->object, address, length))
        return false;
    request->type = type;
    request->terms = *terms;
    request->device = adapter->device;
    request->irp = terms->device_object->CurrentIrp;
    if (terms->is_version_3)
        context_mark_used(terms->transfer_context);
    request->waiting = !is_synchronous(terms);
    if (request->waiting)
        DL_APPEND(pools[request->device->index].waiting, request);
    else
        grant(request);
    return true;
}

void request_close(struct dma_request *request)
{
    struct register_pool *pool = &pools[request->device->index];
    struct dma_adapter *adapter = request->object.adapter;

    if (request->waiting)
        DL_DELETE(pool->waiting, request);
    else
        pool->taken -= request->terms.registers;
    if (adapter && adapter->channel.owner == request)
        adapter->channel.owner = NULL;
    adapter_object_close(&request->object);
}

void channel_release(struct dma_adapter *adapter, IO_ALLOCATION_ACTION action,
                     const struct stack *where)
{
    struct dma_request *owner = adapter->channel.owner;

    if (action == KeepObject)
        return;
    adapter->channel.held = false;
    adapter->channel.owner = NULL;
    if (owner && action == DeallocateObject && !owner->type->outlives_channel)
        owner->type->end(owner, where);
}

/* A request whose callback is due. It has the channel, though it may lose it before it returns. */
struct turn {
    struct dma_request *request;
    struct dma_adapter *adapter;
    uint64_t number;
};

static struct turn turn_of(struct dma_request *request)
{
    LOCKED(&memory_lock);
    struct dma_adapter *adapter = request->object.adapter;

    return adapter ? (struct turn){request, adapter, adapter->channel.turn} : (struct turn){0};
}

static void take_turn(struct turn turn)
{
    const struct stack *requested_at = turn.request->object.row.opened_at;
    AT_DISPATCH_LEVEL();
    IO_ALLOCATION_ACTION action = turn.request->type->call_back(turn.request);

    LOCKED(&memory_lock);
    if (turn.adapter->row.live && turn.adapter->channel.held &&
        turn.adapter->channel.turn == turn.number)
        channel_release(turn.adapter, action, requested_at);
}

/* In order of arrival, so that small requests cannot starve a large one of registers. */
static struct turn grant_next(const struct machine_device *device)
{
    LOCKED(&memory_lock);
    struct register_pool *pool = &pools[device->index];
    struct dma_request *request;

    DL_FOREACH (pool->waiting, request) {
        if (!request->object.adapter->channel.held)
            break;
    }
    if (!request || !has_free_registers(device, request->terms.registers))
        return (struct turn){0};
    DL_DELETE(pool->waiting, request);
    request->waiting = false;
    if (request->terms.is_version_3)
        context_check_kept(request);
    grant(request);
    return turn_of(request);
}

static void serve_now(const struct machine_device *device)
{
    for (struct turn turn; (turn = grant_next(device)).request;)
        take_turn(turn);
}

static void serve_all_devices(struct ke_deferred *work)
{
    const struct machine_device *device;

    (void)work;
    for (size_t index = 0; (device = device_at(index)); index++)
        serve_now(device);
}

static bool has_waiting(const struct machine_device *device)
{
    LOCKED(&memory_lock);
    return requests_waiting(device);
}

void requests_serve(struct machine_device *device)
{
    static struct ke_deferred late_service = {.run = serve_all_devices};

    if (!device)
        return;
    if (machine_settings->completion != COMPLETION_LATE)
        serve_now(device);
    else if (has_waiting(device))
        deferred_queue(&late_service);
}

void request_proceed(struct dma_request *request)
{
    struct machine_device *device = request->device;

    if (is_synchronous(&request->terms) && request->terms.has_callback) {
        struct turn turn = turn_of(request);

        if (turn.request)
            take_turn(turn);
    }
    requests_serve(device);
}

struct dma_request *requests_waiting(const struct machine_device *device)
{
    return pools[device->index].waiting;
}

/* Every thread is blocked, so this needs no lock. */
void request_explain_wait(struct finding *finding, const struct ledger_row *row)
{
    const struct dma_request *request = (const struct dma_request *)row;

    if (!request->waiting)
        return;

    const struct dma_channel *channel = &request->object.adapter->channel;
    if (channel->held) {
        finding_note(finding, row->opened_at, "this request waits for the adapter's channel");
        finding_note(finding, channel->requested_at,
                     "the channel was taken here, and has been kept: no FreeAdapterChannel");
    } else {
        finding_note(finding, row->opened_at,
                     "this request waits for %u map registers, but %u of the device's %u are taken",
                     request->terms.registers, (unsigned)pools[request->device->index].taken,
                     (unsigned)request->device->settings->map_registers);
    }
}

void requests_abandon(const struct dma_adapter *adapter)
{
    struct dma_request *request;
    struct dma_request *next;

    DL_FOREACH_SAFE (pools[adapter->device->index].waiting, request, next) {
        if (request->object.adapter != adapter)
            continue;
        report_about(request->type->left_rule, &request->object.row,
                     "adapter put while a request for its %s is waiting",
                     request->object.row.key.kind->name);
        request->type->end(request, NULL);
    }
}
