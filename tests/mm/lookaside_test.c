/* Lookaside lists. */
#include "support/memory.h"

static NPAGED_LOOKASIDE_LIST list;

static void initialise(PNPAGED_LOOKASIDE_LIST at, size_t size)
{
    ExInitializeNPagedLookasideList(at, NULL, NULL, POOL_NX_ALLOCATION, size, TEST_TAG, 0);
}

/* MM-116, MM-G24 */
TEST(entries_come_from_pool_and_each_can_fail)
{
    boot("default");
    initialise(&list, 200);
    char *entry = ExAllocateFromNPagedLookasideList(&list);

    assert_true(is_filled_with(entry, 200, 0xCD));
    assert_int_equal(pinion_page_protection(entry), PAGE_READWRITE);
    AT_IRQL(DISPATCH_LEVEL, ExFreeToNPagedLookasideList(&list, entry));
    assert_reports("pool-double-free", ExFreeToNPagedLookasideList(&list, entry));
    assert_reports("bad-pointer", ExFreeToNPagedLookasideList(&list, NULL));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(ExAllocateFromNPagedLookasideList(&list));

    assert_non_null(ExAllocateFromNPagedLookasideList(&list));
    pinion_shutdown();
    assert_finding("pool-leak");
    assert_finding("leak");
}

/* MM-116 */
TEST(a_paged_list_needs_apc_level)
{
    PAGED_LOOKASIDE_LIST pageable;
    void *entry;

    boot("default");
    ExInitializePagedLookasideList(&pageable, NULL, NULL, POOL_RAISE_IF_ALLOCATION_FAILURE, 64,
                                   TEST_TAG, 0);
    AT_IRQL(APC_LEVEL,
            ExFreeToPagedLookasideList(&pageable, ExAllocateFromPagedLookasideList(&pageable)));
    assert_reports("0xC4/01",
                   AT_IRQL(DISPATCH_LEVEL, entry = ExAllocateFromPagedLookasideList(&pageable)));
    assert_reports("0xC4/11",
                   AT_IRQL(DISPATCH_LEVEL, ExFreeToPagedLookasideList(&pageable, entry)));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(RAISED_BY(ExAllocateFromPagedLookasideList(&pageable)),
                  STATUS_INSUFFICIENT_RESOURCES);
    ExDeletePagedLookasideList(&pageable);
}

struct counted {
    int live;
    LOOKASIDE_LIST_EX list;
};

static PVOID allocate_counted(POOL_TYPE type, SIZE_T size, ULONG tag, PLOOKASIDE_LIST_EX from)
{
    PVOID entry = ExAllocatePoolWithTag(type, size, tag);

    CONTAINING_RECORD(from, struct counted, list)->live++;
    return entry;
}

static VOID free_counted(PVOID entry, PLOOKASIDE_LIST_EX to)
{
    CONTAINING_RECORD(to, struct counted, list)->live--;
    ExFreePoolWithTag(entry, TEST_TAG);
}

static NTSTATUS initialise_counted(struct counted *counted, POOL_TYPE type, ULONG flags)
{
    return ExInitializeLookasideListEx(&counted->list, allocate_counted, free_counted, type, flags,
                                       32, TEST_TAG, 0);
}

/* MM-117 */
TEST(a_list_calls_the_drivers_routines_and_lets_their_exceptions_through)
{
    struct counted counted = {0};

    boot("default");
    assert_status(initialise_counted(&counted, NonPagedPoolMustSucceed, 0),
                  STATUS_INVALID_PARAMETER_4);
    assert_status(initialise_counted(&counted, PagedPool, 3), STATUS_INVALID_PARAMETER_5);
    assert_success(
        initialise_counted(&counted, NonPagedPoolNx, EX_LOOKASIDE_LIST_EX_FLAGS_RAISE_ON_FAIL));

    void *entry = ExAllocateFromLookasideListEx(&counted.list);
    assert_int_equal(counted.live, 1);
    ExFreeToLookasideListEx(&counted.list, entry);
    ExFlushLookasideListEx(&counted.list);
    assert_int_equal(counted.live, 0);
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_status(RAISED_BY(ExAllocateFromLookasideListEx(&counted.list)),
                  STATUS_INSUFFICIENT_RESOURCES);
    ExDeleteLookasideListEx(&counted.list);

    ExInitializeNPagedLookasideList(&list, ExAllocatePoolZero, ExFreePool, 0, 32, TEST_TAG, 0);
    entry = ExAllocateFromNPagedLookasideList(&list);
    assert_true(is_filled_with(entry, 32, 0));
    ExFreeToNPagedLookasideList(&list, entry);
    ExDeleteNPagedLookasideList(&list);
}

/* MM-118 */
TEST(a_list_is_initialised_once_and_deleted_once)
{
    boot("default");
    assert_reports("0xC4/CB", ExDeleteNPagedLookasideList(&list));
    assert_reports("0xC4/CD", initialise(&list, LOOKASIDE_MINIMUM_BLOCK_SIZE - 1));
    assert_reports("0xC4/CA", initialise(&list, 64));
    ExDeleteNPagedLookasideList(&list);
    assert_reports("lookaside-not-initialised",
                   assert_null(ExAllocateFromNPagedLookasideList(&list)));
    initialise(&list, LOOKASIDE_MINIMUM_BLOCK_SIZE);
    ExDeleteNPagedLookasideList(&list);
}

/* MM-118 */
TEST(a_list_lies_in_nonpaged_memory_that_outlasts_it)
{
    boot("default");
    char *holder = nonpaged(PAGE_SIZE);
    char *neighbour = nonpaged(PAGE_SIZE);
    void *pageable = paged(PAGE_SIZE);

    initialise((void *)(holder + 64), 64);
    ExFreePool(neighbour);
    assert_reports("0xC4/CC", ExFreePool(holder));
    assert_reports("bad-argument", initialise(pageable, 64));
    ExDeleteNPagedLookasideList(pageable);
    ExFreePool(pageable);
}

TEST(an_entry_must_suit_its_list)
{
    boot("default");
    initialise(&list, 64);
    ExFreeToNPagedLookasideList(&list, nonpaged(64));
    assert_reports("lookaside-wrong-entry", ExFreeToNPagedLookasideList(&list, nonpaged(63)));
    assert_reports("lookaside-wrong-entry", ExFreeToNPagedLookasideList(&list, paged(64)));
    ExDeleteNPagedLookasideList(&list);
}

RUN_TESTS(CASE(entries_come_from_pool_and_each_can_fail), CASE(a_paged_list_needs_apc_level),
          CASE(a_list_calls_the_drivers_routines_and_lets_their_exceptions_through),
          CASE(a_list_is_initialised_once_and_deleted_once),
          CASE(a_list_lies_in_nonpaged_memory_that_outlasts_it), CASE(an_entry_must_suit_its_list))
