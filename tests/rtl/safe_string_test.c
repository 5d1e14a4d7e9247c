/* ntstrsafe.h. */
#include <ntstrsafe.h>

#include "support/text.h"

TEST(a_result_is_cut_and_terminated)
{
    CHAR narrow[4];
    WCHAR wide[4];

    boot("default");
    assert_success(RtlStringCchCopyA(narrow, 4, "abc"));
    assert_status(RtlStringCbCopyA(narrow, 4, "wxyz"), STATUS_BUFFER_OVERFLOW);
    assert_string_equal(narrow, "wxy");
    assert_success(RtlStringCchCopyNA(narrow, 4, "abcdef", 1));
    assert_status(RtlStringCchCatA(narrow, 4, "123"), STATUS_BUFFER_OVERFLOW);
    assert_string_equal(narrow, "a12");
    assert_status(RtlStringCchCatA(narrow, 3, ""), STATUS_INVALID_PARAMETER);

    assert_success(RtlStringCbCopyNW(wide, sizeof wide, u"abc", 4));
    assert_success(RtlStringCchCatNW(wide, 4, u"xyz", 1));
    assert_wide(wide, u"abx");
    assert_status(RtlStringCbPrintfW(wide, 7, u"%d", 123), STATUS_BUFFER_OVERFLOW);
    assert_wide(wide, u"12");
    assert_success(RtlStringCchCopyUnicodeString(wide, 4, COUNTED(u"uvw")));
    assert_wide(wide, u"uvw");
}

TEST(sizes_and_pointers_are_checked)
{
    CHAR buffer[4] = "abc";
    size_t length;

    boot("default");
    assert_status(RtlStringCchCopyA(buffer, 0, ""), STATUS_INVALID_PARAMETER);
    assert_status(RtlStringCchCopyA(buffer, (size_t)NTSTRSAFE_MAX_CCH + 1, ""),
                  STATUS_INVALID_PARAMETER);
    assert_success(RtlStringCchLengthA(buffer, 4, &length));
    assert_int_equal(length, 3);
    assert_status(RtlStringCchLengthA(buffer, 3, &length), STATUS_INVALID_PARAMETER);
    assert_int_equal(length, 0);
    assert_success(RtlStringCbLengthW(u"abc", 8, &length));
    assert_int_equal(length, 6);
    assert_reports("bad-pointer", RtlStringCchCopyA(NULL, 4, ""));
    assert_reports("bad-pointer", RtlStringCchCopyA(buffer, 4, NULL));
    assert_success(RtlStringCchCopyExA(NULL, 0, NULL, NULL, NULL, STRSAFE_IGNORE_NULLS));
}

TEST(flags_say_what_is_left_in_the_buffer)
{
    static const struct {
        PCSTR added;
        DWORD flags;
        NTSTATUS status;
        char result[6];
    } cases[] = {
        {"c", STRSAFE_FILL_BYTE('#'), STATUS_SUCCESS, "abc\0##"},
        {"cdef", 0, STATUS_BUFFER_OVERFLOW, "abcde"},
        {"cdef", STRSAFE_NO_TRUNCATION, STATUS_BUFFER_OVERFLOW, "ab"},
        {"cdef", STRSAFE_NULL_ON_FAILURE, STATUS_BUFFER_OVERFLOW, ""},
        {"cdef", STRSAFE_FAILURE_BYTE('#'), STATUS_BUFFER_OVERFLOW, "#####"},
        {"c", 0x8000, STATUS_INVALID_PARAMETER, "ab"},
    };

    boot("default");
    for (size_t i = 0; i < ARRAYSIZE(cases); i++) {
        CHAR buffer[6] = "ab";
        size_t remaining;
        PSTR end;

        assert_status(
            RtlStringCchCatExA(buffer, 6, cases[i].added, &end, &remaining, cases[i].flags),
            cases[i].status);
        assert_string_equal(buffer, cases[i].result);
        assert_true(*end == 0 && end + remaining == buffer + 6);
        if (NT_SUCCESS(cases[i].status))
            assert_memory_equal(buffer, cases[i].result, 6);
    }
}

TEST(a_counted_destination_gets_no_terminator)
{
    WCHAR buffer[5] = u"####";
    UNICODE_STRING string = {0, 8, buffer};
    UNICODE_STRING rest;

    boot("default");
    assert_success(RtlUnicodeStringCopyString(&string, u"a"));
    assert_success(RtlUnicodeStringCchCatNEx(&string, COUNTED(u"bcd"), 1, &rest, 0));
    assert_wide(buffer, u"ab##");
    assert_true(rest.Buffer == buffer + 2 && rest.Length == 0 && rest.MaximumLength == 4);
    assert_status(RtlUnicodeStringCatString(&string, u"xyz"), STATUS_BUFFER_OVERFLOW);
    assert_counted(&string, u"abxy");
    assert_success(RtlUnicodeStringPrintf(&string, u"%03d", 7));
    assert_counted(&string, u"007");
    assert_wide(buffer, u"007");

    assert_success(RtlUnicodeStringInit(&string, u"abc"));
    assert_counted(&string, u"abc");
    assert_success(RtlUnicodeStringValidate(&string));
    string.Length = 3;
    assert_status(RtlUnicodeStringValidate(&string), STATUS_INVALID_PARAMETER);
    assert_status(RtlUnicodeStringCatString(&string, u""), STATUS_INVALID_PARAMETER);
    assert_success(RtlUnicodeStringValidateEx(NULL, STRSAFE_IGNORE_NULLS));
    assert_success(RtlUnicodeStringInitEx(NULL, NULL, STRSAFE_IGNORE_NULLS));
}

RUN_TESTS(CASE(a_result_is_cut_and_terminated), CASE(sizes_and_pointers_are_checked),
          CASE(flags_say_what_is_left_in_the_buffer),
          CASE(a_counted_destination_gets_no_terminator))
