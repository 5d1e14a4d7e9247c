/* NDIS's locks, events and interlocked lists. Most are the kernel's under another name. */
#pragma once

#include <wdk/ndis/types.h>
#include <wdm.h>

PINION_BEGIN_DECLS

typedef struct _NDIS_SPIN_LOCK {
    KSPIN_LOCK SpinLock;
    KIRQL OldIrql;
} NDIS_SPIN_LOCK, *PNDIS_SPIN_LOCK;

VOID NdisAllocateSpinLock(PNDIS_SPIN_LOCK SpinLock);
VOID NdisFreeSpinLock(PNDIS_SPIN_LOCK SpinLock);
VOID NdisAcquireSpinLock(PNDIS_SPIN_LOCK SpinLock);
VOID NdisReleaseSpinLock(PNDIS_SPIN_LOCK SpinLock);
VOID NdisDprAcquireSpinLock(PNDIS_SPIN_LOCK SpinLock);
VOID NdisDprReleaseSpinLock(PNDIS_SPIN_LOCK SpinLock);

typedef struct _NDIS_RW_LOCK {
    ULONG_PTR Reserved[130];
} NDIS_RW_LOCK, *PNDIS_RW_LOCK;
typedef struct _NDIS_RW_LOCK_EX NDIS_RW_LOCK_EX, *PNDIS_RW_LOCK_EX;

typedef struct _LOCK_STATE {
    USHORT LockState;
    KIRQL OldIrql;
} LOCK_STATE, *PLOCK_STATE;

typedef struct _LOCK_STATE_EX {
    KIRQL OldIrql;
    UCHAR LockState;
    UCHAR Flags;
} LOCK_STATE_EX, *PLOCK_STATE_EX;

#define NDIS_RWL_AT_DISPATCH_LEVEL 1

/*
 * The holder runs at DISPATCH_LEVEL. A reader may read again, and a writer may read or write again,
 * each time with a lock state of its own.
 */
PNDIS_RW_LOCK_EX NdisAllocateRWLock(NDIS_HANDLE NdisHandle);
VOID NdisFreeRWLock(PNDIS_RW_LOCK_EX Lock);
VOID NdisAcquireRWLockRead(PNDIS_RW_LOCK_EX Lock, PLOCK_STATE_EX LockState, UCHAR Flags);
VOID NdisAcquireRWLockWrite(PNDIS_RW_LOCK_EX Lock, PLOCK_STATE_EX LockState, UCHAR Flags);
VOID NdisReleaseRWLock(PNDIS_RW_LOCK_EX Lock, PLOCK_STATE_EX LockState);

/* The same before NDIS 6.20, in the driver's own memory. */
VOID NdisInitializeReadWriteLock(PNDIS_RW_LOCK Lock);
VOID NdisAcquireReadWriteLock(PNDIS_RW_LOCK Lock, BOOLEAN fWrite, PLOCK_STATE LockState);
VOID NdisReleaseReadWriteLock(PNDIS_RW_LOCK Lock, PLOCK_STATE LockState);
VOID NdisDprAcquireReadWriteLock(PNDIS_RW_LOCK Lock, BOOLEAN fWrite, PLOCK_STATE LockState);
VOID NdisDprReleaseReadWriteLock(PNDIS_RW_LOCK Lock, PLOCK_STATE LockState);

typedef struct _NDIS_EVENT {
    KEVENT Event;
} NDIS_EVENT, *PNDIS_EVENT;

/* An event stays set until it is reset. A wait of 0 ms has no end. */
VOID NdisInitializeEvent(PNDIS_EVENT Event);
VOID NdisSetEvent(PNDIS_EVENT Event);
VOID NdisResetEvent(PNDIS_EVENT Event);
BOOLEAN NdisWaitEvent(PNDIS_EVENT Event, UINT MsToWait);

typedef KMUTEX NDIS_MUTEX, *PNDIS_MUTEX;

#define NDIS_INIT_MUTEX(mutex)     KeInitializeMutex(mutex, 0)
#define NDIS_WAIT_FOR_MUTEX(mutex) KeWaitForSingleObject(mutex, Executive, KernelMode, FALSE, NULL)
#define NDIS_RELEASE_MUTEX(mutex)  KeReleaseMutex(mutex, FALSE)

#define NDIS_CURRENT_IRQL()              KeGetCurrentIrql()
#define NDIS_RAISE_IRQL_TO_DISPATCH(old) KeRaiseIrql(DISPATCH_LEVEL, old)
#define NDIS_LOWER_IRQL(old, current)                                                              \
    {                                                                                              \
        if ((old) != (current))                                                                    \
            KeLowerIrql(old);                                                                      \
    }

#define NdisInterlockedIncrement InterlockedIncrement
#define NdisInterlockedDecrement InterlockedDecrement
#define NdisInterlockedAddLargeStatistic(sum, amount)                                              \
    ((void)InterlockedAdd64(&((PLARGE_INTEGER)(sum))->QuadPart, (ULONG)(amount)))
#define NdisInterlockedAddUlong(sum, amount, lock)                                                 \
    ExInterlockedAddUlong(sum, amount, &(lock)->SpinLock)

#define NdisInitializeListHead InitializeListHead
#define NdisInterlockedInsertHeadList(head, entry, lock)                                           \
    ExInterlockedInsertHeadList(head, entry, &(lock)->SpinLock)
#define NdisInterlockedInsertTailList(head, entry, lock)                                           \
    ExInterlockedInsertTailList(head, entry, &(lock)->SpinLock)
#define NdisInterlockedRemoveHeadList(head, lock)                                                  \
    ExInterlockedRemoveHeadList(head, &(lock)->SpinLock)
#define NdisInterlockedPushEntryList(head, entry, lock)                                            \
    ExInterlockedPushEntryList(head, entry, &(lock)->SpinLock)
#define NdisInterlockedPopEntryList(head, lock) ExInterlockedPopEntryList(head, &(lock)->SpinLock)

#define NdisInitializeSListHead                          InitializeSListHead
#define NdisQueryDepthSList                              ExQueryDepthSList
#define NdisInterlockedFlushSList                        InterlockedFlushSList
#define NdisInterlockedPushEntrySList(head, entry, lock) InterlockedPushEntrySList(head, entry)
#define NdisInterlockedPopEntrySList(head, lock)         InterlockedPopEntrySList(head)

PINION_END_DECLS
