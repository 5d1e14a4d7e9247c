/* One-time initialisation. The asynchronous form is not implemented. */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

typedef union _RTL_RUN_ONCE {
    PVOID Ptr;
} RTL_RUN_ONCE, *PRTL_RUN_ONCE;

#define RTL_RUN_ONCE_INIT                                                                          \
    {                                                                                              \
        0                                                                                          \
    }
#define RTL_RUN_ONCE_CHECK_ONLY  0x1U
#define RTL_RUN_ONCE_INIT_FAILED 0x4U

/* So many of the low bits of a context must be zero. */
#define RTL_RUN_ONCE_CTX_RESERVED_BITS 2

/* Returns nonzero for success. After a failure, the next caller tries again. */
typedef ULONG RTL_RUN_ONCE_INIT_FN(PRTL_RUN_ONCE RunOnce, PVOID Parameter, PVOID *Context);
typedef RTL_RUN_ONCE_INIT_FN *PRTL_RUN_ONCE_INIT_FN;

VOID RtlRunOnceInitialize(PRTL_RUN_ONCE RunOnce);

/* Waits while another thread initialises. Context may be NULL. */
NTSTATUS RtlRunOnceExecuteOnce(PRTL_RUN_ONCE RunOnce, PRTL_RUN_ONCE_INIT_FN InitFn, PVOID Parameter,
                               PVOID *Context);

/* The same in two steps: after STATUS_PENDING, the caller initialises and then completes. */
NTSTATUS RtlRunOnceBeginInitialize(PRTL_RUN_ONCE RunOnce, ULONG Flags, PVOID *Context);
NTSTATUS RtlRunOnceComplete(PRTL_RUN_ONCE RunOnce, ULONG Flags, PVOID Context);

PINION_END_DECLS
