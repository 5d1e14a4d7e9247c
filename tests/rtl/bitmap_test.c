/* Bitmaps agree with a plain array of bits, and never touch a bit past their end. */
#include "support/test.h"

enum {
    BITS = 100
};

static ULONG words[4];
static RTL_BITMAP map;

static void start(void)
{
    boot("default");
    RtlInitializeBitMap(&map, words, BITS);
    RtlClearAllBits(&map);
}

static ULONG slow_find(const bool *bits, ULONG count, ULONG hint, bool value)
{
    for (ULONG i = 0; i < BITS; i++) {
        ULONG first = (hint + i) % BITS, length = 0;

        while (length < count && first + length < BITS && bits[first + length] == value)
            length++;
        if (length == count)
            return first;
    }
    return MAXULONG;
}

TEST(searches_agree_with_a_model)
{
    bool bits[BITS] = {0};
    ULONG seed = 1, set = 0;

    start();
    for (int round = 0; round < 2000; round++) {
        ULONG count = 1 + RtlRandomEx(&seed) % 40, hint = RtlRandomEx(&seed) % BITS;
        bool value = RtlRandomEx(&seed) & 8;
        ULONG first = slow_find(bits, count, hint, value);

        assert_int_equal((value ? RtlFindSetBits : RtlFindClearBits)(&map, count, hint), first);
        assert_int_equal(
            (value ? RtlFindSetBitsAndClear : RtlFindClearBitsAndSet)(&map, count, hint), first);
        for (ULONG i = 0; first != MAXULONG && i < count; i++, set += value ? -1 : 1)
            bits[first + i] = !value;
        assert_int_equal(RtlNumberOfSetBits(&map), set);
        assert_int_equal(RtlNumberOfClearBits(&map), BITS - set);
        assert_int_equal(RtlTestBit(&map, hint), bits[hint]);
    }
}

TEST(runs_and_ranges)
{
    ULONG first;

    start();
    RtlSetAllBits(&map);
    assert_int_equal(RtlFindLongestRunClear(&map, &first), 0);
    RtlClearBit(&map, 3);
    RtlClearBits(&map, 30, 40);
    RtlClearBits(&map, 90, 10);
    assert_int_equal(words[0], 0x3FFFFFF7);
    assert_true(RtlFindFirstRunClear(&map, &first) == 1 && first == 3);
    assert_true(RtlFindLongestRunClear(&map, &first) == 40 && first == 30);
    assert_true(RtlFindNextForwardRunClear(&map, 70, &first) == 10 && first == 90);
    assert_int_equal(RtlFindNextForwardRunClear(&map, 200, &first), 0);
    assert_true(RtlAreBitsClear(&map, 30, 40) && RtlAreBitsSet(&map, 70, 20));
    assert_false(RtlAreBitsClear(&map, 30, 41) || RtlAreBitsClear(&map, 90, 11) ||
                 RtlAreBitsSet(&map, 0, 0));
}

TEST(a_bit_past_the_end_is_a_finding)
{
    start();
    RtlSetBit(&map, BITS - 1);
    RtlSetBits(&map, BITS, 0);
    assert_no_findings();
    RtlSetBits(&map, BITS - 2, 3);
    assert_finding("bad-argument");
    RtlTestBit(&map, MAXULONG);
    assert_finding("bad-argument");
    assert_int_equal(words[3], 8);
    RtlClearAllBits(NULL);
    assert_finding("bad-pointer");
}

TEST(significant_bits)
{
    assert_true(RtlFindLeastSignificantBit(0) == -1 && RtlFindMostSignificantBit(0) == -1);
    assert_int_equal(RtlFindLeastSignificantBit(0x8000010000000000), 40);
    assert_int_equal(RtlFindMostSignificantBit(0x8000010000000000), 63);
}

RUN_TESTS(CASE(searches_agree_with_a_model), CASE(runs_and_ranges),
          CASE(a_bit_past_the_end_is_a_finding), CASE(significant_bits))
