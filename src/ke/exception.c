/* The run-time half of the macros in excpt.h. */
#include "ke/exception.h"

#include <setjmp.h>

#include "ke/call.h"

_Static_assert(sizeof(jmp_buf) <= sizeof((struct pinion_try *)0)->jump_buffer, "no room to jump");
_Static_assert(sizeof(struct library_call) <= sizeof((struct pinion_try *)0)->saved,
               "no room for a call");

/* The exception that is in flight, or was handled last. */
static _Thread_local struct {
    NTSTATUS status;
    const struct stack *origin;
    bool reached_finally;
} exception;

static void describe_unhandled(struct finding *finding, const char *cause)
{
    finding_begin(finding, RULE_UNHANDLED_EXCEPTION,
                  "exception 0x%08X is raised%s%s, and no __except block takes it",
                  (ULONG)exception.status, *cause ? " because " : "", cause);
    finding->stack = exception.origin;
}

static _Noreturn void unwind(void)
{
    struct pinion_try *frame = current_thread.innermost_try;
    struct finding finding;

    if (!frame) {
        describe_unhandled(&finding, "");
        finding_stop(&finding);
    }
    current_thread.innermost_try = frame->outer;
    __builtin_memcpy(&current_call, frame->saved, sizeof current_call);
    frame->linked = FALSE;
    frame->raised = TRUE;
    frame->status = exception.status;
    frame->origin = exception.origin;
    _longjmp((void *)frame->jump_buffer, 1);
}

static bool has_handler(void)
{
    const struct pinion_try *frame = current_thread.innermost_try;

    while (frame && frame->has_finally)
        frame = frame->outer;
    return frame;
}

void raise_fault(NTSTATUS status, const struct stack *where)
{
    exception.status = status;
    exception.origin = where;
    if (has_handler())
        unwind();
}

void raise_status(NTSTATUS status, const char *cause)
{
    struct finding finding;

    raise_fault(status, stack_here());
    describe_unhandled(&finding, cause);
    finding_submit(&finding);
}

VOID ExRaiseStatus(NTSTATUS Status)
{
    exception.status = Status;
    exception.origin = stack_here();
    unwind();
}

VOID ExRaiseAccessViolation(void)
{
    ExRaiseStatus(STATUS_ACCESS_VIOLATION);
}

VOID ExRaiseDatatypeMisalignment(void)
{
    ExRaiseStatus(STATUS_DATATYPE_MISALIGNMENT);
}

VOID pinion_try_enter(struct pinion_try *frame)
{
    traps_arm();
    __builtin_memcpy(frame->saved, &current_call, sizeof current_call);
    frame->outer = current_thread.innermost_try;
    frame->linked = TRUE;
    frame->raised = FALSE;
    current_thread.innermost_try = frame;
}

static void unlink_frame(struct pinion_try *frame)
{
    if (frame->linked)
        current_thread.innermost_try = frame->outer;
    frame->linked = FALSE;
}

BOOLEAN pinion_try_end(struct pinion_try *frame)
{
    unlink_frame(frame);
    exception.reached_finally = frame->raised;
    return frame->raised;
}

static _Noreturn void stop_unsupported(const char *message)
{
    struct finding finding;

    finding_begin(&finding, RULE_UNSUPPORTED_UNWIND, "%s", message);
    finding_stop(&finding);
}

/* Still linked, the block was left by `return`, `goto`, `break` or `continue`. */
VOID pinion_try_unlink(struct pinion_try *frame)
{
    if (frame->linked && frame->has_finally)
        stop_unsupported("a jump leaves this __try block, and Pinion cannot run its __finally");
    unlink_frame(frame);
}

BOOLEAN pinion_try_filter(const struct pinion_try *frame, LONG disposition)
{
    /* The filter may have raised and handled an exception of its own. */
    exception.status = frame->status;
    exception.origin = frame->origin;
    if (disposition < 0)
        stop_unsupported("this filter asks to continue execution, which Pinion cannot do");
    if (disposition == EXCEPTION_CONTINUE_SEARCH)
        unwind();
    return TRUE;
}

struct pinion_finally pinion_finally_begin(void)
{
    return (struct pinion_finally){exception.origin, exception.status, TRUE,
                                   exception.reached_finally};
}

VOID pinion_finally_end(struct pinion_finally *block)
{
    block->running = FALSE;
    if (!block->raised)
        return;
    exception.status = block->status;
    exception.origin = block->origin;
    unwind();
}

/* The block is the body of a loop, which takes a `break` that was meant for an outer one. */
VOID pinion_finally_check(const struct pinion_finally *block)
{
    if (block->running)
        stop_unsupported("a break leaves this __finally block, which Pinion cannot follow");
}

NTSTATUS pinion_exception_code(void)
{
    return exception.status;
}
