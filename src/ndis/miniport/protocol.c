#include "ndis/miniport/protocol.h"

#include "ndis/miniport/life.h"
#include "ndis/miniport/owner_requests.h"
#include "ndis/miniport/request.h"
#include "ndis/miniport/send.h"

enum {
    SHORTEST_FRAME = 60
};

#define FIRST_REVISION(type)                                                                       \
    {                                                                                              \
        NDIS_OBJECT_TYPE_DEFAULT, 1, NDIS_SIZEOF_##type##_REVISION_1                               \
    }

static NDIS_STATUS complete_allocation(struct ndis_adapter *adapter, NDIS_RECEIVE_QUEUE_ID queue)
{
    struct completion {
        NDIS_RECEIVE_QUEUE_ALLOCATION_COMPLETE_ARRAY array;
        NDIS_RECEIVE_QUEUE_ALLOCATION_COMPLETE_PARAMETERS element;
    } completion = {
        {FIRST_REVISION(RECEIVE_QUEUE_ALLOCATION_COMPLETE_ARRAY),
         .FirstElementOffset = offsetof(struct completion, element), .NumElements = 1,
         .ElementSize = sizeof completion.element},
        {FIRST_REVISION(RECEIVE_QUEUE_ALLOCATION_COMPLETE_PARAMETERS), .QueueId = queue},
    };
    NDIS_STATUS status = request_method(adapter, OID_RECEIVE_FILTER_QUEUE_ALLOCATION_COMPLETE,
                                        &completion, sizeof completion);

    return status == NDIS_STATUS_SUCCESS ? completion.element.CompletionStatus : status;
}

NDIS_STATUS queue_allocate(struct ndis_adapter *adapter, const NDIS_RECEIVE_QUEUE_PARAMETERS *given,
                           NDIS_RECEIVE_QUEUE_ID *queue)
{
    NDIS_RECEIVE_QUEUE_PARAMETERS parameters = given ? *given : (NDIS_RECEIVE_QUEUE_PARAMETERS){0};

    parameters.Header =
        (NDIS_OBJECT_HEADER){NDIS_OBJECT_TYPE_DEFAULT, NDIS_RECEIVE_QUEUE_PARAMETERS_REVISION_2,
                             NDIS_SIZEOF_RECEIVE_QUEUE_PARAMETERS_REVISION_2};
    parameters.QueueType = NdisReceiveQueueTypeVMQueue;
    if (!parameters.ProcessorAffinity.Mask)
        parameters.ProcessorAffinity.Mask = 1;

    NDIS_STATUS status =
        request_method(adapter, OID_RECEIVE_FILTER_ALLOCATE_QUEUE, &parameters, sizeof parameters);
    if (status != NDIS_STATUS_SUCCESS)
        return status;
    status = complete_allocation(adapter, parameters.QueueId);
    if (status == NDIS_STATUS_SUCCESS)
        *queue = parameters.QueueId;
    else
        owner_close(adapter, (struct ndis_owner_id){.queue = parameters.QueueId});
    return status;
}

static NDIS_NIC_SWITCH_VPORT_PARAMETERS vport_parameters(NDIS_NIC_SWITCH_VPORT_STATE state)
{
    return (NDIS_NIC_SWITCH_VPORT_PARAMETERS){
        FIRST_REVISION(NIC_SWITCH_VPORT_PARAMETERS),
        .AttachedFunctionId = NDIS_PF_FUNCTION_ID,
        .NumQueuePairs = 1,
        .InterruptModeration = NdisNicSwitchVPortInterruptModerationAdaptive,
        .VPortState = state,
        .ProcessorAffinity.Mask = 1,
    };
}

NDIS_STATUS vport_create(struct ndis_adapter *adapter, NDIS_NIC_SWITCH_VPORT_ID *vport)
{
    NDIS_NIC_SWITCH_VPORT_PARAMETERS parameters =
        vport_parameters(NdisNicSwitchVPortStateDeactivated);
    NDIS_STATUS status =
        request_method(adapter, OID_NIC_SWITCH_CREATE_VPORT, &parameters, sizeof parameters);

    if (status == NDIS_STATUS_SUCCESS)
        *vport = parameters.VPortId;
    return status;
}

