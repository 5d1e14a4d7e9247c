#include "wdf/object/call.h"

#include "wdf/object/lock.h"

static _Thread_local const struct wdf_frame *innermost;

void wdf_enter_frame(struct wdf_frame *frame, const void *object)
{
    *frame = (struct wdf_frame){object, innermost};
    innermost = frame;
}

void wdf_leave_frame(const struct wdf_frame *frame)
{
    innermost = frame->outer;
}

bool wdf_is_inside(const void *object)
{
    const struct wdf_frame *frame = innermost;

    while (frame && frame->object != object)
        frame = frame->outer;
    return frame;
}

bool wdf_step_fails(const char *routine)
{
    SCOPED(struct library_call, call_leave) = current_call;
    current_call = (struct library_call){routine};
    return fault_injected();
}

struct wdf_callback wdf_callback_enter(PDRIVER_OBJECT driver, const char *name, const void *routine,
                                       const void *frame)
{
    wdf_locks_enter_callback();
    return (struct wdf_callback){callback_enter(name, routine, frame), ledger_swap_owner(driver)};
}

static void check_irql(const struct ke_callback *callback)
{
    if (current_thread.irql == callback->irql)
        return;
    report_at(RULE_WDF_CALLBACK_IRQL, stack_of_routine(callback->routine),
              "this %s was called at IRQL %d, but returned at IRQL %d", callback->what,
              callback->irql, current_thread.irql);
    if (current_thread.irql < callback->irql)
        irql_raise(callback->irql);
    else
        irql_lower(callback->irql);
}

static void check_regions(const struct ke_callback *callback)
{
    if (regions_depth(current_thread.regions) <= regions_depth(callback->regions))
        return;
    report_at(RULE_WDF_CALLBACK_REGION, stack_of_routine(callback->routine),
              "this %s returned inside a critical or guarded region", callback->what);
    current_thread.regions = callback->regions;
}

/* Each check mends what it finds, so the kernel's own would otherwise blame the framework. */
void wdf_callback_leave(const struct wdf_callback *callback)
{
    wdf_locks_leave_callback(callback->kernel.what);
    check_irql(&callback->kernel);
    check_regions(&callback->kernel);
    callback_leave(&callback->kernel);
    ledger_restore_owner(&callback->outer_owner);
}
