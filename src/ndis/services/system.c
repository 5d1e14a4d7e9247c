/* What NDIS tells of the system, and its strings and log. */
#include <stdarg.h>

#include "io/interrupt/interrupt.h"
#include "ke/deferred.h"
#include "ke/irql_limit.h"
#include "ndis/adapter.h"
#include "rtl/chars.h"
#include "verify/fault.h"

#define STRING_TAG 'tsDN'

VOID NdisMSleep(ULONG MicrosecondsToSleep)
{
    KERNEL_CALL(HIGH_LEVEL); /* the kernel checks it */
    KeDelayExecutionThread(KernelMode, FALSE,
                           &(LARGE_INTEGER){.QuadPart = -10LL * MicrosecondsToSleep});
}

VOID NdisGetSystemUpTimeEx(PLARGE_INTEGER pSystemUpTime)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (REQUIRE_POINTER(pSystemUpTime))
        pSystemUpTime->QuadPart = (LONGLONG)(KeQueryInterruptTime() / 10000);
}

UINT NdisGetVersion(void)
{
    return NDIS_MAJOR << 16 | NDIS_MINOR;
}

ULONG NdisGetSharedDataAlignment(void)
{
    return SYSTEM_CACHE_ALIGNMENT_SIZE;
}

CCHAR NdisSystemProcessorCount(void)
{
    KERNEL_CALL_ADVISED(PASSIVE_LEVEL, HIGH_LEVEL);
    return (CCHAR)machine_settings->processors;
}

ULONG NdisCurrentProcessorIndex(void)
{
    KERNEL_CALL(HIGH_LEVEL);
    require_irql_at_least(DISPATCH_LEVEL, RULE_IRQL_UNSUPPORTED);
    return KeGetCurrentProcessorNumberEx(NULL);
}

KAFFINITY NdisGroupActiveProcessorMask(USHORT Group)
{
    KERNEL_CALL(HIGH_LEVEL);
    return Group == 0 ? every_processor() : 0;
}

PROCESSOR_NUMBER NdisCurrentGroupAndProcessor(void)
{
    KERNEL_CALL(HIGH_LEVEL);
    return (PROCESSOR_NUMBER){.Number = (UCHAR)KeGetCurrentProcessorNumberEx(NULL)};
}

NDIS_STATUS NdisGetRssProcessorInformation(NDIS_HANDLE NdisHandle,
                                           PNDIS_RSS_PROCESSOR_INFO RssProcessorInfo, PSIZE_T Size)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    ULONG count = (ULONG)machine_settings->processors;
    size_t needed = sizeof *RssProcessorInfo + count * sizeof(NDIS_RSS_PROCESSOR);

    if (!client_require(NdisHandle) || !REQUIRE_POINTER(Size))
        return NDIS_STATUS_INVALID_PARAMETER;

    bool fits = RssProcessorInfo && *Size >= needed;
    *Size = needed;
    if (!fits)
        return NDIS_STATUS_BUFFER_TOO_SHORT;
    if (!require_pointer(RssProcessorInfo, needed, "RssProcessorInfo"))
        return NDIS_STATUS_INVALID_PARAMETER;
    *RssProcessorInfo = (NDIS_RSS_PROCESSOR_INFO){
        {NDIS_OBJECT_TYPE_RSS_PROCESSOR_INFO, NDIS_RSS_PROCESSOR_INFO_REVISION_2,
         sizeof *RssProcessorInfo},
        .MaxNumRssProcessors = count,
        .RssProcessorArrayOffset = sizeof *RssProcessorInfo,
        .RssProcessorCount = count,
        .RssProcessorEntrySize = sizeof(NDIS_RSS_PROCESSOR),
        .RssMaxProcessor.Number = (UCHAR)(count - 1),
        .RssProfile = NdisRssProfileNumaStatic,
    };
    for (ULONG i = 0; i < count; i++)
        ((PNDIS_RSS_PROCESSOR)(RssProcessorInfo + 1))[i] =
            (NDIS_RSS_PROCESSOR){.ProcNum.Number = (UCHAR)i};
    return NDIS_STATUS_SUCCESS;
}

static bool copy_string(PNDIS_STRING copy, struct rtl_chars text)
{
    struct rtl_output wide = {.width = WIDE};

    output_chars(&wide, text);

    size_t size = (wide.needed + 1) * sizeof(WCHAR);
    if (size > MAXUSHORT || fault_injected() ||
        NdisAllocateMemoryWithTag(&wide.start, (UINT)size, STRING_TAG) != NDIS_STATUS_SUCCESS)
        return false;
    wide = (struct rtl_output){wide.start, wide.needed + 1, WIDE};
    output_chars(&wide, text);
    output_terminate(&wide);
    *copy = (NDIS_STRING){(USHORT)(size - sizeof(WCHAR)), (USHORT)size, wide.start};
    return true;
}

VOID NdisInitializeString(PNDIS_STRING Destination, PUCHAR Source)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    struct rtl_chars text;

    if (!REQUIRE_POINTER(Destination))
        return;
    *Destination = (NDIS_STRING){0};
    if (require_text(&text, Source, NARROW, MAXUSHORT, "Source"))
        copy_string(Destination, text);
}

NDIS_STATUS NdisMQueryAdapterInstanceName(PNDIS_STRING pAdapterInstanceName,
                                          NDIS_HANDLE MiniportHandle)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    const struct ndis_adapter *adapter = ndis_adapter_require(MiniportHandle);

    if (!adapter || !REQUIRE_POINTER(pAdapterInstanceName))
        return NDIS_STATUS_FAILURE;
    return copy_string(pAdapterInstanceName,
                       chars_of(adapter->device->settings->name, NARROW, MAXUSHORT))
               ? NDIS_STATUS_SUCCESS
               : NDIS_STATUS_RESOURCES;
}

VOID NdisWriteErrorLogEntry(NDIS_HANDLE NdisAdapterHandle, NDIS_ERROR_CODE ErrorCode,
                            ULONG NumberOfErrorValues, ...)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    const struct ndis_adapter *adapter = ndis_adapter_require(NdisAdapterHandle);
    va_list values;

    if (!adapter)
        return;
    DbgPrint("%s: error 0x%08X", adapter->device->settings->name, ErrorCode);
    va_start(values, NumberOfErrorValues);
    for (ULONG i = 0; i < NumberOfErrorValues; i++)
        DbgPrint(" 0x%X", va_arg(values, ULONG));
    va_end(values);
    DbgPrint("\n");
}

NDIS_STATUS NdisWriteEventLogEntry(PVOID LogHandle, NDIS_STATUS EventCode, ULONG UniqueEventValue,
                                   USHORT NumStrings, PVOID StringsList, ULONG DataSize, PVOID Data)
{
    KERNEL_CALL(DISPATCH_LEVEL);
    const WCHAR *string = StringsList;

    if (!REQUIRE_POINTER((const DRIVER_OBJECT *)LogHandle) ||
        (DataSize && !require_pointer(Data, DataSize, "Data")))
        return NDIS_STATUS_INVALID_PARAMETER;
    DbgPrint("event 0x%08X, value 0x%X", EventCode, UniqueEventValue);
    for (struct rtl_chars text;
         NumStrings-- && require_text(&text, string, WIDE, MAXUSHORT, "StringsList");
         string += text.count + 1)
        DbgPrint(" \"%ws\"", string);
    DbgPrint("\n");
    return NDIS_STATUS_SUCCESS;
}
