/* NdisMSetMiniportAttributes. */
#include "ndis/adapter.h"
#include "ndis/header.h"

static bool set_add_device(struct ndis_adapter *adapter,
                           const NDIS_MINIPORT_ADD_DEVICE_REGISTRATION_ATTRIBUTES *given)
{
    static const struct ndis_versioned_type type = {
        "NDIS_MINIPORT_ADD_DEVICE_REGISTRATION_ATTRIBUTES",
        NDIS_OBJECT_TYPE_MINIPORT_ADD_DEVICE_REGISTRATION_ATTRIBUTES,
        {0, NDIS_SIZEOF_MINIPORT_ADD_DEVICE_REGISTRATION_ATTRIBUTES_REVISION_1},
    };

    if (!header_require(given, &type))
        return false;
    adapter->add_device_context = given->MiniportAddDeviceContext;
    return true;
}

static bool set_registration(struct ndis_adapter_attributes *attributes, const void *given)
{
    static const struct ndis_versioned_type type = {
        "NDIS_MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES",
        NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES,
        {0, NDIS_SIZEOF_MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES_REVISION_1,
         NDIS_SIZEOF_MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES_REVISION_2},
    };

    return header_read(&attributes->registration, sizeof attributes->registration, given, &type);
}

static bool set_general(struct ndis_adapter_attributes *attributes, const void *given)
{
    static const struct ndis_versioned_type type = {
        "NDIS_MINIPORT_ADAPTER_GENERAL_ATTRIBUTES",
        NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_GENERAL_ATTRIBUTES,
        {0, NDIS_SIZEOF_MINIPORT_ADAPTER_GENERAL_ATTRIBUTES_REVISION_1,
         NDIS_SIZEOF_MINIPORT_ADAPTER_GENERAL_ATTRIBUTES_REVISION_2},
    };
    NDIS_MINIPORT_ADAPTER_GENERAL_ATTRIBUTES general;

    if (!header_read(&general, sizeof general, given, &type) ||
        (general.SupportedOidListLength &&
         !require_pointer(general.SupportedOidList, general.SupportedOidListLength,
                          "SupportedOidList")))
        return false;
    attributes->manages_power =
        general.PowerManagementCapabilities || general.PowerManagementCapabilitiesEx;
    attributes->oid_count = min(general.SupportedOidListLength / sizeof(NDIS_OID), NDIS_MOST_OIDS);
    for (size_t i = 0; i < attributes->oid_count; i++)
        attributes->oids[i] = general.SupportedOidList[i];
    general.PowerManagementCapabilities = NULL;
    general.PowerManagementCapabilitiesEx = NULL;
    general.RecvScaleCapabilities = NULL;
    general.SupportedOidList = NULL;
    general.SupportedOidListLength = 0;
    attributes->general = general;
    return true;
}

static bool set_offload(struct ndis_adapter_attributes *attributes,
                        const NDIS_MINIPORT_ADAPTER_OFFLOAD_ATTRIBUTES *given)
{
    static const struct ndis_versioned_type type = {
        "NDIS_MINIPORT_ADAPTER_OFFLOAD_ATTRIBUTES",
        NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_OFFLOAD_ATTRIBUTES,
        {0, NDIS_SIZEOF_MINIPORT_ADAPTER_OFFLOAD_ATTRIBUTES_REVISION_1},
    };

    if (!header_require(given, &type))
        return false;

    const NDIS_OFFLOAD *offload = given->DefaultOffloadConfiguration;
    if (offload &&
        require_pointer(offload, sizeof offload->Header, "DefaultOffloadConfiguration") &&
        require_pointer(offload, offload->Header.Size, "DefaultOffloadConfiguration"))
        memcpy(&attributes->offload, offload, min(offload->Header.Size, sizeof *offload));
    return true;
}

static bool set_queues(struct ndis_adapter_attributes *attributes,
                       const NDIS_RECEIVE_FILTER_CAPABILITIES *filtering)
{
    static const struct ndis_versioned_type type = {
        "NDIS_RECEIVE_FILTER_CAPABILITIES",
        NDIS_OBJECT_TYPE_DEFAULT,
        {0, NDIS_SIZEOF_RECEIVE_FILTER_CAPABILITIES_REVISION_1,
         NDIS_SIZEOF_RECEIVE_FILTER_CAPABILITIES_REVISION_2},
    };

    if (!header_require(filtering, &type))
        return false;
    if (filtering->EnabledQueueTypes & NDIS_RECEIVE_FILTER_VM_QUEUES_ENABLED)
        attributes->queues = min(filtering->NumQueues, MAXUSHORT);
    return true;
}

static bool set_vports(struct ndis_adapter_attributes *attributes,
                       const NDIS_SRIOV_CAPABILITIES *sriov,
                       const NDIS_NIC_SWITCH_CAPABILITIES *nic_switch)
{
    static const struct ndis_versioned_type sriov_type = {
        "NDIS_SRIOV_CAPABILITIES",
        NDIS_OBJECT_TYPE_DEFAULT,
        {0, NDIS_SIZEOF_SRIOV_CAPABILITIES_REVISION_1},
    };
    static const struct ndis_versioned_type switch_type = {
        "NDIS_NIC_SWITCH_CAPABILITIES",
        NDIS_OBJECT_TYPE_DEFAULT,
        {0, 0, NDIS_SIZEOF_NIC_SWITCH_CAPABILITIES_REVISION_2,
         NDIS_SIZEOF_NIC_SWITCH_CAPABILITIES_REVISION_3},
    };

    if (!header_require(sriov, &sriov_type))
        return false;
    if (!(sriov->SriovCapabilities & NDIS_SRIOV_CAPS_PF_MINIPORT))
        return true;
    if (!header_require(nic_switch, &switch_type))
        return false;
    attributes->is_sriov = true;
    attributes->vports =
        nic_switch->MaxNumVPorts ? min(nic_switch->MaxNumVPorts - 1, MAXUSHORT) : 0;
    return true;
}

