/* ntstrsafe.h. Each of its routines writes one source to one destination, in put(). */
#include <ntstrsafe.h>
#include <string.h>

#include "ke/call.h"
#include "rtl/format.h"

#define KNOWN_FLAGS                                                                                \
    (MAXUCHAR | STRSAFE_IGNORE_NULLS | STRSAFE_FILL_BEHIND_NULL | STRSAFE_FILL_ON_FAILURE |        \
     STRSAFE_NULL_ON_FAILURE | STRSAFE_NO_TRUNCATION)

enum action {
    REPLACE,
    APPEND
};

struct source {
    const void *start; /* of text, of a format if there are arguments, or of a UNICODE_STRING */
    size_t most;
    bool is_counted;
    va_list *arguments;
};

#define TEXT_OF(start, most)      ((struct source){start, most})
#define COUNTED(string, most)     ((struct source){string, most, true})
#define FORMATTED(format, values) ((struct source){format, NTSTRSAFE_MAX_CCH, false, values})
#define ALL                       NTSTRSAFE_MAX_CCH

static bool is_well_formed(PCUNICODE_STRING string)
{
    return string->Length % WIDE == 0 && string->MaximumLength % WIDE == 0 &&
           string->Length <= string->MaximumLength && (string->Buffer || !string->MaximumLength);
}

NTSTATUS RtlUnicodeStringValidateEx(PCUNICODE_STRING SourceString, DWORD dwFlags)
{
    LIBRARY_CALL();
    if (dwFlags & ~KNOWN_FLAGS)
        return STATUS_INVALID_PARAMETER;
    if (!SourceString && dwFlags & STRSAFE_IGNORE_NULLS)
        return STATUS_SUCCESS;
    return require_buffer(SourceString, sizeof *SourceString, "a counted string") && SourceString &&
                   is_well_formed(SourceString)
               ? STATUS_SUCCESS
               : STATUS_INVALID_PARAMETER;
}

static bool read_source(struct rtl_chars *text, struct source source, enum rtl_char_width width,
                        DWORD flags)
{
    *text = (struct rtl_chars){.width = width};
    if (source.most > NTSTRSAFE_MAX_CCH)
        return false;
    if (!source.start && flags & STRSAFE_IGNORE_NULLS)
        return true;
    if (!source.is_counted)
        return require_text(text, source.start, width, source.most, "the source");
    if (!NT_SUCCESS(RtlUnicodeStringValidateEx(source.start, 0)) ||
        !require_counted(text, source.start, WIDE, "the source"))
        return false;
    *text = chars_cut(*text, source.most);
    return true;
}

static void fill_from(const struct rtl_output *output, size_t first, size_t end, DWORD flags)
{
    if (first < end)
        memset((char *)output->start + first * output->width, (UCHAR)flags,
               (end - first) * output->width);
}

/* Writes after what the output holds. `spare` characters beyond its capacity may be filled too. */
static NTSTATUS put(struct rtl_output *output, size_t spare, struct source source, DWORD flags)
{
    size_t kept = output->count;
    struct rtl_chars text;
    bool is_valid = !(flags & ~KNOWN_FLAGS) && read_source(&text, source, output->width, flags);

    if (is_valid && source.arguments)
        output_format(output, text, source.arguments);
    else if (is_valid)
        output_chars(output, text);
    if (is_valid && !output_is_cut(output)) {
        if (flags & STRSAFE_FILL_BEHIND_NULL)
            fill_from(output, output->count, output->capacity + spare, flags);
        return STATUS_SUCCESS;
    }

    if (flags & STRSAFE_NO_TRUNCATION)
        output->count = kept;
    if (flags & STRSAFE_FILL_ON_FAILURE) {
        fill_from(output, 0, output->capacity, flags);
        output->count = (UCHAR)flags ? output->capacity : 0;
    }
    if (flags & STRSAFE_NULL_ON_FAILURE)
        output->count = 0;
    return is_valid && output->start ? STATUS_BUFFER_OVERFLOW : STATUS_INVALID_PARAMETER;
}

