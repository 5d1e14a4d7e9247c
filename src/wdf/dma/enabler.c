#include "wdf/dma/enabler.h"

static const struct profile {
    bool is_packet;
    bool has_64_bits;
    bool is_duplex;
} profiles[] = {
    [WdfDmaProfilePacket] = {.is_packet = true},
    [WdfDmaProfileScatterGather] = {0},
    [WdfDmaProfilePacket64] = {.is_packet = true, .has_64_bits = true},
    [WdfDmaProfileScatterGather64] = {.has_64_bits = true},
    [WdfDmaProfileScatterGatherDuplex] = {.is_duplex = true},
    [WdfDmaProfileScatterGather64Duplex] = {.has_64_bits = true, .is_duplex = true},
};

static void put_adapters(void *object)
{
    struct enabler_adapter *adapters = ((struct wdf_enabler *)object)->adapters;

    if (adapters[0].wdm)
        ADAPTER_CALL(&adapters[0], PutDmaAdapter);
    if (adapters[1].wdm && adapters[1].wdm != adapters[0].wdm)
        ADAPTER_CALL(&adapters[1], PutDmaAdapter);
}

const struct wdf_type wdf_enabler_type = {"WDFDMAENABLER", sizeof(struct wdf_enabler),
                                          .stays_in_device = true, .ends_at_passive = true,
                                          .dispose = put_adapters};

static NTSTATUS describe(const WDF_DMA_ENABLER_CONFIG *config, PDEVICE_DESCRIPTION description)
{
    if (config->Profile == WdfDmaProfileSystem || config->Profile == WdfDmaProfileSystemDuplex) {
        report_limit("%s got a system profile, but the machine has no system DMA controller",
                     current_routine());
        return STATUS_NOT_SUPPORTED;
    }
    if (!config->Profile || config->Profile >= RTL_NUMBER_OF(profiles) || !config->MaximumLength)
        return wdf_refuse(STATUS_INVALID_PARAMETER, "got an unknown profile, or no MaximumLength");

    const struct profile *profile = &profiles[config->Profile];
    ULONG width = profile->has_64_bits ? 64 : 32;
    ULONG needed =
        config->AddressWidthOverride ? DEVICE_DESCRIPTION_VERSION3 : DEVICE_DESCRIPTION_VERSION2;
    ULONG version = config->WdmDmaVersionOverride ? config->WdmDmaVersionOverride : needed;
    if (config->Flags & WDF_DMA_ENABLER_CONFIG_REQUIRE_SINGLE_TRANSFER)
        needed = DEVICE_DESCRIPTION_VERSION3;
    if (version < needed || version > DEVICE_DESCRIPTION_VERSION3)
        return wdf_refuse(STATUS_INVALID_PARAMETER, "got DMA version %u, but its settings need %u",
                          version, needed);
    if (config->AddressWidthOverride > width)
        return wdf_refuse(STATUS_INVALID_PARAMETER, "got an address width beyond its profile's");
    *description = (DEVICE_DESCRIPTION){
        .Version = version,
        .Master = TRUE,
        .ScatterGather = !profile->is_packet,
        .Dma32BitAddresses = TRUE,
        .Dma64BitAddresses = profile->has_64_bits,
        .InterfaceType = PCIBus,
        .MaximumLength = (ULONG)min(config->MaximumLength, MAXULONG),
        .DmaAddressWidth = config->AddressWidthOverride ? config->AddressWidthOverride : width,
    };
    return STATUS_SUCCESS;
}

/* A child has no DMA of its own, so it uses that of the device on the machine's bus. */
static NTSTATUS get_adapter(const struct wdf_device *device, PDEVICE_DESCRIPTION description,
                            struct enabler_adapter *adapter)
{
    while (device->settings.bus)
        device = device->settings.bus;

    AS_PARTS();
    adapter->wdm = IoGetDmaAdapter(device->settings.pdo, description, &adapter->registers);
    if (!adapter->wdm)
        return STATUS_UNSUCCESSFUL;
    adapter->fragment_length =
        min(description->MaximumLength, (size_t)(adapter->registers - 1) * PAGE_SIZE);
    return adapter->fragment_length ? STATUS_SUCCESS
                                    : wdf_refuse(STATUS_UNSUCCESSFUL, "got only one map register");
}

static NTSTATUS set_up(struct wdf_enabler *enabler, PDEVICE_DESCRIPTION description)
{
    const struct wdf_device *device = enabler->object.device;
    struct enabler_adapter *adapters = enabler->adapters;

    enabler->is_packet = !description->ScatterGather;
    enabler->is_version_3 = description->Version == DEVICE_DESCRIPTION_VERSION3;
    enabler->element_limit = WDF_DMA_ENABLER_UNLIMITED_FRAGMENTS;
    RETURN_IF_FAILED(get_adapter(device, description, &adapters[0]));
    adapters[1] = adapters[0];
    if (profiles[enabler->config.Profile].is_duplex)
        RETURN_IF_FAILED(get_adapter(device, description, &adapters[1]));
    if (!enabler->is_packet)
        enabler->alignment =
            max(device->wdm->AlignmentRequirement, ADAPTER_CALL(adapters, GetDmaAlignment) - 1);
    wdf_join_device(enabler);
    return STATUS_SUCCESS;
}

