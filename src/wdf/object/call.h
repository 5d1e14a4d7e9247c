/* The two borders between a driver and the framework: its calls in, and the callbacks out. */
#pragma once

#include <wdf.h>

#include "io/io.h"

/* Opens each routine of the framework. */
#define WDF_CALL(highest_irql) KERNEL_CALL_RULED(highest_irql, RULE_WDF_IRQL)

/* The same for one that needs PASSIVE_LEVEL and has a status, with which it fails above that. */
#define WDF_PASSIVE_CALL()                                                                         \
    WDF_CALL(PASSIVE_LEVEL);                                                                       \
    if (current_thread.irql > PASSIVE_LEVEL)                                                       \
    return STATUS_INVALID_DEVICE_REQUEST

#define RETURN_IF_FAILED(step)                                                                     \
    do {                                                                                           \
        NTSTATUS step_status = (step);                                                             \
        if (!NT_SUCCESS(step_status))                                                              \
            return step_status;                                                                    \
    } while (0)

/* For steps that all run, whichever fails. */
static inline NTSTATUS wdf_first_failure(NTSTATUS so_far, NTSTATUS next)
{
    return NT_SUCCESS(so_far) ? next : so_far;
}

/* As require_pointer, under the framework's own rule for NULL. */
static inline bool wdf_require_pointer(const void *pointer, size_t size, const char *argument)
{
    if (pointer)
        return require_pointer(pointer, size, argument);
    report(RULE_WDF_NULL, "%s got NULL for %s", current_routine(), argument);
    return false;
}
#define WDF_POINTER(pointer)  wdf_require_pointer(pointer, sizeof *(pointer), #pointer)
#define WDF_OPTIONAL(pointer) (!(pointer) || REQUIRE_POINTER(pointer))
#define WDF_ROUTINE(routine)  wdf_require_pointer((const void *)(routine), 0, #routine)

/* The same for where a result goes, which is cleared so that a failure leaves no stale one. */
#define WDF_RESULT(pointer) (WDF_POINTER(pointer) && (memset(pointer, 0, sizeof *(pointer)), true))

/* Both give `status`. The first is a finding. The second only explains a run that then fails. */
#define wdf_misuse(status, format, ...)                                                            \
    (report(RULE_WDF_MISUSE, "%s " format, current_routine(), ##__VA_ARGS__), status)
#define wdf_refuse(status, format, ...)                                                            \
    (report_refusal("%s " format, current_routine(), ##__VA_ARGS__), status)

/* Success for a structure that is there, and whose Size its _INIT routine has set. */
#define WDF_CHECK_SIZED(structure)                                                                 \
    (!WDF_POINTER(structure) ? STATUS_INVALID_PARAMETER                                            \
     : (structure)->Size != sizeof *(structure)                                                    \
         ? wdf_refuse(STATUS_INFO_LENGTH_MISMATCH, "got the wrong Size in %s", #structure)         \
         : STATUS_SUCCESS)

/* The same for a routine that has no status, where a wrong Size is a finding. */
#define WDF_SIZED(structure)                                                                       \
    (WDF_POINTER(structure) && ((structure)->Size == sizeof *(structure) ||                        \
                                wdf_misuse(false, "got the wrong Size in %s", #structure)))

/* A place for a failure in a step that the framework takes of its own accord. */
bool wdf_step_fails(const char *routine);

struct wdf_callback {
    struct ke_callback kernel;
    const void *outer_owner;
};

struct wdf_callback wdf_callback_enter(PDRIVER_OBJECT driver, const char *name, const void *routine,
                                       const void *frame);
void wdf_callback_leave(const struct wdf_callback *callback);

/* Calls `routine` for the driver of `owner`, a struct wdf_object, and checks how it returns. */
#define CALL_ROUTINE(owner, name, routine, ...)                                                    \
    ({                                                                                             \
        __auto_type called = (routine);                                                            \
        SCOPED(struct wdf_callback, wdf_callback_leave) = wdf_callback_enter(                      \
            (owner)->driver, name, (const void *)called, __builtin_frame_address(0));              \
        called(__VA_ARGS__);                                                                       \
    })

/* These call the member `event` of `table`, if the driver has set it. Asking gives its status. */
#define TELL_DRIVER(owner, table, event, ...)                                                      \
    ((table).event ? CALL_ROUTINE(owner, #event, (table).event, __VA_ARGS__) : (void)0)
#define ASK_DRIVER(owner, table, event, ...)                                                       \
    ((table).event ? CALL_ROUTINE(owner, #event, (table).event, __VA_ARGS__) : STATUS_SUCCESS)
