/* What OID requests do to an adapter's queues, VPorts and filters. */
#include <stdlib.h>
#include <utlist.h>

#include "ndis/miniport/owner_requests.h"
#include "ndis/miniport/request.h"

/* The request's buffer, if it is this request and has `size` bytes. */
static void *parameters_of(const NDIS_OID_REQUEST *request, NDIS_REQUEST_TYPE type, NDIS_OID oid,
                           size_t size)
{
    return request->RequestType == type && request->DATA.Oid == oid &&
                   request_input_length(request) >= size
               ? request->DATA.SET_INFORMATION.InformationBuffer
               : NULL;
}

bool request_closes(const NDIS_OID_REQUEST *request, struct ndis_owner_id *id)
{
    const NDIS_RECEIVE_QUEUE_FREE_PARAMETERS *queue = parameters_of(
        request, NdisRequestSetInformation, OID_RECEIVE_FILTER_FREE_QUEUE, sizeof *queue);
    const NDIS_NIC_SWITCH_DELETE_VPORT_PARAMETERS *vport = parameters_of(
        request, NdisRequestSetInformation, OID_NIC_SWITCH_DELETE_VPORT, sizeof *vport);

    *id = (struct ndis_owner_id){queue ? queue->QueueId : 0, vport ? vport->VPortId : 0};
    return queue || vport;
}

/* `step` is the first id, and each further one is the next multiple. */
static NDIS_STATUS create_owner(struct ndis_owner_change *change, struct ndis_adapter *adapter,
                                struct ndis_owner_id step, ULONG limit)
{
    for (ULONG number = 1; number <= limit; number++) {
        struct ndis_owner_id id = {step.queue * number, step.vport * number};

        if (owner_find(adapter, id))
            continue;
        change->created = calloc(1, sizeof *change->created);
        if (!change->created)
            break;
        change->created->id = id;
        LL_PREPEND(adapter->default_queue.next, change->created);
        return NDIS_STATUS_SUCCESS;
    }
    return limit ? NDIS_STATUS_RESOURCES : NDIS_STATUS_NOT_SUPPORTED;
}

static NDIS_STATUS allocate_queue(struct ndis_owner_change *change, struct ndis_adapter *adapter,
                                  void *buffer)
{
    NDIS_RECEIVE_QUEUE_PARAMETERS *parameters = buffer;
    NDIS_STATUS status =
        create_owner(change, adapter, (struct ndis_owner_id){.queue = 1},
                     adapter->attributes.is_sriov ? 0 : adapter->attributes.queues);

    if (change->created) {
        parameters->QueueId = change->created->id.queue;
        change->created->is_indicated_alone =
            parameters->Flags & NDIS_RECEIVE_QUEUE_PARAMETERS_PER_QUEUE_RECEIVE_INDICATION;
    }
    return status;
}

static NDIS_STATUS create_vport(struct ndis_owner_change *change, struct ndis_adapter *adapter,
                                void *buffer)
{
    NDIS_NIC_SWITCH_VPORT_PARAMETERS *parameters = buffer;
    bool is_on_vf = parameters->AttachedFunctionId != NDIS_PF_FUNCTION_ID;

    if (!is_on_vf && parameters->VPortState == NdisNicSwitchVPortStateActivated)
        return NDIS_STATUS_INVALID_PARAMETER;

    NDIS_STATUS status = create_owner(change, adapter, (struct ndis_owner_id){.vport = 1},
                                      adapter->attributes.vports);
    if (change->created) {
        parameters->VPortId = change->created->id.vport;
        change->created->is_on_vf = is_on_vf;
        change->created->is_inactive = !is_on_vf;
    }
    return status;
}

static NDIS_STATUS change_vport(struct ndis_owner_change *change, struct ndis_adapter *adapter,
                                void *buffer)
{
    const NDIS_NIC_SWITCH_VPORT_PARAMETERS *parameters = buffer;
    struct ndis_memory_owner *owner =
        owner_find(adapter, (struct ndis_owner_id){.vport = parameters->VPortId});

    if (!owner)
        return NDIS_STATUS_INVALID_PARAMETER;
    if (!(parameters->Flags & NDIS_NIC_SWITCH_VPORT_PARAMS_STATE_CHANGED))
        return NDIS_STATUS_SUCCESS;
    if (parameters->VPortState != NdisNicSwitchVPortStateActivated)
        return NDIS_STATUS_INVALID_PARAMETER; /* only deletion deactivates */
    change->activated = owner->is_inactive ? owner : NULL;
    owner->is_inactive = false;
    return NDIS_STATUS_SUCCESS;
}

static NDIS_STATUS complete_allocation(struct ndis_owner_change *change,
                                       struct ndis_adapter *adapter, void *buffer)
{
    (void)change, (void)buffer;
    return adapter->attributes.queues ? NDIS_STATUS_SUCCESS : NDIS_STATUS_NOT_SUPPORTED;
}

static struct ndis_receive_filter *find_filter(const struct ndis_adapter *adapter,
                                               NDIS_RECEIVE_FILTER_ID id)
{
    struct ndis_receive_filter *filter;

    LL_SEARCH_SCALAR(adapter->filters, filter, id, id);
    return filter;
}

