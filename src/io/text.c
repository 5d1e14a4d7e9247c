#include "io/text.h"

#include <iconv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ke/call.h"

/* Stops at the first invalid character. Returns how many bytes it wrote. */
static size_t convert(const char *to_code, void *to, size_t room, const char *from_code,
                      const void *from, size_t length)
{
    iconv_t converter = iconv_open(to_code, from_code);
    char *in = (char *)from;
    char *out = to;

    if (converter == (iconv_t)-1)
        return 0;
    iconv(converter, &in, &length, &out, &room);
    iconv_close(converter);
    return (size_t)(out - (char *)to);
}

char *text_from_unicode(PCUNICODE_STRING string)
{
    if (!require_pointer(string, sizeof *string, "a name") || !string->Length ||
        !require_pointer(string->Buffer, string->Length, "a name's buffer"))
        return strdup("");

    ULONG room = string->Length / sizeof(WCHAR) * 3;
    char *text = calloc(1, room + 1);
    if (text)
        convert("UTF-8", text, room, "UTF-16LE", string->Buffer, string->Length);
    return text;
}

PWCH wide_from_text(const char *text, size_t length, size_t *size)
{
    PWCH wide = calloc(length + 1, sizeof *wide);

    *size = wide ? convert("UTF-16LE", wide, length * sizeof *wide, "UTF-8", text, length) : 0;
    return wide;
}

bool unicode_from_text(PUNICODE_STRING string, const char *text)
{
    size_t size;
    PWCH wide = text ? wide_from_text(text, strlen(text), &size) : NULL;

    if (!wide || size + sizeof *wide > MAXUSHORT) {
        free(wide);
        return false;
    }
    *string = (UNICODE_STRING){(USHORT)size, (USHORT)(size + sizeof *wide), wide};
    return true;
}

char *text_printf(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}
