/* Interlocked lists. A sequenced list has its depth in Alignment, its first entry in Region. */
#include "ke/call.h"

static pthread_mutex_t sequenced_lock = PTHREAD_MUTEX_INITIALIZER;

static PKSPIN_LOCK take_lock(PKSPIN_LOCK lock)
{
    KeAcquireSpinLockAtDpcLevel(lock);
    return lock;
}

static void drop_lock(PKSPIN_LOCK *lock)
{
    KeReleaseSpinLockFromDpcLevel(*lock);
}

#define HOLDING(lock) SCOPED(PKSPIN_LOCK, drop_lock) = take_lock(lock)

static PLIST_ENTRY insert(PLIST_ENTRY ListHead, PLIST_ENTRY ListEntry, PKSPIN_LOCK Lock,
                          bool at_head)
{
    if (!REQUIRE_POINTER(ListHead) || !REQUIRE_POINTER(ListEntry) || !REQUIRE_POINTER(Lock))
        return NULL;

    AT_DISPATCH_LEVEL();
    HOLDING(Lock);
    PLIST_ENTRY neighbour = at_head ? ListHead->Flink : ListHead->Blink;
    if (at_head)
        InsertHeadList(ListHead, ListEntry);
    else
        InsertTailList(ListHead, ListEntry);
    return neighbour == ListHead ? NULL : neighbour;
}

PLIST_ENTRY ExInterlockedInsertHeadList(PLIST_ENTRY ListHead, PLIST_ENTRY ListEntry,
                                        PKSPIN_LOCK Lock)
{
    KERNEL_CALL(HIGH_LEVEL);
    return insert(ListHead, ListEntry, Lock, true);
}

PLIST_ENTRY ExInterlockedInsertTailList(PLIST_ENTRY ListHead, PLIST_ENTRY ListEntry,
                                        PKSPIN_LOCK Lock)
{
    KERNEL_CALL(HIGH_LEVEL);
    return insert(ListHead, ListEntry, Lock, false);
}

PLIST_ENTRY ExInterlockedRemoveHeadList(PLIST_ENTRY ListHead, PKSPIN_LOCK Lock)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!REQUIRE_POINTER(ListHead) || !REQUIRE_POINTER(Lock))
        return NULL;

    AT_DISPATCH_LEVEL();
    HOLDING(Lock);
    PLIST_ENTRY first = RemoveHeadList(ListHead);
    return first == ListHead ? NULL : first;
}

PSINGLE_LIST_ENTRY ExInterlockedPushEntryList(PSINGLE_LIST_ENTRY ListHead,
                                              PSINGLE_LIST_ENTRY ListEntry, PKSPIN_LOCK Lock)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!REQUIRE_POINTER(ListHead) || !REQUIRE_POINTER(ListEntry) || !REQUIRE_POINTER(Lock))
        return NULL;

    AT_DISPATCH_LEVEL();
    HOLDING(Lock);
    PushEntryList(ListHead, ListEntry);
    return ListEntry->Next;
}

PSINGLE_LIST_ENTRY ExInterlockedPopEntryList(PSINGLE_LIST_ENTRY ListHead, PKSPIN_LOCK Lock)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!REQUIRE_POINTER(ListHead) || !REQUIRE_POINTER(Lock))
        return NULL;

    AT_DISPATCH_LEVEL();
    HOLDING(Lock);
    return PopEntryList(ListHead);
}

ULONG ExInterlockedAddUlong(PULONG Addend, ULONG Increment, PKSPIN_LOCK Lock)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!REQUIRE_POINTER(Addend) || !REQUIRE_POINTER(Lock))
        return 0;

    AT_DISPATCH_LEVEL();
    HOLDING(Lock);
    return __atomic_fetch_add(Addend, Increment, __ATOMIC_RELAXED);
}

LARGE_INTEGER ExInterlockedAddLargeInteger(PLARGE_INTEGER Addend, LARGE_INTEGER Increment,
                                           PKSPIN_LOCK Lock)
{
    KERNEL_CALL(HIGH_LEVEL);
    if (!REQUIRE_POINTER(Addend) || !REQUIRE_POINTER(Lock))
        return (LARGE_INTEGER){.QuadPart = 0};

    AT_DISPATCH_LEVEL();
    HOLDING(Lock);
    return (LARGE_INTEGER){
        .QuadPart = __atomic_fetch_add(&Addend->QuadPart, Increment.QuadPart, __ATOMIC_RELAXED)};
}

static bool require_aligned(const void *pointer, const char *argument)
{
    if (!require_pointer(pointer, sizeof(void *), argument))
        return false;
    if ((uintptr_t)pointer % _Alignof(SLIST_ENTRY) == 0)
        return true;
    report(RULE_BAD_ARGUMENT, "%s got %p for %s, which is not aligned to 16 bytes",
           current_routine(), pointer, argument);
    return false;
}

VOID InitializeSListHead(PSLIST_HEADER SListHead)
{
    LIBRARY_CALL();
    if (require_aligned(SListHead, "SListHead"))
        *SListHead = (SLIST_HEADER){{0}};
}

USHORT ExQueryDepthSList(PSLIST_HEADER SListHead)
{
    LIBRARY_CALL();
    if (!require_aligned(SListHead, "SListHead"))
        return 0;

    LOCKED(&sequenced_lock);
    return (USHORT)SListHead->Alignment;
}

static PSLIST_ENTRY replace_first(PSLIST_HEADER head, PSLIST_ENTRY entry, ULONGLONG depth)
{
    PSLIST_ENTRY first = (PSLIST_ENTRY)head->Region;

    *head = (SLIST_HEADER){{depth, (ULONGLONG)entry}};
    return first;
}

PSLIST_ENTRY InterlockedPushEntrySList(PSLIST_HEADER ListHead, PSLIST_ENTRY ListEntry)
{
    LIBRARY_CALL();
    if (!require_aligned(ListHead, "ListHead") || !require_aligned(ListEntry, "ListEntry"))
        return NULL;

    LOCKED(&sequenced_lock);
    return ListEntry->Next = replace_first(ListHead, ListEntry, ListHead->Alignment + 1);
}

PSLIST_ENTRY InterlockedPopEntrySList(PSLIST_HEADER ListHead)
{
    LIBRARY_CALL();
    if (!require_aligned(ListHead, "ListHead"))
        return NULL;

    LOCKED(&sequenced_lock);
    PSLIST_ENTRY first = (PSLIST_ENTRY)ListHead->Region;
    if (!first || !require_aligned(first, "the list's first entry"))
        return NULL;
    return replace_first(ListHead, first->Next, ListHead->Alignment - 1);
}

PSLIST_ENTRY InterlockedFlushSList(PSLIST_HEADER ListHead)
{
    LIBRARY_CALL();
    if (!require_aligned(ListHead, "ListHead"))
        return NULL;

    LOCKED(&sequenced_lock);
    return replace_first(ListHead, NULL, 0);
}