NDIS_STATUS vport_activate(struct ndis_adapter *adapter, NDIS_NIC_SWITCH_VPORT_ID vport)
{
    NDIS_NIC_SWITCH_VPORT_PARAMETERS parameters =
        vport_parameters(NdisNicSwitchVPortStateActivated);

    parameters.Flags = NDIS_NIC_SWITCH_VPORT_PARAMS_STATE_CHANGED;
    parameters.VPortId = vport;
    return request_set(adapter, OID_NIC_SWITCH_VPORT_PARAMETERS, &parameters, sizeof parameters);
}

NDIS_STATUS filter_set(struct ndis_adapter *adapter, struct ndis_owner_id owner,
                       const UCHAR *address)
{
    struct filter {
        NDIS_RECEIVE_FILTER_PARAMETERS parameters;
        NDIS_RECEIVE_FILTER_FIELD_PARAMETERS field;
    } filter = {
        {{NDIS_OBJECT_TYPE_DEFAULT, NDIS_RECEIVE_FILTER_PARAMETERS_REVISION_2,
          NDIS_SIZEOF_RECEIVE_FILTER_PARAMETERS_REVISION_2},
         .FilterType = NdisReceiveFilterTypeVMQueue,
         .QueueId = owner.queue,
         .FieldParametersArrayOffset = offsetof(struct filter, field),
         .FieldParametersArrayNumElements = 1,
         .FieldParametersArrayElementSize = sizeof filter.field,
         .VPortId = owner.vport},
        {FIRST_REVISION(RECEIVE_FILTER_FIELD_PARAMETERS),
         .Flags = NDIS_RECEIVE_FILTER_FIELD_MAC_HEADER_VLAN_UNTAGGED_OR_ZERO,
         .FrameHeader = NdisFrameHeaderMac, .ReceiveFilterTest = NdisReceiveFilterTestEqual,
         .HeaderField.MacHeaderField = NdisMacHeaderFieldDestinationAddress},
    };

    memcpy(filter.field.FieldValue.FieldByteArrayValue, address, ETH_LENGTH_OF_ADDRESS);
    return request_method(adapter, OID_RECEIVE_FILTER_SET_FILTER, &filter, sizeof filter);
}

static bool open_owner(struct ndis_adapter *adapter, struct ndis_owner_id *owner)
{
    if (adapter->attributes.is_sriov)
        return vport_create(adapter, &owner->vport) == NDIS_STATUS_SUCCESS &&
               vport_activate(adapter, owner->vport) == NDIS_STATUS_SUCCESS;
    return queue_allocate(adapter, NULL, &owner->queue) == NDIS_STATUS_SUCCESS;
}

void protocol_exercise(struct ndis_adapter *adapter)
{
    /* A locally administered destination, and the EtherType that is kept for experiments. */
    UCHAR frame[SHORTEST_FRAME] = {0x02, 0, 0, 0, 0, 0x01, [12] = 0x88, 0xB5};
    struct ndis_owner_id owner = {0};

    memcpy(frame + ETH_LENGTH_OF_ADDRESS, adapter->attributes.general.CurrentMacAddress,
           ETH_LENGTH_OF_ADDRESS);
    adapter->holds_frames = true;
    if (open_owner(adapter, &owner))
        filter_set(adapter, owner, frame);
    {
        IN_TURN(&adapter->changing);
        /* With no test there is no model of the hardware, which would have to finish the send. */
        if (!has_attribute(adapter, NDIS_MINIPORT_ATTRIBUTES_HARDWARE_DEVICE) &&
            send_frames(adapter, &(struct pinion_send){frame, sizeof frame}, 1) ==
                NDIS_STATUS_SUCCESS)
            sends_await(adapter);
    }
    work_drain();
    if (!is_default_owner(owner))
        owner_close(adapter, owner);

    IN_TURN(&adapter->changing);
    if (adapter_pause(adapter, NDIS_PAUSE_BIND_PROTOCOL) == NDIS_STATUS_SUCCESS)
        adapter_restart(adapter);
}