/* A terminated destination. Its size, and what remains of it, count units of `unit` bytes. */
struct buffer {
    void *start;
    size_t size;
    enum rtl_char_width width;
    size_t unit;
    void *end;
    size_t *remaining;
};

static size_t in_chars(size_t size, size_t unit, enum rtl_char_width width)
{
    return size / (width / unit);
}

static NTSTATUS put_buffer(struct buffer to, enum action action, struct source source, DWORD flags)
{
    size_t capacity = in_chars(to.size, to.unit, to.width);
    bool is_absent = !to.start && !to.size && flags & STRSAFE_IGNORE_NULLS;
    struct rtl_output output = {to.start, capacity ? capacity - 1 : 0, to.width};

    if (!is_absent && (capacity == 0 || capacity > NTSTRSAFE_MAX_CCH ||
                       !require_buffer(to.start, capacity * to.width, "pszDest")))
        return STATUS_INVALID_PARAMETER;
    if ((to.end && !require_buffer(to.end, sizeof(void *), "ppszDestEnd")) ||
        (to.remaining && !require_buffer(to.remaining, sizeof(size_t), "the remaining count")))
        return STATUS_INVALID_PARAMETER;
    if (action == APPEND)
        output.count = output.needed = chars_of(to.start, to.width, capacity).count;
    if (output.count > output.capacity)
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = put(&output, !is_absent, source, flags);
    if (to.start)
        store_char(to.start, to.width, output.count, 0);
    if (to.end)
        *(uintptr_t *)to.end = (uintptr_t)to.start + output.count * to.width;
    if (to.remaining)
        *to.remaining = to.size - output.count * (to.width / to.unit);
    return status;
}

static NTSTATUS put_counted(PUNICODE_STRING to, PUNICODE_STRING remaining, enum action action,
                            struct source source, DWORD flags)
{
    struct rtl_output output = {.width = WIDE};

    /* What a destination held before does not matter, unless it is to be kept. */
    if (to && action == REPLACE && require_buffer(to, sizeof *to, "DestinationString"))
        to->Length = 0;
    else if (to && action == REPLACE)
        return STATUS_INVALID_PARAMETER;
    if (!NT_SUCCESS(RtlUnicodeStringValidateEx(to, flags)) ||
        (to && !require_room(&output, to, WIDE, "DestinationString")) ||
        (remaining && !require_buffer(remaining, sizeof *remaining, "RemainingString")))
        return STATUS_INVALID_PARAMETER;
    output.count = output.needed = to ? to->Length / WIDE : 0;

    NTSTATUS status = put(&output, 0, source, flags);
    if (to)
        to->Length = (USHORT)(output.count * WIDE);
    /* The pages disagree on this terminator, and drivers in the field count on it. */
    if (to && source.arguments && output.count < output.capacity)
        to->Buffer[output.count] = 0;
    if (remaining)
        *remaining = (UNICODE_STRING){0, (USHORT)((output.capacity - output.count) * WIDE),
                                      (PWCH)((uintptr_t)output.start + output.count * WIDE)};
    return status;
}

static NTSTATUS measure(const void *start, size_t size, enum rtl_char_width width, size_t unit,
                        size_t *length)
{
    size_t most = in_chars(size, unit, width);
    struct rtl_chars text;

    if (length && !REQUIRE_POINTER(length))
        return STATUS_INVALID_PARAMETER;

    bool ends = start && most <= NTSTRSAFE_MAX_CCH &&
                require_text(&text, start, width, most, "psz") && text.count < most;
    if (length)
        *length = ends ? text.count * (width / unit) : 0;
    return ends ? STATUS_SUCCESS : STATUS_INVALID_PARAMETER;
}

