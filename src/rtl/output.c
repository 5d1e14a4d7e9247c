/* Writing text, and converting it between UTF-8 and UTF-16. */
#include "ke/call.h"
#include "rtl/chars.h"

enum {
    HIGH_SURROGATE = 0xD800,
    LOW_SURROGATE = 0xDC00,
    SURROGATE_BITS = 10,
    REPLACEMENT = 0xFFFD,
    FIRST_PAIRED = 0x10000,
    NOT_VALID = 0x110000,
    TRAIL_BITS = 6,
    TRAIL_MARK = 0x80,
    TRAIL_LAST = 0xBF
};

static size_t room_in(const struct rtl_output *output)
{
    return output_is_cut(output) ? 0 : output->capacity - output->count;
}

void output_repeat(struct rtl_output *output, unsigned value, size_t times)
{
    for (size_t left = min(times, room_in(output)); left; left--)
        store_char(output->start, output->width, output->count++, value);
    output->needed += times;
}

bool output_terminate(const struct rtl_output *output)
{
    if (output->count < output->capacity)
        store_char(output->start, output->width, output->count, 0);
    return output->count < output->capacity;
}

static unsigned decode_wide(struct rtl_chars text, size_t *at)
{
    unsigned first = char_at(text, (*at)++);
    unsigned second = char_or_end(text, *at);

    if (first < HIGH_SURROGATE || first >= LOW_SURROGATE + (1 << SURROGATE_BITS))
        return first;
    if (first >= LOW_SURROGATE || second >> SURROGATE_BITS != LOW_SURROGATE >> SURROGATE_BITS)
        return NOT_VALID;
    ++*at;
    return FIRST_PAIRED + ((first - HIGH_SURROGATE) << SURROGATE_BITS) + (second - LOW_SURROGATE);
}

/* The ranges are those of the Unicode Standard's table 3-7, of well-formed sequences. */
static unsigned decode_narrow(struct rtl_chars text, size_t *at)
{
    unsigned lead = char_at(text, (*at)++);

    if (lead < TRAIL_MARK)
        return lead;
    if (lead < 0xC2 || lead > 0xF4)
        return NOT_VALID;

    unsigned trails = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
    unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : TRAIL_MARK;
    unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : TRAIL_LAST;
    unsigned point = lead & (0x3F >> trails);
    for (; trails; trails--, ++*at, least = TRAIL_MARK, most = TRAIL_LAST) {
        unsigned trail = char_or_end(text, *at);

        if (trail < least || trail > most)
            return NOT_VALID;
        point = point << TRAIL_BITS | (trail - TRAIL_MARK);
    }
    return point;
}

static size_t encode(unsigned point, enum rtl_char_width width, unsigned units[4])
{
    units[0] = point;
    if (point < (width == WIDE ? FIRST_PAIRED : TRAIL_MARK))
        return 1;
    if (width == WIDE) {
        units[0] = HIGH_SURROGATE + ((point - FIRST_PAIRED) >> SURROGATE_BITS);
        units[1] = LOW_SURROGATE + point % (1 << SURROGATE_BITS);
        return 2;
    }

    size_t count = point < 0x800 ? 2 : point < FIRST_PAIRED ? 3 : 4;
    for (size_t i = count - 1; i; i--, point >>= TRAIL_BITS)
        units[i] = TRAIL_MARK + point % (1 << TRAIL_BITS);
    units[0] = (UCHAR)(0xFF00 >> count) | point;
    return count;
}

static void output_point(struct rtl_output *output, unsigned point)
{
    unsigned units[4];
    size_t count = encode(point == NOT_VALID ? REPLACEMENT : point, output->width, units);

    output->has_replacements |= point == NOT_VALID;
    if (count > room_in(output)) {
        output->needed += count;
        return;
    }
    for (size_t i = 0; i < count; i++)
        output_repeat(output, units[i], 1);
}

void output_chars(struct rtl_output *output, struct rtl_chars text)
{
    for (size_t at = 0; at < text.count;) {
        if (text.width == output->width)
            output_repeat(output, char_at(text, at++), 1);
        else if (text.width == WIDE)
            output_point(output, decode_wide(text, &at));
        else
            output_point(output, decode_narrow(text, &at));
    }
}

static NTSTATUS convert(struct rtl_output output, PULONG written, struct rtl_chars source)
{
    if (!source.start)
        return STATUS_INVALID_PARAMETER_4;
    if (!output.start && !written)
        return STATUS_INVALID_PARAMETER;
    if (!output.start)
        output.capacity = 0;
    if (!require_buffer(source.start, source.count * source.width, "the source") ||
        !require_buffer(output.start, output.capacity * output.width, "the destination") ||
        (written && !require_buffer(written, sizeof *written, "the byte count")))
        return STATUS_INVALID_PARAMETER;

    output_chars(&output, source);
    if (written)
        *written = (ULONG)((output.start ? output.count : output.needed) * output.width);
    if (output.start && output_is_cut(&output))
        return STATUS_BUFFER_TOO_SMALL;
    return output.has_replacements ? STATUS_SOME_NOT_MAPPED : STATUS_SUCCESS;
}

NTSTATUS RtlUnicodeToUTF8N(PCHAR UTF8StringDestination, ULONG UTF8StringMaxByteCount,
                           PULONG UTF8StringActualByteCount, PCWCH UnicodeStringSource,
                           ULONG UnicodeStringByteCount)
{
    LIBRARY_CALL();
    if (UnicodeStringSource && UnicodeStringByteCount % WIDE)
        return STATUS_INVALID_PARAMETER_5;
    return convert((struct rtl_output){UTF8StringDestination, UTF8StringMaxByteCount, NARROW},
                   UTF8StringActualByteCount,
                   (struct rtl_chars){UnicodeStringSource, UnicodeStringByteCount / WIDE, WIDE});
}

NTSTATUS RtlUTF8ToUnicodeN(PWSTR UnicodeStringDestination, ULONG UnicodeStringMaxByteCount,
                           PULONG UnicodeStringActualByteCount, PCCH UTF8StringSource,
                           ULONG UTF8StringByteCount)
{
    LIBRARY_CALL();
    return convert(
        (struct rtl_output){UnicodeStringDestination, UnicodeStringMaxByteCount / WIDE, WIDE},
        UnicodeStringActualByteCount,
        (struct rtl_chars){UTF8StringSource, UTF8StringByteCount, NARROW});
}
