/* What the .tmh files that the pinion command generates are made of. Every message is enabled. */
#pragma once

#include <evntrace.h>
#include <wdk/types.h>

PINION_BEGIN_DECLS

/*
 * Prints one line through DbgPrint. `format` may also hold WPP's %!NAME! conversions;
 * `enumerations` lists, each between two `!`, the names that the driver declared with CUSTOM_TYPE.
 */
VOID pinion_trace(PCSTR function, PCSTR file, int line, PCSTR enumerations, PCSTR format, ...);

PINION_END_DECLS

struct pinion_trace_control {
    UCHAR Level;
};

PINION_INLINE struct pinion_trace_control pinion_trace_control(void)
{
    struct pinion_trace_control everything = {0xFF};

    return everything;
}

#define WPP_INIT_TRACING(...)   ((void)0)
#define WPP_CLEANUP(...)        ((void)0)
#define WPP_SYSTEMCONTROL(...)  ((void)0)
#define WPP_CONTROL(bit)        pinion_trace_control()
#define WPP_LEVEL_ENABLED(flag) 1
#define WPP_LEVEL_LOGGER(flag)
#ifndef WPP_FLAG_ENABLED
#define WPP_FLAG_ENABLED(flag) 1
#endif

#define PINION_TRACE(...)                                                                          \
    pinion_trace(__func__, __FILE__, __LINE__, PINION_TRACE_ENUMERATIONS, __VA_ARGS__)
