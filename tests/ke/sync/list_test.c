/* Interlocked operations, and lists of each kind. */
#include "support/ke.h"

TEST(interlocked_operations_return_the_new_value_or_the_old)
{
    LONG values[2] = {5};
    LONG64 wide = MAXULONG;
    PVOID pointer = NULL;

    assert_int_equal(InterlockedIncrement(values), 6);
    assert_int_equal(InterlockedDecrement(values), 5);
    assert_int_equal(InterlockedAdd(values, 2), 7);
    assert_int_equal(InterlockedExchangeAdd(values, 1), 7);
    assert_int_equal(InterlockedCompareExchange(values, 1, 7), 8);
    assert_int_equal(InterlockedCompareExchange(values, 3, 8), 8);
    assert_int_equal(InterlockedOr(values, 6), 3);
    assert_int_equal(InterlockedAnd(values, 5), 7);
    assert_int_equal(InterlockedXor(values, 1), 5);
    assert_int_equal(InterlockedExchange(values, 0), 4);
    assert_false(InterlockedBitTestAndSet(values, 33));
    assert_int_equal(values[1], 2);
    assert_true(InterlockedBitTestAndReset(values, 33));
    assert_int_equal(values[1], 0);
    assert_int_equal(InterlockedIncrement64(&wide), 1LL << 32);
    assert_null(InterlockedCompareExchangePointer(&pointer, &wide, NULL));
    assert_ptr_equal(InterlockedExchangePointer(&pointer, NULL), &wide);
}

TEST(a_list_keeps_its_order)
{
    LIST_ENTRY head;
    LIST_ENTRY entries[3];

    boot("default");
    InitializeListHead(&head);
    InsertTailList(&head, &entries[1]);
    InsertHeadList(&head, &entries[0]);
    InitializeListHead(&entries[2]);
    AppendTailList(&head, &entries[2]);
    assert_false(RemoveEntryList(&entries[1]));
    assert_ptr_equal(RemoveTailList(&head), &entries[2]);
    assert_ptr_equal(RemoveHeadList(&head), &entries[0]);
    assert_true(IsListEmpty(&head));
    assert_ptr_equal(RemoveHeadList(&head), &head);
}

TEST(links_that_disagree_are_a_finding)
{
    LIST_ENTRY head = {0};
    LIST_ENTRY entry;
    KSPIN_LOCK lock = 0;

    boot("default");
    capture_begin();
    assert_reports("list-corrupt", ExInterlockedInsertTailList(&head, &entry, &lock));
    assert_contains(capture_end(), "ExInterlockedInsertTailList found a list entry with a null");
    InitializeListHead(&head);
    InsertTailList(&head, &entry);
    assert_true(RemoveEntryList(&entry));
    assert_reports("list-corrupt", RemoveEntryList(&entry));
}

TEST(interlocked_lists_return_the_neighbour)
{
    LIST_ENTRY head;
    LIST_ENTRY entries[3];
    SINGLE_LIST_ENTRY stack = {0};
    SINGLE_LIST_ENTRY singles[2];
    LARGE_INTEGER sum = {.QuadPart = MAXULONG};
    KSPIN_LOCK lock = 0;

    boot("default");
    InitializeListHead(&head);
    assert_null(ExInterlockedInsertTailList(&head, &entries[1], &lock));
    assert_ptr_equal(ExInterlockedInsertHeadList(&head, &entries[0], &lock), &entries[1]);
    assert_ptr_equal(ExInterlockedInsertTailList(&head, &entries[2], &lock), &entries[1]);
    for (size_t i = 0; i < 3; i++)
        assert_ptr_equal(ExInterlockedRemoveHeadList(&head, &lock), &entries[i]);
    assert_null(ExInterlockedRemoveHeadList(&head, &lock));
    assert_null(ExInterlockedPushEntryList(&stack, &singles[0], &lock));
    assert_ptr_equal(ExInterlockedPushEntryList(&stack, &singles[1], &lock), &singles[0]);
    assert_ptr_equal(ExInterlockedPopEntryList(&stack, &lock), &singles[1]);
    assert_int_equal(ExInterlockedAddLargeInteger(&sum, sum, &lock).QuadPart, MAXULONG);
    assert_int_equal(sum.QuadPart, 2LL * MAXULONG);
    assert_int_equal(KeGetCurrentIrql(), PASSIVE_LEVEL);
    assert_reports("bad-pointer", ExInterlockedRemoveHeadList(&head, NULL));
}

enum {
    ROUNDS = 1000
};

static SLIST_HEADER shared;
static KSPIN_LOCK count_lock;

static VOID borrow_entries(PVOID count)
{
    for (int i = 0; i < ROUNDS; i++) {
        InterlockedPushEntrySList(&shared, InterlockedPopEntrySList(&shared));
        ExInterlockedAddUlong(count, 1, &count_lock);
    }
}

TEST(a_sequenced_list_loses_nothing_among_threads)
{
    SLIST_ENTRY entries[RACERS];
    ULONG count = 0;

    boot("default");
    InitializeSListHead(&shared);
    for (size_t i = 0; i < RACERS; i++)
        assert_ptr_equal(InterlockedPushEntrySList(&shared, &entries[i]),
                         i ? &entries[i - 1] : NULL);
    race(borrow_entries, &count);
    assert_int_equal(count, RACERS * ROUNDS);
    assert_int_equal(ExQueryDepthSList(&shared), RACERS);

    count = 0;
    for (PSLIST_ENTRY entry = InterlockedFlushSList(&shared); entry; entry = entry->Next)
        count++;
    assert_int_equal(count, RACERS);
    assert_null(InterlockedPopEntrySList(&shared));
    assert_reports("bad-argument",
                   InterlockedPushEntrySList(&shared, (PVOID)((char *)entries + 8)));
}

RUN_TESTS(CASE(interlocked_operations_return_the_new_value_or_the_old),
          CASE(a_list_keeps_its_order), CASE(links_that_disagree_are_a_finding),
          CASE(interlocked_lists_return_the_neighbour),
          CASE(a_sequenced_list_loses_nothing_among_threads))
