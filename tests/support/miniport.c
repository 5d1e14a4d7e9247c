#include "support/miniport.h"

#include <string.h>

struct miniport miniport;
static char calls[1024];

static void note(const char *call)
{
    size_t used = strlen(calls);

    snprintf(calls + used, sizeof calls - used, "%s%s", used ? " " : "", call);
}

const char *miniport_calls(void)
{
    static char taken[sizeof calls];

    memcpy(taken, calls, sizeof calls);
    calls[0] = '\0';
    return taken;
}

NDIS_STATUS set_attributes(const void *attributes)
{
    return NdisMSetMiniportAttributes(miniport.handle,
                                      (PNDIS_MINIPORT_ADAPTER_ATTRIBUTES)attributes);
}

static void declare_assists(void)
{
    NDIS_RECEIVE_FILTER_CAPABILITIES filtering = {
        HEADER(DEFAULT, filtering), .EnabledQueueTypes = NDIS_RECEIVE_FILTER_VM_QUEUES_ENABLED,
        .NumQueues = miniport.queues};
    NDIS_SRIOV_CAPABILITIES sriov = {HEADER(DEFAULT, sriov),
                                     .SriovCapabilities = NDIS_SRIOV_CAPS_PF_MINIPORT};
    NDIS_NIC_SWITCH_CAPABILITIES nic_switch = {{NDIS_OBJECT_TYPE_DEFAULT, 2, sizeof nic_switch},
                                               .MaxNumVPorts = miniport.vports + 1};
    NDIS_MINIPORT_ADAPTER_HARDWARE_ASSIST_ATTRIBUTES assists = {
        {NDIS_OBJECT_TYPE_MINIPORT_ADAPTER_HARDWARE_ASSIST_ATTRIBUTES, 3, sizeof assists},
        .CurrentReceiveFilterCapabilities = &filtering,
        .CurrentNicSwitchCapabilities = &nic_switch,
        .CurrentSriovCapabilities = miniport.vports ? &sriov : NULL,
    };

    assert_success(set_attributes(&assists));
}

static void register_dma(void)
{
    NDIS_SG_DMA_DESCRIPTION description = {
        HEADER(SG_DMA_DESCRIPTION, description),
        .Flags = miniport.has_32_bits ? 0 : NDIS_SG_DMA_64_BIT_ADDRESS,
        .MaximumPhysicalMapping = miniport.largest_transfer ? miniport.largest_transfer : 32 * KIB,
        .ProcessSGListHandler = (MINIPORT_PROCESS_SG_LIST *)keep_list,
        .SharedMemAllocateCompleteHandler = miniport.on_memory,
    };

    assert_success(NdisMRegisterScatterGatherDma(miniport.handle, &description, &miniport.dma));
    miniport.list_size = description.ScatterGatherListSize;
}

static void deregister_dma(void)
{
    if (miniport.dma)
        NdisMDeregisterScatterGatherDma(miniport.dma);
    miniport.dma = NULL;
}

static NDIS_STATUS initialise(NDIS_HANDLE handle, NDIS_HANDLE context,
                              PNDIS_MINIPORT_INIT_PARAMETERS parameters)
{
    NDIS_MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES registration = {
        HEADER(MINIPORT_ADAPTER_REGISTRATION_ATTRIBUTES, registration), context,
        miniport.flags | NDIS_MINIPORT_ATTRIBUTES_BUS_MASTER};
    NDIS_MINIPORT_ADAPTER_GENERAL_ATTRIBUTES general = {
        HEADER(MINIPORT_ADAPTER_GENERAL_ATTRIBUTES, general),
        .SupportedPacketFilters = NDIS_PACKET_TYPE_DIRECTED};

    note("initialise");
    miniport.handle = handle;
    miniport.resources = parameters->AllocatedResources;
    assert_success(set_attributes(&registration));
    assert_success(set_attributes(&general));
    declare_assists();
    if (!miniport.has_no_dma)
        register_dma();

    NDIS_STATUS status = miniport.on_initialise ? miniport.on_initialise() : NDIS_STATUS_SUCCESS;
    if (status != NDIS_STATUS_SUCCESS)
        deregister_dma();
    return status;
}

/* Each handler is to get the context that the adapter was registered with. */
static void enter(NDIS_HANDLE context, const char *call)
{
    assert_ptr_equal(context, &miniport);
    note(call);
}

static VOID halt(NDIS_HANDLE context, NDIS_HALT_ACTION action)
{
    enter(context, action == NdisHaltDeviceSurpriseRemoved ? "halt-unplugged" : "halt");
    if (miniport.on_halt)
        miniport.on_halt();
    deregister_dma();
}

static NDIS_STATUS pause_adapter(NDIS_HANDLE context, PNDIS_MINIPORT_PAUSE_PARAMETERS parameters)
{
    (void)parameters;
    enter(context, "pause");
    return miniport.on_pause ? miniport.on_pause() : NDIS_STATUS_SUCCESS;
}

static NDIS_STATUS restart(NDIS_HANDLE context, PNDIS_MINIPORT_RESTART_PARAMETERS parameters)
{
    (void)parameters;
    enter(context, "restart");
    return miniport.on_restart ? miniport.on_restart() : NDIS_STATUS_SUCCESS;
}

static NDIS_STATUS reset(NDIS_HANDLE context, PBOOLEAN addressing_reset)
{
    enter(context, "reset");
    return miniport.on_reset ? miniport.on_reset(addressing_reset) : NDIS_STATUS_SUCCESS;
}

static BOOLEAN check_for_hang(NDIS_HANDLE context)
{
    enter(context, "hang");
    return TRUE;
}

void indicate_dma_stopped(NDIS_RECEIVE_QUEUE_ID queue)
{
    NDIS_RECEIVE_QUEUE_STATE state = {HEADER(DEFAULT, state), .QueueId = queue,
                                      .QueueState = NdisReceiveQueueOperationalStateDmaStopped};
    NDIS_STATUS_INDICATION indication = {HEADER(STATUS_INDICATION, indication),
                                         .StatusCode = NDIS_STATUS_RECEIVE_QUEUE_STATE,
                                         .StatusBuffer = &state, .StatusBufferSize = sizeof state};

    NdisMIndicateStatusEx(miniport.handle, &indication);
}

static const char *oid_name(NDIS_OID oid)
{
    static const struct {
        NDIS_OID oid;
        const char *name;
    } names[] = {
        {OID_GEN_CURRENT_PACKET_FILTER, "packet-filter"},
        {OID_PNP_SET_POWER, "power"},
        {OID_RECEIVE_FILTER_ALLOCATE_QUEUE, "allocate-queue"},
        {OID_RECEIVE_FILTER_QUEUE_ALLOCATION_COMPLETE, "complete-queue"},
        {OID_RECEIVE_FILTER_FREE_QUEUE, "free-queue"},
        {OID_RECEIVE_FILTER_SET_FILTER, "set-filter"},
        {OID_RECEIVE_FILTER_CLEAR_FILTER, "clear-filter"},
        {OID_NIC_SWITCH_CREATE_SWITCH, "create-switch"},
        {OID_NIC_SWITCH_DELETE_SWITCH, "delete-switch"},
        {OID_NIC_SWITCH_CREATE_VPORT, "create-vport"},
        {OID_NIC_SWITCH_VPORT_PARAMETERS, "change-vport"},
        {OID_NIC_SWITCH_DELETE_VPORT, "delete-vport"},
    };

    for (size_t i = 0; i < ARRAYSIZE(names); i++) {
        if (names[i].oid == oid)
            return names[i].name;
    }
    return "request";
}

static NDIS_STATUS take_request(NDIS_HANDLE context, PNDIS_OID_REQUEST request)
{
    enter(context, oid_name(request->DATA.Oid));
    if (miniport.on_request)
        return miniport.on_request(request);
    if (request->DATA.Oid == OID_RECEIVE_FILTER_FREE_QUEUE)
        indicate_dma_stopped(
            ((PNDIS_RECEIVE_QUEUE_FREE_PARAMETERS)request->DATA.SET_INFORMATION.InformationBuffer)
                ->QueueId);
    return NDIS_STATUS_SUCCESS;
}

static VOID send_lists(NDIS_HANDLE context, PNET_BUFFER_LIST list, NDIS_PORT_NUMBER port,
                       ULONG flags)
{
    (void)port;
    enter(context, "send");
    miniport.send_flags = flags;
    if (miniport.on_send)
        miniport.on_send(list);
    else
        NdisMSendNetBufferListsComplete(miniport.handle, list, flags);
}

static VOID return_lists(NDIS_HANDLE context, PNET_BUFFER_LIST list, ULONG flags)
{
    (void)context, (void)flags;
    for (; list; list = list->Next)
        miniport.returned++;
    if (miniport.on_return)
        miniport.on_return();
}

static VOID cancel(NDIS_HANDLE context, PVOID id)
{
    (void)context;
    if (miniport.on_cancel)
        miniport.on_cancel(id);
}

static VOID notify(NDIS_HANDLE context, PNET_DEVICE_PNP_EVENT event)
{
    if (event->DevicePnPEvent == NdisDevicePnPEventSurpriseRemoved)
        enter(context, "unplugged");
}

static VOID shut_down(NDIS_HANDLE context, NDIS_SHUTDOWN_ACTION action)
{
    (void)action;
    enter(context, "shutdown");
    if (miniport.on_shutdown)
        miniport.on_shutdown();
}

