/* The C library's routines for terminated strings. The host's wide ones have 32-bit characters. */
#include <errno.h>
#include <ntstrsafe.h>
#include <string.h>

#include "ke/call.h"
#include "rtl/chars.h"

/* Bad memory is a finding, and reads as an empty string. */
static struct rtl_chars read_text(const void *start, enum rtl_char_width width, size_t most)
{
    struct rtl_chars text;

    require_text(&text, start, width, most, "a string");
    return text;
}

static struct rtl_chars read_wide(PCWSTR start)
{
    return read_text(start, WIDE, SIZE_MAX);
}

size_t pinion_wcslen(PCWSTR text)
{
    LIBRARY_CALL_NAMED("wcslen");
    return read_wide(text).count;
}

size_t pinion_wcsnlen(PCWSTR text, size_t most)
{
    LIBRARY_CALL_NAMED("wcsnlen");
    return read_text(text, WIDE, most).count;
}

/* Reads no further than the first difference, so the longer string needs no terminator. */
static int compare(const void *a, const void *b, enum rtl_char_width width, size_t most,
                   case_fold *fold)
{
    struct rtl_chars left = {a, most, width};
    struct rtl_chars right = {b, most, width};
    size_t count = 0;
    int order = 0;

    if (most && (!require_buffer(a, width, "a string") || !require_buffer(b, width, "a string")))
        return -1;
    for (bool has_ended = false; count < most && !order && !has_ended; count++) {
        order = chars_compare(chars_cut(chars_after(left, count), 1),
                              chars_cut(chars_after(right, count), 1), fold);
        has_ended = char_at(left, count) == 0;
    }
    if (require_buffer(a, count * width, "a string"))
        require_buffer(b, count * width, "a string");
    return order;
}

int pinion_wcscmp(PCWSTR a, PCWSTR b)
{
    LIBRARY_CALL_NAMED("wcscmp");
    return compare(a, b, WIDE, SIZE_MAX, NULL);
}

int pinion_wcsncmp(PCWSTR a, PCWSTR b, size_t most)
{
    LIBRARY_CALL_NAMED("wcsncmp");
    return compare(a, b, WIDE, most, NULL);
}

int _stricmp(PCSTR a, PCSTR b)
{
    LIBRARY_CALL();
    return compare(a, b, NARROW, SIZE_MAX, lower_case_of);
}

int _strnicmp(PCSTR a, PCSTR b, size_t most)
{
    LIBRARY_CALL();
    return compare(a, b, NARROW, most, lower_case_of);
}

int _wcsicmp(PCWSTR a, PCWSTR b)
{
    LIBRARY_CALL();
    return compare(a, b, WIDE, SIZE_MAX, lower_case_of);
}

int _wcsnicmp(PCWSTR a, PCWSTR b, size_t most)
{
    LIBRARY_CALL();
    return compare(a, b, WIDE, most, lower_case_of);
}

/* Writes `text` and then `zeros` terminators, after the first `kept` characters. */
static PWSTR write_wide(PWSTR to, size_t kept, struct rtl_chars text, size_t zeros)
{
    struct rtl_output output = {to, kept + text.count + zeros, WIDE, kept, kept};

    if (require_buffer(to, output.capacity * WIDE, "the destination")) {
        output_chars(&output, text);
        output_repeat(&output, 0, zeros);
    }
    return to;
}

PWSTR pinion_wcscpy(PWSTR to, PCWSTR from)
{
    LIBRARY_CALL_NAMED("wcscpy");
    return write_wide(to, 0, read_wide(from), 1);
}

PWSTR pinion_wcsncpy(PWSTR to, PCWSTR from, size_t count)
{
    LIBRARY_CALL_NAMED("wcsncpy");
    struct rtl_chars text = read_text(from, WIDE, count);
    return write_wide(to, 0, text, count - text.count);
}

PWSTR pinion_wcsncat(PWSTR to, PCWSTR from, size_t most)
{
    struct rtl_chars kept;

    LIBRARY_CALL_NAMED("wcsncat");
    if (!require_text(&kept, to, WIDE, SIZE_MAX, "the destination"))
        return to;
    return write_wide(to, kept.count, read_text(from, WIDE, most), 1);
}

PWSTR pinion_wcscat(PWSTR to, PCWSTR from)
{
    LIBRARY_CALL_NAMED("wcscat");
    return pinion_wcsncat(to, from, SIZE_MAX);
}

/* The first index of the letter, or the count. */
static size_t index_in(struct rtl_chars text, unsigned letter)
{
    size_t at = 0;

    while (at < text.count && char_at(text, at) != letter)
        at++;
    return at;
}

