/* Clocks and the calendar. */
#include <time.h>

#include "support/test.h"

#define UNIX_EPOCH 116444736000000000LL

TEST(the_clocks_agree)
{
    LARGE_INTEGER now, local, back, ticks, frequency;

    boot("default");
    time_t before = time(NULL);
    KeQuerySystemTime(&now);
    assert_in_range((now.QuadPart - UNIX_EPOCH) / 10000000, before, time(NULL) + 1);
    ExSystemTimeToLocalTime(&now, &local);
    ExLocalTimeToSystemTime(&local, &back);
    assert_true(local.QuadPart == now.QuadPart && back.QuadPart == now.QuadPart);

    ULONGLONG start = KeQueryUnbiasedInterruptTime();
    KeStallExecutionProcessor(100);
    KeQueryTickCount(&ticks);
    assert_in_range(KeQueryPerformanceCounter(&frequency).QuadPart, start + 1000, MAXLONGLONG);
    assert_int_equal(frequency.QuadPart, 10000000);
    assert_in_range(ticks.QuadPart, start / 156250, KeQueryInterruptTime() / 156250);
    assert_int_equal(KeQueryTimeIncrement(), 156250);
}

TEST(dates_convert_both_ways)
{
    TIME_FIELDS leap_day = {2000, 2, 29, 1, 2, 3, 4, 2};
    TIME_FIELDS no_dates[] = {{1900, 2, 29}, {1600, 12, 31}, {2000, 13, 1}, {2000, 1, 1, 24}};
    TIME_FIELDS fields;
    LARGE_INTEGER time;

    assert_true(RtlTimeFieldsToTime(&leap_day, &time));
    assert_int_equal(time.QuadPart, UNIX_EPOCH + 951786123004LL * 10000);
    RtlTimeToTimeFields(&time, &fields);
    assert_memory_equal(&fields, &leap_day, sizeof fields);
    for (size_t i = 0; i < ARRAYSIZE(no_dates); i++)
        assert_false(RtlTimeFieldsToTime(&no_dates[i], &time));
}

RUN_TESTS(CASE(the_clocks_agree), CASE(dates_convert_both_ways))