static NDIS_STATUS set_filter(struct ndis_owner_change *change, struct ndis_adapter *adapter,
                              void *buffer)
{
    NDIS_RECEIVE_FILTER_PARAMETERS *parameters = buffer;
    struct ndis_owner_id owner = {parameters->QueueId,
                                  parameters->Header.Revision >=
                                          NDIS_RECEIVE_FILTER_PARAMETERS_REVISION_2
                                      ? parameters->VPortId
                                      : 0};

    if (!owner_find(adapter, owner))
        return NDIS_STATUS_INVALID_PARAMETER;
    if (parameters->FilterId) /* a change to one that is set */
        return find_filter(adapter, parameters->FilterId) ? NDIS_STATUS_SUCCESS
                                                          : NDIS_STATUS_INVALID_PARAMETER;
    change->set = malloc(sizeof *change->set);
    if (!change->set)
        return NDIS_STATUS_RESOURCES;
    while (find_filter(adapter, ++parameters->FilterId))
        continue;
    *change->set = (struct ndis_receive_filter){parameters->FilterId, owner};
    LL_PREPEND(adapter->filters, change->set);
    return NDIS_STATUS_SUCCESS;
}

static NDIS_STATUS clear_filter(struct ndis_owner_change *change, struct ndis_adapter *adapter,
                                void *buffer)
{
    change->cleared =
        find_filter(adapter, ((const NDIS_RECEIVE_FILTER_CLEAR_PARAMETERS *)buffer)->FilterId);
    return change->cleared ? NDIS_STATUS_SUCCESS : NDIS_STATUS_FILE_NOT_FOUND;
}

static NDIS_STATUS move_filter(struct ndis_owner_change *change, struct ndis_adapter *adapter,
                               void *buffer)
{
    const NDIS_RECEIVE_FILTER_MOVE_FILTER_PARAMETERS *parameters = buffer;

    change->moved = find_filter(adapter, parameters->FilterId);
    change->destination = (struct ndis_owner_id){parameters->DestQueueId, parameters->DestVPortId};
    return change->moved && owner_find(adapter, change->destination)
               ? NDIS_STATUS_SUCCESS
               : NDIS_STATUS_INVALID_PARAMETER;
}

static NDIS_STATUS close_owner(struct ndis_owner_change *change, struct ndis_adapter *adapter,
                               struct ndis_owner_id id)
{
    change->closing = is_default_owner(id) ? NULL : owner_find(adapter, id);
    if (!change->closing)
        return NDIS_STATUS_INVALID_PARAMETER;
    change->closing->is_closing = true;
    return NDIS_STATUS_SUCCESS;
}

static const struct {
    NDIS_REQUEST_TYPE type;
    NDIS_OID oid;
    size_t size;
    NDIS_STATUS(*begin)
    (struct ndis_owner_change *change, struct ndis_adapter *adapter, void *buffer);
} changes[] = {
    {NdisRequestMethod, OID_RECEIVE_FILTER_ALLOCATE_QUEUE,
     NDIS_SIZEOF_RECEIVE_QUEUE_PARAMETERS_REVISION_1, allocate_queue},
    {NdisRequestMethod, OID_RECEIVE_FILTER_QUEUE_ALLOCATION_COMPLETE,
     sizeof(NDIS_RECEIVE_QUEUE_ALLOCATION_COMPLETE_ARRAY), complete_allocation},
    {NdisRequestMethod, OID_NIC_SWITCH_CREATE_VPORT,
     NDIS_SIZEOF_NIC_SWITCH_VPORT_PARAMETERS_REVISION_1, create_vport},
    {NdisRequestSetInformation, OID_NIC_SWITCH_VPORT_PARAMETERS,
     NDIS_SIZEOF_NIC_SWITCH_VPORT_PARAMETERS_REVISION_1, change_vport},
    {NdisRequestMethod, OID_RECEIVE_FILTER_SET_FILTER, sizeof(NDIS_RECEIVE_FILTER_PARAMETERS),
     set_filter},
    {NdisRequestSetInformation, OID_RECEIVE_FILTER_CLEAR_FILTER,
     sizeof(NDIS_RECEIVE_FILTER_CLEAR_PARAMETERS), clear_filter},
    {NdisRequestSetInformation, OID_RECEIVE_FILTER_MOVE_FILTER,
     sizeof(NDIS_RECEIVE_FILTER_MOVE_FILTER_PARAMETERS), move_filter},
};

NDIS_STATUS owner_change_begin(struct ndis_owner_change *change, struct ndis_adapter *adapter,
                               PNDIS_OID_REQUEST request)
{
    struct ndis_owner_id id;

    LOCKED(&memory_lock);
    *change = (struct ndis_owner_change){.is_about_owners = true};
    if (request_closes(request, &id))
        return close_owner(change, adapter, id);
    for (size_t i = 0; i < RTL_NUMBER_OF(changes); i++) {
        void *buffer = parameters_of(request, changes[i].type, changes[i].oid, changes[i].size);

        if (buffer)
            return changes[i].begin(change, adapter, buffer);
    }
    change->is_about_owners = false;
    return NDIS_STATUS_SUCCESS;
}

void owner_change_end(const struct ndis_owner_change *change, struct ndis_adapter *adapter,
                      bool succeeded)
{
    struct ndis_memory_owner *ended = succeeded ? change->closing : change->created;
    struct ndis_receive_filter *removed = succeeded ? change->cleared : change->set;

    LOCKED(&memory_lock);
    if (change->closing)
        change->closing->is_closing = false;
    if (change->activated && !succeeded)
        change->activated->is_inactive = true;
    if (change->moved && succeeded)
        change->moved->owner = change->destination;
    if (ended)
        owner_end(adapter, ended);
    if (removed) {
        LL_DELETE(adapter->filters, removed);
        free(removed);
    }
}
