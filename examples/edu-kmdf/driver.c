/* Creating the device and its objects. The framework deletes them all with it. */
#include <initguid.h>

#include "edu.h"

#include <wdmguid.h>

DRIVER_INITIALIZE DriverEntry;

/* All the registers are in the first page. */
static NTSTATUS PrepareHardware(WDFDEVICE Device, WDFCMRESLIST Raw, WDFCMRESLIST Translated)
{
    PCM_PARTIAL_RESOURCE_DESCRIPTOR bar;
    EDU_DEVICE *edu = EduOf(Device);

    UNREFERENCED_PARAMETER(Raw);
    for (ULONG i = 0; (bar = WdfCmResourceListGetDescriptor(Translated, i)); i++) {
        if (bar->Type != CmResourceTypeMemory || bar->u.Memory.Length < PAGE_SIZE)
            continue;
        edu->Registers =
            MmMapIoSpaceEx(bar->u.Memory.Start, PAGE_SIZE, PAGE_READWRITE | PAGE_NOCACHE);
        return edu->Registers ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
    }
    return STATUS_DEVICE_CONFIGURATION_ERROR;
}

/* It also follows a PrepareHardware that has failed. */
static NTSTATUS ReleaseHardware(WDFDEVICE Device, WDFCMRESLIST Translated)
{
    EDU_DEVICE *edu = EduOf(Device);

    UNREFERENCED_PARAMETER(Translated);
    if (edu->Registers)
        MmUnmapIoSpace(edu->Registers, PAGE_SIZE);
    edu->Registers = NULL;
    return STATUS_SUCCESS;
}

static VOID NoteSurprise(WDFDEVICE Device)
{
    WdfObjectAcquireLock(Device);
    EduOf(Device)->Gone = TRUE;
    WdfObjectReleaseLock(Device);
}

static NTSTATUS CreateDevice(PWDFDEVICE_INIT Init, WDFDEVICE *Device)
{
    WDF_PNPPOWER_EVENT_CALLBACKS callbacks;
    WDF_OBJECT_ATTRIBUTES attributes;

    WDF_PNPPOWER_EVENT_CALLBACKS_INIT(&callbacks);
    callbacks.EvtDevicePrepareHardware = PrepareHardware;
    callbacks.EvtDeviceReleaseHardware = ReleaseHardware;
    callbacks.EvtDeviceD0Entry = EduEnterD0;
    callbacks.EvtDeviceSurpriseRemoval = NoteSurprise;
    WdfDeviceInitSetPnpPowerEventCallbacks(Init, &callbacks);
    WdfDeviceInitSetIoType(Init, WdfDeviceIoDirect);
    WDF_OBJECT_ATTRIBUTES_INIT_CONTEXT_TYPE(&attributes, EDU_DEVICE);
    attributes.SynchronizationScope = WdfSynchronizationScopeDevice;
    return WdfDeviceCreate(&Init, &attributes, Device);
}

/* The engine takes one address for a transfer, which is what a packet profile gives it. */
static NTSTATUS SetUpDma(WDFDEVICE Device)
{
    EDU_DEVICE *edu = EduOf(Device);
    WDF_DMA_ENABLER_CONFIG config;
    WDFDMAENABLER enabler;

    WDF_DMA_ENABLER_CONFIG_INIT(&config, WdfDmaProfilePacket, EDU_MEMORY_SIZE);
    config.AddressWidthOverride = EDU_ADDRESS_BITS;

    NTSTATUS status = WdfDmaEnablerCreate(Device, &config, WDF_NO_OBJECT_ATTRIBUTES, &enabler);
    if (NT_SUCCESS(status))
        status = WdfCommonBufferCreate(enabler, EDU_MEMORY_SIZE, WDF_NO_OBJECT_ATTRIBUTES,
                                       &edu->Staging);
    if (NT_SUCCESS(status))
        status = WdfDmaTransactionCreate(enabler, WDF_NO_OBJECT_ATTRIBUTES, &edu->Transaction);
    return status;
}

static NTSTATUS SetUpCallbacks(WDFDEVICE Device)
{
    WDF_OBJECT_ATTRIBUTES attributes;
    WDF_INTERRUPT_CONFIG interrupt;
    WDF_IO_QUEUE_CONFIG queue;
    WDF_TIMER_CONFIG timer;

    WDF_OBJECT_ATTRIBUTES_INIT(&attributes);
    attributes.ParentObject = Device;
    WDF_INTERRUPT_CONFIG_INIT(&interrupt, EduService, EduTransferDpc);
    interrupt.AutomaticSerialization = TRUE;
    WDF_TIMER_CONFIG_INIT(&timer, EduTimeOut);
    WDF_IO_QUEUE_CONFIG_INIT_DEFAULT_QUEUE(&queue, WdfIoQueueDispatchSequential);
    queue.EvtIoDefault = EduServe;
    queue.EvtIoStop = EduStopRequest;

    NTSTATUS status = WdfInterruptCreate(Device, &interrupt, &attributes, &(WDFINTERRUPT){NULL});
    if (NT_SUCCESS(status))
        status = WdfTimerCreate(&timer, &attributes, &EduOf(Device)->Watchdog);
    if (NT_SUCCESS(status))
        status = WdfIoQueueCreate(Device, &queue, &attributes, WDF_NO_HANDLE);
    return status;
}

static NTSTATUS AddDevice(WDFDRIVER Driver, PWDFDEVICE_INIT Init)
{
    WDFDEVICE device;
    NTSTATUS status = CreateDevice(Init, &device);

    UNREFERENCED_PARAMETER(Driver);
    if (NT_SUCCESS(status))
        status = WdfFdoQueryForInterface(device, &GUID_BUS_INTERFACE_STANDARD,
                                         (PINTERFACE)&EduOf(device)->Bus,
                                         sizeof(BUS_INTERFACE_STANDARD), 1, NULL);
    if (NT_SUCCESS(status))
        status = SetUpDma(device);
    if (NT_SUCCESS(status))
        status = SetUpCallbacks(device);
    if (NT_SUCCESS(status))
        status = WdfDeviceCreateDeviceInterface(device, &GUID_DEVINTERFACE_EDU, NULL);
    return status;
}

NTSTATUS DriverEntry(PDRIVER_OBJECT DriverObject, PUNICODE_STRING RegistryPath)
{
    WDF_DRIVER_CONFIG config;

    WDF_DRIVER_CONFIG_INIT(&config, AddDevice);
    return WdfDriverCreate(DriverObject, RegistryPath, WDF_NO_OBJECT_ATTRIBUTES, &config,
                           WDF_NO_HANDLE);
}
