/* Reading and writing a driver's text, of either width. Narrow text is UTF-8, and wide UTF-16. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <wdm.h>

enum width {
    NARROW = sizeof(CHAR),
    WIDE = sizeof(WCHAR)
};

/* Counts, here and below, are of CHARs or WCHARs. */
struct chars {
    const void *start;
    size_t count;
    enum width width;
};

static inline unsigned char_at(struct chars text, size_t index)
{
    return text.width == WIDE ? ((PCWCH)text.start)[index] : ((const UCHAR *)text.start)[index];
}

/* 0 past the end. */
static inline unsigned char_or_end(struct chars text, size_t index)
{
    return index < text.count ? char_at(text, index) : 0;
}

static inline struct chars chars_after(struct chars text, size_t skipped)
{
    return (struct chars){(const char *)text.start + skipped * text.width, text.count - skipped,
                          text.width};
}

static inline struct chars chars_cut(struct chars text, size_t most)
{
    return (struct chars){text.start, min(text.count, most), text.width};
}

/* Text that is known to be good, up to its terminator or to `most` characters. */
struct chars chars_of(const void *start, enum width width, size_t most);

/*
 * These check what a driver passed. For bad memory they make a finding that names the argument,
 * and return false with the text empty. `string` is an ANSI_STRING or a UNICODE_STRING.
 */
bool require_buffer(const void *start, size_t size, const char *argument);
bool require_text(struct chars *text, const void *start, enum width width, size_t most,
                  const char *argument);
bool require_counted(struct chars *text, const void *string, enum width width,
                     const char *argument);

typedef unsigned case_fold(unsigned letter, enum width width);
case_fold upper_case_of, lower_case_of;

/* As strcmp does. `fold` may be NULL. */
int chars_compare(struct chars a, struct chars b, case_fold *fold);

/* Takes what fits, and counts the rest. With no capacity it only measures. */
struct output {
    void *start;
    size_t capacity;
    enum width width;
    size_t count;
    size_t needed;
    bool has_replacements; /* for text that was not valid */
    bool has_bad_argument; /* of a format, which has had its finding */
};

static inline bool output_is_cut(const struct output *output)
{
    return output->needed > output->count;
}

static inline void store_char(void *start, enum width width, size_t index, unsigned value)
{
    if (width == WIDE)
        ((PWCH)start)[index] = (WCHAR)value;
    else
        ((PUCHAR)start)[index] = (UCHAR)value;
}

void output_repeat(struct output *output, unsigned value, size_t times);

/* Text of the other width is converted, and then never cut inside a character. */
void output_chars(struct output *output, struct chars text);

/* Adds a terminator, which is not counted. False if there is no room for one. */
bool output_terminate(const struct output *output);

/* An output over the buffer of a counted string, which has been checked; or false, as above. */
bool require_room(struct output *output, const void *string, enum width width,
                  const char *argument);