NTSTATUS WdfDmaEnablerCreate(WDFDEVICE Device, PWDF_DMA_ENABLER_CONFIG Config,
                             PWDF_OBJECT_ATTRIBUTES Attributes, WDFDMAENABLER *DmaEnablerHandle)
{
    WDF_PASSIVE_CALL();
    struct wdf_device *device = wdf_device_require(Device);
    DEVICE_DESCRIPTION description;
    struct wdf_enabler *enabler;

    if (!device || !WDF_RESULT(DmaEnablerHandle))
        return STATUS_INVALID_PARAMETER;
    if (!device->settings.pdo)
        return wdf_misuse(STATUS_INVALID_DEVICE_REQUEST, "needs a device that has a PDO");
    RETURN_IF_FAILED(WDF_CHECK_SIZED(Config));
    RETURN_IF_FAILED(describe(Config, &description));
    RETURN_IF_FAILED(wdf_create(&wdf_enabler_type, Attributes, device, &enabler));
    enabler->config = *Config;
    return wdf_finish_creation(enabler, set_up(enabler, &description), DmaEnablerHandle);
}

size_t WdfDmaEnablerGetMaximumLength(WDFDMAENABLER DmaEnabler)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_enabler *enabler = enabler_require(DmaEnabler);

    return enabler ? enabler->config.MaximumLength : 0;
}

static struct enabler_adapter adapter_of(WDFDMAENABLER handle, WDF_DMA_DIRECTION direction)
{
    const struct wdf_enabler *enabler = enabler_require(handle);

    if (enabler && (is_dma_direction(direction) || wdf_misuse(false, "got an unknown direction")))
        return enabler->adapters[direction];
    return (struct enabler_adapter){0};
}

size_t WdfDmaEnablerGetFragmentLength(WDFDMAENABLER DmaEnabler, WDF_DMA_DIRECTION DmaDirection)
{
    WDF_CALL(DISPATCH_LEVEL);
    return adapter_of(DmaEnabler, DmaDirection).fragment_length;
}

PDMA_ADAPTER WdfDmaEnablerWdmGetDmaAdapter(WDFDMAENABLER DmaEnabler, WDF_DMA_DIRECTION DmaDirection)
{
    WDF_CALL(DISPATCH_LEVEL);
    return adapter_of(DmaEnabler, DmaDirection).wdm;
}

size_t WdfDmaEnablerGetMaximumScatterGatherElements(WDFDMAENABLER DmaEnabler)
{
    WDF_CALL(DISPATCH_LEVEL);
    const struct wdf_enabler *enabler = enabler_require(DmaEnabler);

    return enabler ? enabler->element_limit : 0;
}

VOID WdfDmaEnablerSetMaximumScatterGatherElements(WDFDMAENABLER DmaEnabler, size_t MaximumFragments)
{
    WDF_CALL(PASSIVE_LEVEL);
    struct wdf_enabler *enabler = enabler_require(DmaEnabler);

    if (enabler && MaximumFragments)
        enabler->element_limit = MaximumFragments;
}

#define ASK_ENABLER(enabler, event)                                                                \
    ASK_DRIVER(&(enabler)->object, (enabler)->config, event, HANDLE_OF(enabler))

static NTSTATUS wdf_power_up(struct wdf_enabler *enabler)
{
    NTSTATUS status = ASK_ENABLER(enabler, EvtDmaEnablerFill);

    enabler->has_failed_fill = !NT_SUCCESS(status);
    RETURN_IF_FAILED(status);
    status = ASK_ENABLER(enabler, EvtDmaEnablerEnable);
    enabler->has_failed_enable = !NT_SUCCESS(status);
    RETURN_IF_FAILED(status);
    return ASK_ENABLER(enabler, EvtDmaEnablerSelfManagedIoStart);
}

static NTSTATUS wdf_power_down(struct wdf_enabler *enabler)
{
    NTSTATUS status = ASK_ENABLER(enabler, EvtDmaEnablerSelfManagedIoStop);

    if (!enabler->has_failed_fill)
        status = wdf_first_failure(status, ASK_ENABLER(enabler, EvtDmaEnablerDisable));
    if (!enabler->has_failed_fill && !enabler->has_failed_enable)
        status = wdf_first_failure(status, ASK_ENABLER(enabler, EvtDmaEnablerFlush));
    enabler->has_failed_fill = enabler->has_failed_enable = false;
    return status;
}

NTSTATUS wdf_enablers_power_up(struct wdf_device *device)
{
    struct wdf_enabler *enabler;

    EACH_MEMBER (enabler, device, &wdf_enabler_type)
        RETURN_IF_FAILED(wdf_power_up(enabler));
    return STATUS_SUCCESS;
}

NTSTATUS wdf_enablers_power_down(struct wdf_device *device)
{
    NTSTATUS status = STATUS_SUCCESS;
    struct wdf_enabler *enabler;

    EACH_MEMBER (enabler, device, &wdf_enabler_type)
        status = wdf_first_failure(status, wdf_power_down(enabler));
    return status;
}
