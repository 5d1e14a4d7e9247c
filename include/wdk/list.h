/*
 * Linked lists. Links that disagree with their neighbours' are a finding, where Windows would stop
 * with bug check 0x139, and the routine then changes nothing that they lead to.
 */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

/* Serves the routines below, and is not for direct use. */
VOID pinion_list_corrupt(const LIST_ENTRY *entry, PCSTR routine);

#define RTL_STATIC_LIST_HEAD(name) LIST_ENTRY name = {&(name), &(name)}

PINION_INLINE BOOLEAN pinion_list_check(const LIST_ENTRY *entry, PCSTR routine)
{
    if (entry->Flink && entry->Blink && entry->Flink->Blink == entry &&
        entry->Blink->Flink == entry)
        return TRUE;
    pinion_list_corrupt(entry, routine);
    return FALSE;
}

PINION_INLINE VOID pinion_list_join(PLIST_ENTRY before, PLIST_ENTRY after)
{
    before->Flink = after;
    after->Blink = before;
}

/* A corrupt list is emptied, so that a loop which drains it comes to an end. */
PINION_INLINE PLIST_ENTRY pinion_list_take(PLIST_ENTRY head, PLIST_ENTRY entry, PCSTR routine)
{
    if (pinion_list_check(entry ? entry : head, routine) && entry)
        pinion_list_join(entry->Blink, entry->Flink);
    else
        pinion_list_join(head, head);
    return entry ? entry : head;
}

PINION_INLINE VOID InitializeListHead(PLIST_ENTRY ListHead)
{
    pinion_list_join(ListHead, ListHead);
}

PINION_INLINE BOOLEAN IsListEmpty(const LIST_ENTRY *ListHead)
{
    return ListHead->Flink == ListHead;
}

PINION_INLINE VOID InsertHeadList(PLIST_ENTRY ListHead, PLIST_ENTRY Entry)
{
    if (!pinion_list_check(ListHead, "InsertHeadList"))
        return;
    pinion_list_join(Entry, ListHead->Flink);
    pinion_list_join(ListHead, Entry);
}

PINION_INLINE VOID InsertTailList(PLIST_ENTRY ListHead, PLIST_ENTRY Entry)
{
    if (!pinion_list_check(ListHead, "InsertTailList"))
        return;
    pinion_list_join(ListHead->Blink, Entry);
    pinion_list_join(Entry, ListHead);
}

/* ListToAppend is the first entry of a ring that has no head. */
PINION_INLINE VOID AppendTailList(PLIST_ENTRY ListHead, PLIST_ENTRY ListToAppend)
{
    PLIST_ENTRY last = ListToAppend->Blink;

    if (!pinion_list_check(ListHead, "AppendTailList") ||
        !pinion_list_check(ListToAppend, "AppendTailList"))
        return;
    pinion_list_join(ListHead->Blink, ListToAppend);
    pinion_list_join(last, ListHead);
}

/* TRUE if the list is empty afterwards. */
PINION_INLINE BOOLEAN RemoveEntryList(PLIST_ENTRY Entry)
{
    PLIST_ENTRY before = Entry->Blink;
    PLIST_ENTRY after = Entry->Flink;

    if (!pinion_list_check(Entry, "RemoveEntryList"))
        return FALSE;
    pinion_list_join(before, after);
    return before == after;
}

/* For an empty list these return ListHead. */
PINION_INLINE PLIST_ENTRY RemoveHeadList(PLIST_ENTRY ListHead)
{
    return pinion_list_take(ListHead, ListHead->Flink, "RemoveHeadList");
}

PINION_INLINE PLIST_ENTRY RemoveTailList(PLIST_ENTRY ListHead)
{
    return pinion_list_take(ListHead, ListHead->Blink, "RemoveTailList");
}

PINION_INLINE VOID PushEntryList(PSINGLE_LIST_ENTRY ListHead, PSINGLE_LIST_ENTRY Entry)
{
    Entry->Next = ListHead->Next;
    ListHead->Next = Entry;
}

/* NULL for an empty list. */
PINION_INLINE PSINGLE_LIST_ENTRY PopEntryList(PSINGLE_LIST_ENTRY ListHead)
{
    PSINGLE_LIST_ENTRY first = ListHead->Next;

    if (first)
        ListHead->Next = first->Next;
    return first;
}

PINION_END_DECLS
