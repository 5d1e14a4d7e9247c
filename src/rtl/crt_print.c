/* sprintf and its kin, which differ in what they do with a result that does not fit. */
#include <limits.h>

#include "ke/call.h"
#include "rtl/format.h"

/* Looks at only as much of the buffer as the result takes, since sprintf is given no size. */
static bool print(struct rtl_output *output, size_t spare, const void *format, va_list given)
{
    struct rtl_output measure = {.width = output->width};
    struct rtl_chars text;
    va_list arguments;

    if (!require_text(&text, format, output->width, SIZE_MAX, "the format"))
        return false;
    va_copy(arguments, given);
    output_format(&measure, text, &arguments);
    va_end(arguments);
    if (measure.has_bad_argument || measure.needed > INT_MAX ||
        !require_buffer(output->start,
                        min(measure.needed + 1, output->capacity + spare) * output->width,
                        "the buffer"))
        return false;
    va_copy(arguments, given);
    output_format(output, text, &arguments);
    va_end(arguments);
    return true;
}

static int print_legacy(struct rtl_output output, const void *format, va_list arguments)
{
    if (!print(&output, 0, format, arguments))
        return -1;
    output_terminate(&output);
    return output.start && output_is_cut(&output) ? -1 : (int)output.needed;
}

static int print_secure(struct rtl_output output, size_t most, const void *format,
                        va_list arguments)
{
    bool may_cut = most == _TRUNCATE || most < output.capacity;

    if (output.capacity == 0)
        return -1;
    output.capacity = min(output.capacity - 1, most);
    if (!print(&output, 1, format, arguments))
        return -1;
    store_char(output.start, output.width, output_is_cut(&output) && !may_cut ? 0 : output.count,
               0);
    return output_is_cut(&output) ? -1 : (int)output.count;
}

static int print_standard(PSTR to, size_t size, PCSTR format, va_list arguments)
{
    struct rtl_output output = {to, size ? size - 1 : 0, NARROW};

    if (!print(&output, size != 0, format, arguments))
        return -1;
    if (size)
        to[output.count] = '\0';
    return (int)output.needed;
}

/* Defines a routine and its twin that takes a va_list. The last of the parameters is `format`. */
#define PRINTERS(name, twin, result, ...)                                                          \
    int twin(__VA_ARGS__, va_list arguments)                                                       \
    {                                                                                              \
        LIBRARY_CALL();                                                                            \
        return result;                                                                             \
    }                                                                                              \
                                                                                                   \
    int name(__VA_ARGS__, ...)                                                                     \
    {                                                                                              \
        va_list arguments;                                                                         \
                                                                                                   \
        LIBRARY_CALL();                                                                            \
        va_start(arguments, format);                                                               \
        int count = result;                                                                        \
        va_end(arguments);                                                                         \
        return count;                                                                              \
    }

#define INTO(size) ((struct rtl_output){to, size, sizeof *to})

PRINTERS(pinion_sprintf, pinion_vsprintf, print_legacy(INTO(INT_MAX), format, arguments), PSTR to,
         PCSTR format)
PRINTERS(_swprintf, _vswprintf, print_legacy(INTO(INT_MAX), format, arguments), PWSTR to,
         PCWSTR format)
PRINTERS(pinion_snprintf, pinion_vsnprintf, print_standard(to, size, format, arguments), PSTR to,
         size_t size, PCSTR format)
PRINTERS(_snprintf, _vsnprintf, print_legacy(INTO(size), format, arguments), PSTR to, size_t size,
         PCSTR format)
PRINTERS(_snwprintf, _vsnwprintf, print_legacy(INTO(size), format, arguments), PWSTR to,
         size_t size, PCWSTR format)
PRINTERS(sprintf_s, vsprintf_s, print_secure(INTO(size), size, format, arguments), PSTR to,
         size_t size, PCSTR format)
PRINTERS(swprintf_s, vswprintf_s, print_secure(INTO(size), size, format, arguments), PWSTR to,
         size_t size, PCWSTR format)
PRINTERS(_snprintf_s, _vsnprintf_s, print_secure(INTO(size), most, format, arguments), PSTR to,
         size_t size, size_t most, PCSTR format)
PRINTERS(_snwprintf_s, _vsnwprintf_s, print_secure(INTO(size), most, format, arguments), PWSTR to,
         size_t size, size_t most, PCWSTR format)