static bool set_assists(struct ndis_adapter_attributes *attributes, const void *given)
{
    static const struct ndis_versioned_type type = {
        "NDIS_MINIPORT_ADAPTER_HARDWARE_ASSIST_ATTRIBUTES",
        NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_HARDWARE_ASSIST_ATTRIBUTES,
        {0, NDIS_SIZEOF_MINIPORT_ADAPTER_HARDWARE_ASSIST_ATTRIBUTES_REVISION_1,
         NDIS_SIZEOF_MINIPORT_ADAPTER_HARDWARE_ASSIST_ATTRIBUTES_REVISION_2,
         NDIS_SIZEOF_MINIPORT_ADAPTER_HARDWARE_ASSIST_ATTRIBUTES_REVISION_3,
         NDIS_SIZEOF_MINIPORT_ADAPTER_HARDWARE_ASSIST_ATTRIBUTES_REVISION_4},
    };
    NDIS_MINIPORT_ADAPTER_HARDWARE_ASSIST_ATTRIBUTES assists;

    return header_read(&assists, sizeof assists, given, &type) &&
           (!assists.CurrentReceiveFilterCapabilities ||
            set_queues(attributes, assists.CurrentReceiveFilterCapabilities)) &&
           (!assists.CurrentSriovCapabilities ||
            set_vports(attributes, assists.CurrentSriovCapabilities,
                       assists.CurrentNicSwitchCapabilities));
}

static bool set_ndk(struct ndis_adapter *adapter, const NDIS_MINIPORT_ADAPTER_NDK_ATTRIBUTES *given)
{
    static const struct ndis_versioned_type type = {
        "NDIS_MINIPORT_ADAPTER_NDK_ATTRIBUTES",
        NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_NDK_ATTRIBUTES,
        {0, NDIS_SIZEOF_MINIPORT_ADAPTER_NDK_ATTRIBUTES_REVISION_1},
    };
    static const struct ndis_versioned_type capabilities_type = {
        "NDIS_NDK_CAPABILITIES",
        NDIS_OBJECT_TYPE_DEFAULT,
        {0, NDIS_SIZEOF_NDK_CAPABILITIES_REVISION_1},
    };

    if (!header_require(given, &type) ||
        !header_require(given->NdkCapabilities, &capabilities_type))
        return false;
    if (!adapter->driver->ndk.OpenNDKAdapterHandler) {
        report(RULE_NDIS_MISSING_ATTRIBUTES,
               "the adapter has NDK attributes, but MiniportSetOptions gave no "
               "NDIS_NDK_PROVIDER_CHARACTERISTICS");
        return false;
    }
    adapter->attributes.has_ndk = true;
    adapter->ndk_enabled = given->Enabled;
    return true;
}

static bool set_attributes(struct ndis_adapter *adapter,
                           const NDIS_MINIPORT_ADAPTER_ATTRIBUTES *given)
{
    UCHAR type = *(const UCHAR *)given;

    if (type == NDIS_OBJECT_TYPE_MINIPORT_ADD_DEVICE_REGISTRATION_ATTRIBUTES)
        return set_add_device(adapter, (const void *)given);
    if (adapter->state != ADAPTER_INITIALISING) {
        report_wrong_state(adapter);
        return false;
    }
    if (type == NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES)
        return set_registration(&adapter->attributes, given);
    if (!adapter->attributes.registration.Header.Type) {
        report(RULE_NDIS_MISSING_ATTRIBUTES, "the registration attributes must be set first");
        return false;
    }
    switch (type) {
    case NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_GENERAL_ATTRIBUTES:
        return set_general(&adapter->attributes, given);
    case NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_OFFLOAD_ATTRIBUTES:
        return set_offload(&adapter->attributes, (const void *)given);
    case NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_HARDWARE_ASSIST_ATTRIBUTES:
        return set_assists(&adapter->attributes, given);
    case NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_NDK_ATTRIBUTES:
        return set_ndk(adapter, (const void *)given);
    default:
        report(RULE_NDIS_BAD_PARAMETERS, "no attributes have the Header.Type 0x%02X", type);
        return false;
    }
}

NDIS_STATUS NdisMSetMiniportAttributes(NDIS_HANDLE NdisMiniportHandle,
                                       PNDIS_MINIPORT_ADAPTER_ATTRIBUTES MiniportAttributes)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    LOCKED(&memory_lock);
    struct ndis_adapter *adapter = ndis_adapter_require(NdisMiniportHandle);

    return adapter &&
                   require_pointer(MiniportAttributes, sizeof(NDIS_OBJECT_HEADER),
                                   "MiniportAttributes") &&
                   set_attributes(adapter, MiniportAttributes)
               ? NDIS_STATUS_SUCCESS
               : NDIS_STATUS_INVALID_PARAMETER;
}