PWSTR pinion_wcschr(PCWSTR text, WCHAR letter)
{
    LIBRARY_CALL_NAMED("wcschr");
    struct rtl_chars all = read_wide(text);
    size_t at = index_in(all, letter);
    return all.start && text[at] == letter ? (PWSTR)text + at : NULL;
}

PWSTR pinion_wcsrchr(PCWSTR text, WCHAR letter)
{
    LIBRARY_CALL_NAMED("wcsrchr");
    struct rtl_chars all = read_wide(text);
    for (size_t after = all.count + 1; all.start && after; after--) {
        if (text[after - 1] == letter)
            return (PWSTR)text + after - 1;
    }
    return NULL;
}

PWSTR pinion_wcsstr(PCWSTR text, PCWSTR part)
{
    LIBRARY_CALL_NAMED("wcsstr");
    struct rtl_chars all = read_wide(text);
    struct rtl_chars wanted = read_wide(part);
    for (size_t at = 0; all.start && at + wanted.count <= all.count; at++) {
        if (chars_compare(chars_cut(chars_after(all, at), wanted.count), wanted, NULL) == 0)
            return (PWSTR)text + at;
    }
    return NULL;
}

static size_t span(struct rtl_chars text, struct rtl_chars letters, bool is_among)
{
    size_t count = 0;

    while (count < text.count &&
           (index_in(letters, char_at(text, count)) < letters.count) == is_among)
        count++;
    return count;
}

size_t pinion_wcsspn(PCWSTR text, PCWSTR letters)
{
    LIBRARY_CALL_NAMED("wcsspn");
    return span(read_wide(text), read_wide(letters), true);
}

size_t pinion_wcscspn(PCWSTR text, PCWSTR letters)
{
    LIBRARY_CALL_NAMED("wcscspn");
    return span(read_wide(text), read_wide(letters), false);
}

static int error_of(NTSTATUS status)
{
    return NT_SUCCESS(status) ? 0 : status == STATUS_BUFFER_OVERFLOW ? ERANGE : EINVAL;
}

int strcpy_s(PSTR to, size_t size, PCSTR from)
{
    LIBRARY_CALL();
    return error_of(RtlStringCchCopyExA(to, size, from, NULL, NULL, STRSAFE_NULL_ON_FAILURE));
}

int strcat_s(PSTR to, size_t size, PCSTR from)
{
    LIBRARY_CALL();
    return error_of(RtlStringCchCatExA(to, size, from, NULL, NULL, STRSAFE_NULL_ON_FAILURE));
}

int wcscpy_s(PWSTR to, size_t size, PCWSTR from)
{
    LIBRARY_CALL();
    return error_of(RtlStringCchCopyExW(to, size, from, NULL, NULL, STRSAFE_NULL_ON_FAILURE));
}

int wcscat_s(PWSTR to, size_t size, PCWSTR from)
{
    LIBRARY_CALL();
    return error_of(RtlStringCchCatExW(to, size, from, NULL, NULL, STRSAFE_NULL_ON_FAILURE));
}

static int truncation_of(NTSTATUS status)
{
    return status == STATUS_BUFFER_OVERFLOW ? STRUNCATE : error_of(status);
}

int strncpy_s(PSTR to, size_t size, PCSTR from, size_t most)
{
    LIBRARY_CALL();
    if (most == _TRUNCATE)
        return truncation_of(RtlStringCchCopyA(to, size, from));
    return error_of(
        RtlStringCchCopyNExA(to, size, from, min(most, size), NULL, NULL, STRSAFE_NULL_ON_FAILURE));
}

int wcsncpy_s(PWSTR to, size_t size, PCWSTR from, size_t most)
{
    LIBRARY_CALL();
    if (most == _TRUNCATE)
        return truncation_of(RtlStringCchCopyW(to, size, from));
    return error_of(
        RtlStringCchCopyNExW(to, size, from, min(most, size), NULL, NULL, STRSAFE_NULL_ON_FAILURE));
}

size_t strnlen_s(PCSTR text, size_t most)
{
    LIBRARY_CALL();
    return text ? read_text(text, NARROW, most).count : 0;
}

size_t wcsnlen_s(PCWSTR text, size_t most)
{
    LIBRARY_CALL();
    return text ? read_text(text, WIDE, most).count : 0;
}

int memcpy_s(void *to, size_t size, const void *from, size_t count)
{
    LIBRARY_CALL();
    if (!count)
        return 0;
    if (!require_pointer(to, min(size, count), "the destination"))
        return EINVAL;
    if (count > size) {
        memset(to, 0, size);
        return ERANGE;
    }
    if (!require_pointer(from, count, "the source"))
        return EINVAL;
    memmove(to, from, count);
    return 0;
}