static NDIS_STATUS set_options(NDIS_HANDLE driver, NDIS_HANDLE context)
{
    (void)context;
    return miniport.on_options ? miniport.on_options(driver) : NDIS_STATUS_SUCCESS;
}

static VOID unload(PDRIVER_OBJECT driver)
{
    (void)driver;
    note("unload");
    NdisMDeregisterMiniportDriver(miniport.driver);
}

NDIS_MINIPORT_DRIVER_CHARACTERISTICS miniport_characteristics(void)
{
    NDIS_MINIPORT_DRIVER_CHARACTERISTICS handlers = {
        {NDIS_OBJECT_TYPE_MINIPORT_DRIVER_CHARACTERISTICS, 3, sizeof handlers},
        .MajorNdisVersion = 6,
        .MinorNdisVersion = 80,
        .SetOptionsHandler = set_options,
        .InitializeHandlerEx = initialise,
        .HaltHandlerEx = halt,
        .UnloadHandler = unload,
        .PauseHandler = pause_adapter,
        .RestartHandler = restart,
        .OidRequestHandler = take_request,
        .SendNetBufferListsHandler = send_lists,
        .ReturnNetBufferListsHandler = return_lists,
        .CancelSendHandler = cancel,
        .CheckForHangHandlerEx = check_for_hang,
        .ResetHandlerEx = reset,
        .DevicePnPEventNotifyHandler = notify,
        .ShutdownHandlerEx = shut_down,
        .CancelOidRequestHandler = cancel,
        .DirectOidRequestHandler = take_request,
        .SynchronousOidRequestHandler = take_request,
    };

    return handlers;
}

NTSTATUS miniport_entry(PDRIVER_OBJECT driver, PUNICODE_STRING path)
{
    NDIS_MINIPORT_DRIVER_CHARACTERISTICS handlers = miniport_characteristics();

    return NdisMRegisterMiniportDriver(driver, path, &miniport, &handlers, &miniport.driver);
}

void prepare_miniport(const char *machine, struct miniport wanted)
{
    boot(machine);
    pdo = pinion_device(NULL);
    miniport = wanted;
    miniport_calls();
}

NDIS_SHARED_MEMORY_PARAMETERS block_parameters(ULONG queue, ULONG vport, ULONG length)
{
    return (NDIS_SHARED_MEMORY_PARAMETERS){
        .Header = {NDIS_OBJECT_TYPE_DEFAULT, 2, NDIS_SIZEOF_SHARED_MEMORY_PARAMETERS_REVISION_2},
        .QueueId = queue,
        .PreferredNode = MM_ANY_NODE_OK,
        .Usage = NdisSharedMemoryUsageReceive,
        .Length = length,
        .VPortId = vport,
    };
}

struct test_block allocate_block(NDIS_HANDLE handle, ULONG queue, ULONG vport, ULONG length)
{
    NDIS_SHARED_MEMORY_PARAMETERS parameters = block_parameters(queue, vport, length);
    NDIS_HANDLE allocation;

    assert_success(NdisAllocateSharedMemory(handle, &parameters, &allocation));
    return (struct test_block){allocation, parameters.SharedMemoryHandle,
                               parameters.VirtualAddress};
}

NDIS_STATUS try_block(NDIS_HANDLE handle, NDIS_SHARED_MEMORY_PARAMETERS parameters)
{
    NDIS_HANDLE allocation = &allocation;
    NDIS_STATUS status = NdisAllocateSharedMemory(handle, &parameters, &allocation);

    if (status == NDIS_STATUS_SUCCESS)
        NdisFreeSharedMemory(handle, allocation);
    else
        assert_null(allocation);
    return status;
}

PNET_BUFFER_LIST list_over(void *bytes, ULONG length)
{
    NET_BUFFER_LIST_POOL_PARAMETERS parameters = {HEADER(DEFAULT, parameters),
                                                  .fAllocateNetBuffer = TRUE};
    NDIS_HANDLE pool = NdisAllocateNetBufferListPool(miniport.handle, &parameters);
    PNET_BUFFER_LIST list = NdisAllocateNetBufferAndNetBufferList(
        pool, 0, 0, NdisAllocateMdl(miniport.handle, bytes, length), 0, length);

    assert_non_null(list);
    return list;
}

void free_list_over(PNET_BUFFER_LIST list)
{
    NDIS_HANDLE pool = NdisGetPoolFromNetBufferList(list);
    PMDL mdl = NET_BUFFER_FIRST_MDL(list->FirstNetBuffer);

    NdisFreeNetBufferList(list);
    for (PMDL next; mdl; mdl = next) {
        next = mdl->Next;
        NdisFreeMdl(mdl);
    }
    NdisFreeNetBufferListPool(pool);
}
