#include "ndis/miniport/protocol.h"

#include "ndis/miniport/owner_requests.h"
#include "ndis/miniport/request.h"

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