NTSTATUS RtlUnicodeStringInitEx(PUNICODE_STRING DestinationString, PCWSTR pszSrc, DWORD dwFlags)
{
    size_t count;

    LIBRARY_CALL();
    if (dwFlags & ~KNOWN_FLAGS || (pszSrc && !DestinationString))
        return STATUS_INVALID_PARAMETER;
    if (!DestinationString && dwFlags & STRSAFE_IGNORE_NULLS)
        return STATUS_SUCCESS;
    if (!REQUIRE_POINTER(DestinationString))
        return STATUS_INVALID_PARAMETER;

    NTSTATUS status = pszSrc ? measure(pszSrc, NTSTRSAFE_UNICODE_STRING_MAX_CCH, WIDE, WIDE, &count)
                             : STATUS_SUCCESS;
    RtlInitUnicodeString(DestinationString, NT_SUCCESS(status) ? pszSrc : NULL);
    return status;
}

/*
 * The routines themselves, which differ only in their parameters. Each is defined with its Ex form.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists */
/* clang-format off */
#define LIST(...) __VA_ARGS__

#define ROUTINE(name, parameters, result)                                                          \
    NTSTATUS name parameters                                                                       \
    {                                                                                              \
        LIBRARY_CALL();                                                                            \
        return result;                                                                             \
    }

/* `start` begins the va_list named `values`. */
#define PRINTER(name, parameters, start, result)                                                   \
    NTSTATUS name parameters                                                                       \
    {                                                                                              \
        va_list values;                                                                            \
                                                                                                   \
        LIBRARY_CALL();                                                                            \
        start;                                                                                     \
        NTSTATUS status = result;                                                                  \
        va_end(values);                                                                            \
        return status;                                                                             \
    }

#define EX_PARAMETERS(type) type **ppszDestEnd, size_t *pRemaining, DWORD dwFlags
#define PUT(type, unit, action, source)                                                            \
    put_buffer((struct buffer){pszDest, size, sizeof(type), unit}, action, source, 0)
#define PUT_EX(type, unit, action, source)                                                         \
    put_buffer((struct buffer){pszDest, size, sizeof(type), unit, ppszDestEnd, pRemaining},        \
               action, source, dwFlags)

#define WRITERS(stem, suffix, type, unit, action, parameters, source)                              \
    ROUTINE(stem##suffix, (type *pszDest, size_t size, LIST parameters),                           \
            PUT(type, unit, action, source))                                                       \
    ROUTINE(stem##Ex##suffix, (type *pszDest, size_t size, LIST parameters, EX_PARAMETERS(type)),  \
            PUT_EX(type, unit, action, source))

#define PRINTERS(stem, suffix, type, unit, last, start)                                            \
    PRINTER(stem##suffix, (type *pszDest, size_t size, const type *pszFormat, last), start,        \
            PUT(type, unit, REPLACE, FORMATTED(pszFormat, &values)))                               \
    PRINTER(stem##Ex##suffix,                                                                      \
            (type *pszDest, size_t size, EX_PARAMETERS(type), const type *pszFormat, last), start, \
            PUT_EX(type, unit, REPLACE, FORMATTED(pszFormat, &values)))

