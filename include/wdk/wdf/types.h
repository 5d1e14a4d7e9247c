/* The framework's handles, statuses and units of time. */
#pragma once

#include <wdm.h>

#ifndef KMDF_VERSION_MAJOR
#define KMDF_VERSION_MAJOR 1
#endif
#ifndef KMDF_VERSION_MINOR
#define KMDF_VERSION_MINOR 33
#endif

#define WDFAPI

/* Declares a callback's role type, EVT_WDF_name, and the pointer to it, PFN_WDF_name. */
#define PINION_WDF_EVENT(result, name, ...)                                                        \
    typedef result EVT_WDF_##name(__VA_ARGS__);                                                    \
    typedef EVT_WDF_##name *PFN_WDF_##name

/* How each _INIT routine begins. */
#define PINION_WDF_CLEAR(structure)                                                                \
    (__builtin_memset(structure, 0, sizeof *(structure)), (structure)->Size = sizeof *(structure))

/* Any handle converts to WDFOBJECT. A wrong or stale one is a finding. */
typedef HANDLE WDFOBJECT, *PWDFOBJECT;
typedef PVOID WDFCONTEXT;
typedef struct WDFCHILDLIST__ *WDFCHILDLIST;
typedef struct WDFCMRESLIST__ *WDFCMRESLIST;
typedef struct WDFCOLLECTION__ *WDFCOLLECTION;
typedef struct WDFCOMMONBUFFER__ *WDFCOMMONBUFFER;
typedef struct WDFDEVICE__ *WDFDEVICE;
typedef struct WDFDMAENABLER__ *WDFDMAENABLER;
typedef struct WDFDMATRANSACTION__ *WDFDMATRANSACTION;
typedef struct WDFDPC__ *WDFDPC;
typedef struct WDFDRIVER__ *WDFDRIVER;
typedef struct WDFFILEOBJECT__ *WDFFILEOBJECT;
typedef struct WDFINTERRUPT__ *WDFINTERRUPT;
typedef struct WDFIORESLIST__ *WDFIORESLIST;
typedef struct WDFIORESREQLIST__ *WDFIORESREQLIST;
typedef struct WDFIOTARGET__ *WDFIOTARGET;
typedef struct WDFKEY__ *WDFKEY;
typedef struct WDFLOOKASIDE__ *WDFLOOKASIDE;
typedef struct WDFMEMORY__ *WDFMEMORY;
typedef struct WDFQUEUE__ *WDFQUEUE;
typedef struct WDFREQUEST__ *WDFREQUEST;
typedef struct WDFSPINLOCK__ *WDFSPINLOCK;
typedef struct WDFSTRING__ *WDFSTRING;
typedef struct WDFTIMER__ *WDFTIMER;
typedef struct WDFWAITLOCK__ *WDFWAITLOCK;
typedef struct WDFWMIINSTANCE__ *WDFWMIINSTANCE;
typedef struct WDFWMIPROVIDER__ *WDFWMIPROVIDER;
typedef struct WDFWORKITEM__ *WDFWORKITEM;
typedef struct WDFDEVICE_INIT WDFDEVICE_INIT, *PWDFDEVICE_INIT;

#define WDF_NO_OBJECT_ATTRIBUTES NULL
#define WDF_NO_EVENT_CALLBACK    NULL
#define WDF_NO_HANDLE            NULL
#define WDF_NO_CONTEXT           NULL
#define WDF_NO_SEND_OPTIONS      NULL

typedef enum _WDF_TRI_STATE {
    WdfFalse,
    WdfTrue,
    WdfUseDefault
} WDF_TRI_STATE, *PWDF_TRI_STATE;

#define FACILITY_DRIVER_FRAMEWORK                0x20
#define STATUS_WDF_QUEUED                        ((NTSTATUS)0x40200000)
#define STATUS_WDF_POSTED                        ((NTSTATUS)0x40200002)
#define STATUS_WDF_NO_PACKAGE                    ((NTSTATUS)0xC0200200)
#define STATUS_WDF_INTERNAL_ERROR                ((NTSTATUS)0xC0200201)
#define STATUS_WDF_PAUSED                        ((NTSTATUS)0xC0200203)
#define STATUS_WDF_BUSY                          ((NTSTATUS)0xC0200204)
#define STATUS_WDF_IO_TIMEOUT_NOT_SENT           ((NTSTATUS)0xC0200205)
#define STATUS_WDF_DEVICE_REMOVED_NOT_SENT       ((NTSTATUS)0xC0200206)
#define STATUS_WDF_REQUEST_ALREADY_PENDING       ((NTSTATUS)0xC0200207)
#define STATUS_WDF_REQUEST_INVALID_STATE         ((NTSTATUS)0xC0200208)
#define STATUS_WDF_OBJECT_ATTRIBUTES_INVALID     ((NTSTATUS)0xC0200209)
#define STATUS_WDF_TOO_FRAGMENTED                ((NTSTATUS)0xC020020A)
#define STATUS_WDF_NO_CALLBACK                   ((NTSTATUS)0xC020020B)
#define STATUS_WDF_INCOMPATIBLE_EXECUTION_LEVEL  ((NTSTATUS)0xC020020C)
#define STATUS_WDF_PARENT_ALREADY_ASSIGNED       ((NTSTATUS)0xC020020D)
#define STATUS_WDF_PARENT_IS_SELF                ((NTSTATUS)0xC020020E)
#define STATUS_WDF_PARENT_ASSIGNMENT_NOT_ALLOWED ((NTSTATUS)0xC020020F)
#define STATUS_WDF_SYNCHRONIZATION_SCOPE_INVALID ((NTSTATUS)0xC0200210)
#define STATUS_WDF_EXECUTION_LEVEL_INVALID       ((NTSTATUS)0xC0200211)
#define STATUS_WDF_PARENT_NOT_SPECIFIED          ((NTSTATUS)0xC0200212)
#define STATUS_WDF_TOO_MANY_TRANSFERS            ((NTSTATUS)0xC0200213)
#define STATUS_WDF_NOT_ENOUGH_MAP_REGISTERS      ((NTSTATUS)0xC0200214)

/* Times count in 100 ns, and a negative one counts from now. */
#define WDF_TIMEOUT_TO_US  ((LONGLONG)10)
#define WDF_TIMEOUT_TO_MS  (1000 * WDF_TIMEOUT_TO_US)
#define WDF_TIMEOUT_TO_SEC (1000 * WDF_TIMEOUT_TO_MS)

#define WDF_ABS_TIMEOUT_IN_US(Time)  ((LONGLONG)(Time)*WDF_TIMEOUT_TO_US)
#define WDF_ABS_TIMEOUT_IN_MS(Time)  ((LONGLONG)(Time)*WDF_TIMEOUT_TO_MS)
#define WDF_ABS_TIMEOUT_IN_SEC(Time) ((LONGLONG)(Time)*WDF_TIMEOUT_TO_SEC)
#define WDF_REL_TIMEOUT_IN_US(Time)  (-WDF_ABS_TIMEOUT_IN_US(Time))
#define WDF_REL_TIMEOUT_IN_MS(Time)  (-WDF_ABS_TIMEOUT_IN_MS(Time))
#define WDF_REL_TIMEOUT_IN_SEC(Time) (-WDF_ABS_TIMEOUT_IN_SEC(Time))

#define WDF_ALIGN_SIZE_DOWN(Length, AlignTo)       ((size_t)ALIGN_DOWN_BY(Length, AlignTo))
#define WDF_ALIGN_SIZE_UP(Length, AlignTo)         ((size_t)ALIGN_UP_BY(Length, AlignTo))
#define WDF_PTR_ADD_OFFSET_TYPE(Ptr, Offset, Type) ((Type)((PUCHAR)(Ptr) + (Offset)))
#define WDF_PTR_ADD_OFFSET(Ptr, Offset)            WDF_PTR_ADD_OFFSET_TYPE(Ptr, Offset, PVOID)
#define WDF_PTR_GET_OFFSET(Base, Ptr)              ((size_t)((PUCHAR)(Ptr) - (PUCHAR)(Base)))
