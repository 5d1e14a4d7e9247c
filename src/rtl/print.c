/* The debugger's output, which is standard error. Every component and level is enabled. */
#include <stdio.h>
#include <string.h>
#include <wdk/wpp.h>

#include "ke/call.h"
#include "rtl/format.h"
#include "scheduler/scheduler.h"
#include "verify/record.h"

enum {
    MOST_PRINTED = 512,
    MOST_TRACED = 2048
};

static void show(const struct rtl_output *message)
{
    scheduler_note_message();
    record_begin();
    fwrite(message->start, 1, message->count, stderr);
    if (output_is_cut(message))
        fputc('\n', stderr);
    record_end();
}

ULONG vDbgPrintExWithPrefix(PCCH Prefix, ULONG ComponentId, ULONG Level, PCCH Format,
                            va_list arglist)
{
    char buffer[MOST_PRINTED];
    struct rtl_output message = {buffer, sizeof buffer, NARROW};
    struct rtl_chars prefix;
    struct rtl_chars format;
    va_list arguments;

    (void)ComponentId, (void)Level;
    LIBRARY_CALL();
    if (!require_text(&prefix, Prefix, NARROW, SIZE_MAX, "Prefix") ||
        !require_text(&format, Format, NARROW, SIZE_MAX, "Format"))
        return (ULONG)STATUS_INVALID_PARAMETER;
    output_chars(&message, prefix);
    va_copy(arguments, arglist);
    if (output_format(&message, format, &arguments) && current_thread.irql > APC_LEVEL)
        report(RULE_WIDE_TEXT_PRINTED, "%s converts wide text at IRQL %d", current_routine(),
               current_thread.irql);
    va_end(arguments);
    show(&message);
    return STATUS_SUCCESS;
}

ULONG vDbgPrintEx(ULONG ComponentId, ULONG Level, PCCH Format, va_list arglist)
{
    LIBRARY_CALL();
    return vDbgPrintExWithPrefix("", ComponentId, Level, Format, arglist);
}

ULONG DbgPrintEx(ULONG ComponentId, ULONG Level, PCSTR Format, ...)
{
    va_list arguments;

    LIBRARY_CALL();
    va_start(arguments, Format);
    ULONG status = vDbgPrintEx(ComponentId, Level, Format, arguments);
    va_end(arguments);
    return status;
}

ULONG DbgPrint(PCSTR Format, ...)
{
    va_list arguments;

    LIBRARY_CALL();
    va_start(arguments, Format);
    ULONG status = vDbgPrintEx(DPFLTR_DEFAULT_ID, DPFLTR_INFO_LEVEL, Format, arguments);
    va_end(arguments);
    return status;
}

struct trace {
    PCSTR function, file;
    int line;
    PCSTR enumerations;
    struct rtl_output message;
    va_list arguments;
};

/* `name` has its two exclamation marks, and so has each name in the list. */
static bool is_among(struct rtl_chars name, const char *list)
{
    return memmem(list, strlen(list), name.start, name.count);
}

static void trace_value(struct rtl_output *message, struct rtl_chars name, ULONG value)
{
    if (is_among(name, "!bool!"))
        output_print(message, value ? "true" : "false");
    else if (is_among(name, "!BOOLEAN!"))
        output_print(message, (BOOLEAN)value ? "TRUE" : "FALSE");
    else if (is_among(name, "!IPADDR!ipaddr!"))
        output_print(message, "%hhu.%hhu.%hhu.%hhu", value, value >> 8, value >> 16, value >> 24);
    else if (is_among(name, "!PORT!port!"))
        output_print(message, "%u", RtlUshortByteSwap((USHORT)value));
    else if (is_among(name, "!STATUS!status!HRESULT!hresult!NDIS_STATUS!NDIS_OID!"))
        output_print(message, "0x%08X", value);
    else
        output_print(message, "%d", value);
}

static void trace_guid(struct rtl_output *message, const GUID *guid)
{
    if (require_buffer(guid, sizeof *guid, "a GUID to format"))
        output_guid(message, guid);
}

/* False if the name is unknown, and so the size of its argument is too. */
static bool trace_conversion(struct trace *trace, struct rtl_chars name)
{
    if (is_among(name, "!FUNC!"))
        output_print(&trace->message, "%s", trace->function);
    else if (is_among(name, "!FILE!"))
        output_print(&trace->message, "%s", basename(trace->file));
    else if (is_among(name, "!LINE!"))
        output_print(&trace->message, "%d", trace->line);
    else if (is_among(name, "!SPACE!"))
        output_print(&trace->message, " ");
    else if (is_among(name, "!GUID!guid!CLSID!IID!LIBID!"))
        trace_guid(&trace->message, va_arg(trace->arguments, const GUID *));
    else if (is_among(name, "!TIME!TIMESTAMP!timestamp!datetime!WAITTIME!due!delta!"))
        output_print(&trace->message, "%I64d", va_arg(trace->arguments, LONGLONG));
    else if (is_among(name, "!sid!"))
        output_print(&trace->message, "%p", va_arg(trace->arguments, PVOID));
    else if (is_among(name, "!bool!BOOLEAN!IPADDR!ipaddr!PORT!port!STATUS!status!HRESULT!hresult!"
                            "NDIS_STATUS!NDIS_OID!WINERROR!irql!") ||
             is_among(name, trace->enumerations))
        trace_value(&trace->message, name, va_arg(trace->arguments, ULONG));
    else
        return is_among(name, "!STDPREFIX!COMPNAME!SUBCOMP!FLAGS!LEVEL!MOD!");
    return true;
}

/* Where the next %!NAME! starts, or the format ends. */
static const char *next_conversion(const char *at)
{
    while (*at && (at[0] != '%' || at[1] != '!'))
        at += at[0] == '%' && at[1] == '%' ? 2 : 1;
    return at;
}

static void trace_format(struct trace *trace, const char *format)
{
    while (*format) {
        const char *mark = next_conversion(format);
        const char *end = *mark ? strchr(mark + 2, '!') : NULL;

        output_format(&trace->message, (struct rtl_chars){format, (size_t)(mark - format), NARROW},
                      &trace->arguments);
        if (!end ||
            !trace_conversion(trace, (struct rtl_chars){mark + 1, (size_t)(end - mark), NARROW})) {
            output_print(&trace->message, "%s", mark);
            return;
        }
        format = end + 1;
    }
}

VOID pinion_trace(PCSTR function, PCSTR file, int line, PCSTR enumerations, PCSTR format, ...)
{
    char buffer[MOST_TRACED];
    struct trace trace = {function, file, line, enumerations, {buffer, sizeof buffer, NARROW}};

    LIBRARY_CALL_NAMED("a trace message");
    va_start(trace.arguments, format);
    trace_format(&trace, format);
    va_end(trace.arguments);
    if (trace.message.count == 0 || buffer[trace.message.count - 1] != '\n')
        output_repeat(&trace.message, '\n', 1);
    show(&trace.message);
}