#define BUFFER_ROUTINES(stem, suffix, type, unit)                                                  \
    WRITERS(stem##Copy, suffix, type, unit, REPLACE, (const type *pszSrc), TEXT_OF(pszSrc, ALL))   \
    WRITERS(stem##Cat, suffix, type, unit, APPEND, (const type *pszSrc), TEXT_OF(pszSrc, ALL))     \
    WRITERS(stem##CopyN, suffix, type, unit, REPLACE, (const type *pszSrc, size_t most),           \
            TEXT_OF(pszSrc, in_chars(most, unit, sizeof(type))))                                   \
    WRITERS(stem##CatN, suffix, type, unit, APPEND, (const type *pszSrc, size_t most),             \
            TEXT_OF(pszSrc, in_chars(most, unit, sizeof(type))))                                   \
    PRINTERS(stem##Printf, suffix, type, unit, ..., va_start(values, pszFormat))                   \
    PRINTERS(stem##VPrintf, suffix, type, unit, va_list argList, va_copy(values, argList))         \
    ROUTINE(stem##Length##suffix, (const type *psz, size_t most, size_t *pLength),                 \
            measure(psz, most, sizeof(type), unit, pLength))

BUFFER_ROUTINES(RtlStringCch, A, CHAR, NARROW)
BUFFER_ROUTINES(RtlStringCch, W, WCHAR, WIDE)
BUFFER_ROUTINES(RtlStringCb, A, CHAR, 1)
BUFFER_ROUTINES(RtlStringCb, W, WCHAR, 1)
WRITERS(RtlStringCchCopyUnicodeString, , WCHAR, WIDE, REPLACE, (PCUNICODE_STRING SourceString),
        COUNTED(SourceString, ALL))
WRITERS(RtlStringCbCopyUnicodeString, , WCHAR, 1, REPLACE, (PCUNICODE_STRING SourceString),
        COUNTED(SourceString, ALL))

#define COUNTED_WRITERS(name, action, parameters, source)                                          \
    ROUTINE(name, (PUNICODE_STRING DestinationString, LIST parameters),                            \
            put_counted(DestinationString, NULL, action, source, 0))                               \
    ROUTINE(name##Ex, (PUNICODE_STRING DestinationString, LIST parameters,                         \
                       PUNICODE_STRING RemainingString, DWORD dwFlags),                            \
            put_counted(DestinationString, RemainingString, action, source, dwFlags))

#define COUNTED_PRINTERS(name, last, start)                                                        \
    PRINTER(name, (PUNICODE_STRING DestinationString, PCWSTR pszFormat, last), start,              \
            put_counted(DestinationString, NULL, REPLACE, FORMATTED(pszFormat, &values), 0))       \
    PRINTER(name##Ex, (PUNICODE_STRING DestinationString, PUNICODE_STRING RemainingString,         \
                       DWORD dwFlags, PCWSTR pszFormat, last), start,                              \
            put_counted(DestinationString, RemainingString, REPLACE,                               \
                        FORMATTED(pszFormat, &values), dwFlags))

#define COUNTED_ROUTINES(verb, action, type, from, read)                                           \
    COUNTED_WRITERS(RtlUnicodeString##verb, action, (type from), read(from, ALL))                  \
    COUNTED_WRITERS(RtlUnicodeStringCch##verb##N, action, (type from, size_t most),                \
                    read(from, most))                                                              \
    COUNTED_WRITERS(RtlUnicodeStringCb##verb##N, action, (type from, size_t most),                 \
                    read(from, most / WIDE))

COUNTED_ROUTINES(Copy, REPLACE, PCUNICODE_STRING, SourceString, COUNTED)
COUNTED_ROUTINES(Cat, APPEND, PCUNICODE_STRING, SourceString, COUNTED)
COUNTED_ROUTINES(CopyString, REPLACE, PCWSTR, pszSrc, TEXT_OF)
COUNTED_ROUTINES(CatString, APPEND, PCWSTR, pszSrc, TEXT_OF)
COUNTED_PRINTERS(RtlUnicodeStringPrintf, ..., va_start(values, pszFormat))
COUNTED_PRINTERS(RtlUnicodeStringVPrintf, va_list argList, va_copy(values, argList))
ROUTINE(RtlUnicodeStringInit, (PUNICODE_STRING DestinationString, PCWSTR pszSrc),
        RtlUnicodeStringInitEx(DestinationString, pszSrc, 0))
ROUTINE(RtlUnicodeStringValidate, (PCUNICODE_STRING SourceString),
        RtlUnicodeStringValidateEx(SourceString, 0))
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */
