/* TraceLogging. No session listens, so, as on Windows, an event's fields are never evaluated. */
#pragma once

#include <wdm.h>

typedef struct pinion_trace_provider {
    GUID id;
    REGHANDLE handle;
} * TraceLoggingHProvider;

#define PINION_TRACE_ID(data1, data2, data3, ...)                                                  \
    {                                                                                              \
        data1, data2, data3,                                                                       \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

#define TRACELOGGING_DECLARE_PROVIDER(provider) EXTERN_C const TraceLoggingHProvider provider

/* NOLINTBEGIN(bugprone-macro-parentheses): `id` is a list in parentheses. */
#define TRACELOGGING_DEFINE_PROVIDER(provider, name, id, ...)                                      \
    TRACELOGGING_DECLARE_PROVIDER(provider);                                                       \
    static struct pinion_trace_provider pinion_##provider = {PINION_TRACE_ID id, 0};               \
    const TraceLoggingHProvider provider = &pinion_##provider
/* NOLINTEND(bugprone-macro-parentheses) */

PINION_INLINE NTSTATUS TraceLoggingRegisterEx(TraceLoggingHProvider Provider,
                                              PETWENABLECALLBACK EnableCallback,
                                              PVOID CallbackContext)
{
    return EtwRegister(&Provider->id, EnableCallback, CallbackContext, &Provider->handle);
}

PINION_INLINE VOID TraceLoggingUnregister(TraceLoggingHProvider Provider)
{
    EtwUnregister(Provider->handle);
    Provider->handle = 0;
}

#define TraceLoggingRegister(provider)   TraceLoggingRegisterEx(provider, NULL, NULL)
#define TraceLoggingProviderId(provider) ((provider)->id)
#define TraceLoggingProviderEnabled(provider, level, keyword)                                      \
    EtwProviderEnabled((provider)->handle, level, keyword)
#define TraceLoggingWrite(provider, ...)         ((void)(provider))
#define TraceLoggingWriteActivity(provider, ...) ((void)(provider))
