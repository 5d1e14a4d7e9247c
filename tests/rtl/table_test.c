/* Generic tables keep their elements in order, in the driver's own memory. */
#include "support/test.h"

enum {
    KEYS = 500
};

static RTL_GENERIC_COMPARE_RESULTS compare(PRTL_AVL_TABLE table, PVOID first, PVOID second)
{
    ULONG a = *(PULONG)first, b = *(PULONG)second;

    (void)table;
    return a < b ? GenericLessThan : a > b ? GenericGreaterThan : GenericEqual;
}

static PVOID allocate(PRTL_AVL_TABLE table, CLONG size)
{
    assert_int_equal(size, (SIZE_T)table->TableContext + sizeof(ULONG));
    return ExAllocatePool2(POOL_FLAG_NON_PAGED, size, TEST_TAG);
}

static VOID release(PRTL_AVL_TABLE table, PVOID element)
{
    (void)table;
    ExFreePool(element);
}

static ULONG key_at(ULONG i)
{
    return i * 7 % KEYS;
}

TEST(an_avl_table_sorts_and_can_be_emptied_during_a_walk)
{
    RTL_AVL_TABLE table;
    PVOID place = NULL;
    BOOLEAN is_new;
    ULONG key;

    boot("default");
    RtlInitializeGenericTableAvl(&table, compare, allocate, release,
                                 (PVOID)sizeof(RTL_BALANCED_LINKS));
    for (ULONG i = 0; i < 2 * KEYS; i++) {
        key = key_at(i);
        PULONG copy = RtlInsertElementGenericTableAvl(&table, &key, sizeof key, &is_new);
        assert_true(copy != &key && *copy == key && is_new == (i < KEYS));
        assert_ptr_equal(RtlLookupElementGenericTableAvl(&table, &key), copy);
    }
    for (key = 0; key < KEYS; key++)
        assert_int_equal(*(PULONG)RtlEnumerateGenericTableWithoutSplayingAvl(&table, &place), key);
    assert_null(RtlEnumerateGenericTableWithoutSplayingAvl(&table, &place));
    assert_int_equal(*(PULONG)RtlGetElementGenericTableAvl(&table, 9), 9);
    assert_null(RtlGetElementGenericTableAvl(&table, KEYS));
    assert_false(RtlDeleteElementGenericTableAvl(&table, &key));

    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(RtlInsertElementGenericTableAvl(&table, &key, sizeof key, &is_new));
    assert_true(!is_new && RtlNumberGenericTableElementsAvl(&table) == KEYS);

    for (key = 0; key < KEYS; key++) {
        PULONG element = RtlEnumerateGenericTableAvl(&table, key == 0);

        assert_int_equal(*element, key);
        assert_true(RtlDeleteElementGenericTableAvl(&table, element));
    }
    assert_true(RtlIsGenericTableEmptyAvl(&table));
}

TEST(the_other_kind_counts_in_the_order_of_insertion)
{
    RTL_GENERIC_TABLE table;

    boot("default");
    RtlInitializeGenericTable(&table, (PVOID)compare, (PVOID)allocate, (PVOID)release,
                              (PVOID)(sizeof(RTL_SPLAY_LINKS) + sizeof(LIST_ENTRY)));
    for (ULONG i = 0; i < KEYS; i++)
        RtlInsertElementGenericTable(&table, &(ULONG){key_at(i)}, sizeof(ULONG), NULL);
    for (ULONG i = 0; i < KEYS; i += 2)
        assert_true(RtlDeleteElementGenericTable(&table, &(ULONG){key_at(i)}));
    for (ULONG i = 0; i < KEYS / 2; i++)
        assert_int_equal(*(PULONG)RtlGetElementGenericTable(&table, i), key_at(2 * i + 1));
    assert_int_equal(RtlNumberGenericTableElements(&table), KEYS / 2);
    assert_null(RtlLookupElementGenericTable(&table, &(ULONG){0}));
    assert_ptr_equal(RtlEnumerateGenericTableWithoutSplaying(&table, &(PVOID){NULL}),
                     RtlLookupElementGenericTable(&table, &(ULONG){1}));
    while (!RtlIsGenericTableEmpty(&table))
        assert_true(RtlDeleteElementGenericTable(&table, RtlEnumerateGenericTable(&table, TRUE)));
}

TEST(a_table_must_be_initialised)
{
    RTL_AVL_TABLE table = {0};

    boot("default");
    assert_null(RtlLookupElementGenericTableAvl(&table, &table));
    assert_finding("bad-argument");
}

RUN_TESTS(CASE(an_avl_table_sorts_and_can_be_emptied_during_a_walk),
          CASE(the_other_kind_counts_in_the_order_of_insertion), CASE(a_table_must_be_initialised))
