/* The framework's verifier, which is always on. */
#pragma once

#include <wdk/wdf/types.h>

PINION_BEGIN_DECLS

/* The first parameter of bug check 0x10D. */
typedef enum _WDF_BUGCHECK_CODES {
    WDF_POWER_ROUTINE_TIMED_OUT = 1,
    WDF_RECURSIVE_LOCK,
    WDF_VERIFIER_FATAL_ERROR,
    WDF_REQUIRED_PARAMETER_IS_NULL,
    WDF_INVALID_HANDLE,
    WDF_REQUEST_FATAL_ERROR,
    WDF_OBJECT_ERROR,
    WDF_DMA_FATAL_ERROR,
    WDF_INVALID_INTERRUPT,
    WDF_QUEUE_FATAL_ERROR,
    WDF_INVALID_LOCK_OPERATION,
    WDF_PNP_FATAL_ERROR,
    WDF_POWER_MULTIPLE_PPO,
    WDF_VERIFIER_IRQL_MISMATCH,
    WDF_VERIFIER_CRITICAL_REGION_MISMATCH,
    WDF_API_UNAVAILABLE
} WDF_BUGCHECK_CODES;

typedef enum _WDF_REQUEST_FATAL_ERROR_CODES {
    WDF_REQUEST_FATAL_ERROR_NO_MORE_STACK_LOCATIONS = 1,
    WDF_REQUEST_FATAL_ERROR_NULL_IRP,
    WDF_REQUEST_FATAL_ERROR_REQUEST_ALREADY_SENT,
    WDF_REQUEST_FATAL_ERROR_INFORMATION_LENGTH_MISMATCH,
    WDF_REQUEST_FATAL_ERROR_REQUEST_NOT_IN_QUEUE
} WDF_REQUEST_FATAL_ERROR_CODES;

#define WdfVerifierDbgBreakPoint()     DbgBreakPoint()
#define WdfVerifierKeBugCheck          KeBugCheckEx
#define WDFVERIFY(fact)                ((fact) ? (void)0 : RtlAssert(#fact, __FILE__, __LINE__, NULL))
#define VERIFY_IS_IRQL_PASSIVE_LEVEL() WDFVERIFY(KeGetCurrentIrql() == PASSIVE_LEVEL)

/* A finding: the driver has called a routine that this version of the framework lacks. */
NTSTATUS WdfDriverErrorReportApiMissing(WDFDRIVER Driver, PCWSTR FrameworkExtensionName,
                                        ULONG ApiIndex, BOOLEAN DoesApiReturnNtstatus);

PINION_END_DECLS
