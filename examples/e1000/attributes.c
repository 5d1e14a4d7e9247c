/* What the adapter tells NDIS that it can do, and the requests that choose among that. */
#include "e1000.h"

#define GIGABIT        1000000000ULL
#define PACKET_FILTERS (NDIS_PACKET_TYPE_DIRECTED | NDIS_PACKET_TYPE_BROADCAST)

static NDIS_OID SupportedOids[] = {OID_GEN_CURRENT_PACKET_FILTER, OID_OFFLOAD_ENCAPSULATION};

NDIS_STATUS SetRegistration(ADAPTER *Adapter)
{
    NDIS_MINIPORT_ADAPTER_ATTRIBUTES attributes = {
        .RegistrationAttributes = {
            {NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES,
             NDIS_MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES_REVISION_2,
             NDIS_SIZEOF_MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES_REVISION_2},
            .MiniportAdapterContext = Adapter,
            .AttributeFlags =
                NDIS_MINIPORT_ATTRIBUTES_HARDWARE_DEVICE | NDIS_MINIPORT_ATTRIBUTES_BUS_MASTER,
            .InterfaceType = NdisInterfacePci,
        }};

    return NdisMSetMiniportAttributes(Adapter->Handle, &attributes);
}

/* A reset has loaded the first receive address from the EEPROM. */
static NDIS_STATUS SetGeneral(ADAPTER *Adapter)
{
    ULONG address[] = {ReadRegister(Adapter, REG_RAL), ReadRegister(Adapter, REG_RAH)};
    NDIS_MINIPORT_ADAPTER_ATTRIBUTES attributes = {
        .GeneralAttributes = {
            {NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_GENERAL_ATTRIBUTES,
             NDIS_MINIPORT_ADAPTER_GENERAL_ATTRIBUTES_REVISION_2,
             NDIS_SIZEOF_MINIPORT_ADAPTER_GENERAL_ATTRIBUTES_REVISION_2},
            .MediaType = NdisMedium802_3,
            .MtuSize = MTU,
            .MaxXmitLinkSpeed = GIGABIT,
            .XmitLinkSpeed = GIGABIT,
            .MaxRcvLinkSpeed = GIGABIT,
            .RcvLinkSpeed = GIGABIT,
            .MediaConnectState = MediaConnectStateConnected,
            .LookaheadSize = MTU,
            .SupportedPacketFilters = PACKET_FILTERS,
            .MacAddressLength = ETH_LENGTH_OF_ADDRESS,
            .SupportedOidList = SupportedOids,
            .SupportedOidListLength = sizeof SupportedOids,
        }};

    ETH_COPY_NETWORK_ADDRESS(attributes.GeneralAttributes.PermanentMacAddress, address);
    ETH_COPY_NETWORK_ADDRESS(attributes.GeneralAttributes.CurrentMacAddress, address);
    return NdisMSetMiniportAttributes(Adapter->Handle, &attributes);
}

static NDIS_STATUS SetOffloads(ADAPTER *Adapter)
{
    NDIS_OFFLOAD offload = {
        {NDIS_OBJECT_TYPE_OFFLOAD, NDIS_OFFLOAD_REVISION_3, NDIS_SIZEOF_NDIS_OFFLOAD_REVISION_3},
        .Checksum.IPv4Transmit = {NDIS_ENCAPSULATION_IEEE_802_3, .IpOptionsSupported = 1,
                                  .TcpOptionsSupported = 1, .TcpChecksum = 1, .UdpChecksum = 1,
                                  .IpChecksum = 1},
        .LsoV2.IPv4 = {NDIS_ENCAPSULATION_IEEE_802_3, LARGEST_SEND, .MinSegmentCount = 2},
    };
    NDIS_MINIPORT_ADAPTER_ATTRIBUTES attributes = {
        .OffloadAttributes = {
            {NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_OFFLOAD_ATTRIBUTES,
             NDIS_MINIPORT_ADAPTER_OFFLOAD_ATTRIBUTES_REVISION_1,
             NDIS_SIZEOF_MINIPORT_ADAPTER_OFFLOAD_ATTRIBUTES_REVISION_1},
            .DefaultOffloadConfiguration = &offload,
            .HardwareOffloadCapabilities = &offload,
        }};

    return NdisMSetMiniportAttributes(Adapter->Handle, &attributes);
}

NDIS_STATUS SetCapabilities(ADAPTER *Adapter)
{
    NDIS_STATUS status = SetGeneral(Adapter);

    return status == NDIS_STATUS_SUCCESS ? SetOffloads(Adapter) : status;
}

static NDIS_STATUS SetPacketFilter(const ADAPTER *Adapter, ULONG Filter)
{
    if (Filter & ~PACKET_FILTERS)
        return NDIS_STATUS_NOT_SUPPORTED;
    WriteRegister(Adapter, REG_RCTL,
                  RCTL_SECRC | (Filter ? RCTL_EN : 0) |
                      (Filter & NDIS_PACKET_TYPE_BROADCAST ? RCTL_BAM : 0));
    return NDIS_STATUS_SUCCESS;
}

/* Each frame says which offloads it wants, so only the layout needs to be agreed. */
static NDIS_STATUS SetEncapsulation(const NDIS_OFFLOAD_ENCAPSULATION *Layout)
{
    return Layout->IPv4.Enabled != NDIS_OFFLOAD_SET_ON ||
                   Layout->IPv4.EncapsulationType == NDIS_ENCAPSULATION_IEEE_802_3
               ? NDIS_STATUS_SUCCESS
               : NDIS_STATUS_INVALID_PARAMETER;
}

NDIS_STATUS Request(NDIS_HANDLE Context, PNDIS_OID_REQUEST OidRequest)
{
    struct _SET *set = &OidRequest->DATA.SET_INFORMATION;
    BOOLEAN isFilter = set->Oid == OID_GEN_CURRENT_PACKET_FILTER;
    UINT size = isFilter ? sizeof(ULONG) : sizeof(NDIS_OFFLOAD_ENCAPSULATION);

    if (OidRequest->RequestType != NdisRequestSetInformation ||
        (!isFilter && set->Oid != OID_OFFLOAD_ENCAPSULATION))
        return NDIS_STATUS_NOT_SUPPORTED;
    if (set->InformationBufferLength < size) {
        set->BytesNeeded = size;
        return NDIS_STATUS_INVALID_LENGTH;
    }
    set->BytesRead = size;
    return isFilter ? SetPacketFilter(Context, *(PULONG)set->InformationBuffer)
                    : SetEncapsulation(set->InformationBuffer);
}
