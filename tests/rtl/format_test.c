/* The kernel's printf, and what prints through it. */
#include <string.h>
#include <wdk/wpp.h>

#include "support/text.h"

static char printed[128];

#define assert_prints(expected, ...)                                                               \
    do {                                                                                           \
        assert_int_equal(pinion_sprintf(printed, __VA_ARGS__), strlen(expected));                  \
        assert_string_equal(printed, expected);                                                    \
    } while (0)

TEST(integers_print_as_iso_c_says)
{
    static const char *const formats[] = {"%d",   "%+i",  "% d",   "%5d",   "%-5d|", "%05d",
                                          "%.3d", "%.0d", "%u",    "%#x",   "%#X",   "%#o",
                                          "%hd",  "%hhu", "%8.3x", "%#08x", "%+06d", "%-+4d|"};
    static const int values[] = {0, 1, -1, 42, 70000, INT32_MIN, INT32_MAX};
    char expected[32];

    for (size_t f = 0; f < ARRAYSIZE(formats); f++) {
        for (size_t v = 0; v < ARRAYSIZE(values); v++) {
            snprintf(expected, sizeof expected, formats[f], values[v]);
            assert_prints(expected, formats[f], values[v]);
        }
    }
    assert_prints("7   |  08", "%*d|%*.*d", -4, 7, 4, 2, 8);
}

TEST(sizes_and_text_print_as_on_windows)
{
    WCHAR wide[16];

    boot("default");
    assert_prints("-1 ffffffff", "%ld %lx", -1, -1);
    assert_prints("100000000 -2 3", "%I64x %lld %Iu", 1ULL << 32, -2LL, (SIZE_T)3);
    assert_prints("0000000000000ABC", "%p", (void *)0xABC);
    assert_prints("a b c d \xC3\xA9", "%s %S %ws %c %C", "a", u"b", u"c", 'd', 0xE9);
    assert_prints("ab cd", "%wZ %Z", &(UNICODE_STRING){4, 6, u"abc"}, &(STRING){2, 3, "cde"});
    assert_prints("(null) (null)", "%s %wZ", NULL, &(UNICODE_STRING){0});
    assert_prints("  ab|100%", "%4.2s|100%%", "abc");
    assert_int_equal(_swprintf(wide, u"%s %S %hs", u"a", "b", "c"), 5);
    assert_wide(wide, u"a b c");
    assert_reports("bad-argument", pinion_sprintf(printed, "%n", printed));
    assert_reports("bad-pointer", pinion_sprintf(printed, "%s", (char *)8));
    assert_reports("bad-pointer", pinion_sprintf(NULL, "a"));
}

TEST(each_family_has_its_way_with_a_short_buffer)
{
    char buffer[] = "#####";

    assert_int_equal(_snprintf(buffer, 3, "abc"), 3);
    assert_string_equal(buffer, "abc##");
    assert_int_equal(_snprintf(buffer, 3, "wxyz"), -1);
    assert_string_equal(buffer, "wxy##");
    assert_int_equal(pinion_snprintf(buffer, 3, "abcd"), 4);
    assert_string_equal(buffer, "ab");
    assert_int_equal(pinion_snprintf(NULL, 0, "abcd"), 4);
    assert_int_equal(sprintf_s(buffer, 4, "abc"), 3);
    assert_int_equal(sprintf_s(buffer, 4, "abcd"), -1);
    assert_string_equal(buffer, "");
    assert_int_equal(_snprintf_s(buffer, 4, _TRUNCATE, "abcd"), -1);
    assert_string_equal(buffer, "abc");
}

TEST(dbgprint_writes_512_bytes_to_standard_error)
{
    boot("default");
    capture_begin();
    DbgPrint("a%d ", 1);
    DbgPrintEx(DPFLTR_IHVDRIVER_ID, DPFLTR_TRACE_LEVEL, "%ws\n", u"b");
    assert_string_equal(capture_end(), "a1 b\n");
    capture_begin();
    DbgPrint("%600d", 1);
    assert_int_equal(strcspn(capture_end(), "\n"), 512);
    assert_reports("bad-pointer", DbgPrint(NULL));

    KfRaiseIrql(DISPATCH_LEVEL);
    DbgPrint("%s\n", "narrow");
    assert_reports("wide-text-printed", DbgPrint("%ws\n", u"wide"));
    KeLowerIrql(PASSIVE_LEVEL);
}

#define assert_traces(expected, ...)                                                               \
    do {                                                                                           \
        capture_begin();                                                                           \
        pinion_trace("Start", "src/nic.c", 7, "!state!", __VA_ARGS__);                             \
        assert_string_equal(capture_end(), expected "\n");                                         \
    } while (0)

TEST(a_trace_knows_the_conversions_of_wpp)
{
    assert_traces("Start nic.c:7", "%!STDPREFIX!%!FUNC!%!SPACE!%!FILE!:%!LINE!\n");
    assert_traces("0xC0000001 5 true FALSE 2", "%!STATUS! %d %!bool! %!BOOLEAN! %!state!",
                  STATUS_UNSUCCESSFUL, 5, 1, 0, 2);
    assert_traces("10.0.0.1:258", "%!IPADDR!:%!PORT!", 0x0100000A, 0x0201);
    assert_traces("00000001-0000-0000-0000-000000000000", "%!GUID!", &(GUID){1});
    assert_traces("%!FUNC! %!unknown! %d", "%%!FUNC! %!unknown! %d", 1, 2);
}

RUN_TESTS(CASE(integers_print_as_iso_c_says), CASE(sizes_and_text_print_as_on_windows),
          CASE(each_family_has_its_way_with_a_short_buffer),
          CASE(dbgprint_writes_512_bytes_to_standard_error),
          CASE(a_trace_knows_the_conversions_of_wpp))
