/*
 * Fuzzes the kernel's printf. Whatever the format, it stays inside its buffer, and a result that is
 * cut is the start of the whole one. Integers print as the host's C library prints them.
 */
#include <pinion.h>
#include <string.h>

#include "script.h"

enum {
    MOST_FORMAT = 128,
    MOST_CONVERSIONS = 8, /* each takes up to three arguments */
    ROOM = 512,
    UNTOUCHED = 0x7E
};

/* It passes for a number, and for a string of any kind: counted or not, narrow or wide. */
static const UNICODE_STRING anything = RTL_CONSTANT_STRING(u"a\u00E9\U0001F600\xD800");

#define THRICE(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define ARGUMENTS   THRICE(THRICE(THRICE(&anything)))

static const char *const pieces[] = {"%", "%", "%", "-", "+", " ", "#", "0",   "7",  "2147483647",
                                     ".", "*", "h", "l", "w", "I", "z", "I64", "ll", "d",
                                     "u", "x", "o", "p", "c", "C", "s", "S",   "Z",  "n"};

static void write_format(char narrow[MOST_FORMAT], WCHAR wide[MOST_FORMAT])
{
    size_t length = 0, conversions = 0;

    while (script_choice(32) && length < MOST_FORMAT - 16) {
        const char any[] = {(char)script_number(1), 0};
        const char *piece = script_rarely(8) ? any : SCRIPT_PICK(pieces);

        if (*piece == '%' && ++conversions > MOST_CONVERSIONS)
            break;
        for (; *piece; piece++, length++) {
            narrow[length] = *piece;
            wide[length] = *piece < 0 ? (WCHAR)(*piece * 256 + 'x') : *piece;
        }
    }
    narrow[length] = 0;
    wide[length] = 0;
}

static bool is_untouched(const void *buffer, size_t from, size_t size)
{
    while (from < size && ((const char *)buffer)[from] == UNTOUCHED)
        from++;
    return from == size;
}

static void print_narrow(const char *format, size_t size)
{
    char whole[ROOM], cut[ROOM];
    int length = pinion_snprintf(whole, sizeof whole, format, ARGUMENTS);

    memset(cut, UNTOUCHED, sizeof cut);
    REQUIRE(pinion_snprintf(cut, size, format, ARGUMENTS) == length);
    REQUIRE(is_untouched(cut, size, sizeof cut));
    if (length >= 0 && size)
        REQUIRE(strnlen(cut, size) < size && memcmp(cut, whole, strlen(cut)) == 0);

    int legacy = _snprintf(cut, size, format, ARGUMENTS);
    REQUIRE(legacy == (length >= 0 && (size_t)length <= size ? length : -1));
    int secure = sprintf_s(cut, size, format, ARGUMENTS);
    REQUIRE(secure == (length >= 0 && (size_t)length < size ? length : -1));
    REQUIRE(is_untouched(cut, size, sizeof cut));
}

static void print_wide(const WCHAR *format, size_t size)
{
    WCHAR whole[ROOM], cut[ROOM];
    int length = _snwprintf(whole, ROOM, format, ARGUMENTS);
    bool fits = length >= 0 && (size_t)length <= size;

    memset(cut, UNTOUCHED, sizeof cut);
    REQUIRE(_snwprintf(cut, size, format, ARGUMENTS) == (fits ? length : -1));
    REQUIRE(!fits || memcmp(cut, whole, (size_t)length * sizeof(WCHAR)) == 0);
    _snwprintf_s(cut, size, _TRUNCATE, format, ARGUMENTS);
    REQUIRE(is_untouched(cut, size * sizeof(WCHAR), sizeof cut));
}

static void compare_with_host(void)
{
    static const char *const sizes[] = {"", "h", "hh", "ll"};
    char format[32] = "%", ours[ROOM], theirs[ROOM];
    char letter = "diuoxX"[script_choice(6)];
    size_t length = 1;

    /* ISO C leaves # undefined for the decimal conversions. */
    while (script_choice(2) && length < 6)
        format[length++] = "-+ 0#"[script_choice(strchr("oxX", letter) ? 5 : 4)];
    snprintf(format + length, sizeof format - length, "*.*%s%c", SCRIPT_PICK(sizes), letter);

    int field = (int)script_choice(60) - 30, precision = (int)script_choice(40) - 10;
    uint64_t number = script_number(script_choice(9));
    REQUIRE(pinion_snprintf(ours, sizeof ours, format, field, precision, number) ==
            snprintf(theirs, sizeof theirs, format, field, precision, number));
    REQUIRE(strcmp(ours, theirs) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool is_booted;
    char narrow[MOST_FORMAT];
    WCHAR wide[MOST_FORMAT];

    /* The finding for %n. */
    is_booted = is_booted || NT_SUCCESS(pinion_boot("rules.bad-argument=off"));
    script_use(data, size);
    compare_with_host();
    write_format(narrow, wide);
    print_narrow(narrow, script_number(1));
    print_wide(wide, script_number(1));
    REQUIRE(pinion_take_findings(NULL) == 0);
    return 0;
}
