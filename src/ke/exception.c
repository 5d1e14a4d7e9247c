/* The run-time half of the macros in excpt.h. As on Windows, filters run first, then the unwind. */
#include "ke/exception.h"

#include <setjmp.h>

#include "ke/call.h"
#include "ke/filter.h"
#include "verify/trace.h"

_Static_assert(sizeof(jmp_buf) <= sizeof((struct pinion_try *)0)->jump_buffer, "no room to jump");
_Static_assert(sizeof(struct library_call) <= sizeof((struct pinion_try *)0)->saved,
               "no room for a call");

enum {
    MAX_NESTED_HANDLERS = 16
};

/*
 * The latest exception of each function that may still be in a handler, outermost first. Nothing
 * marks a handler's end, so an entry goes when its function or an outer one has the next exception.
 */
static _Thread_local struct {
    const void *function;
    NTSTATUS status;
} codes[MAX_NESTED_HANDLERS];
static _Thread_local size_t code_count;

/* Passes from the end of a __try block to the start of its __finally. */
static _Thread_local struct pinion_try *pending_handler;

static void note_code(const struct pinion_try *frame)
{
    while (code_count && (code_count == MAX_NESTED_HANDLERS ||
                          (uintptr_t)codes[code_count - 1].function <= (uintptr_t)frame->function))
        code_count--;
    codes[code_count].function = frame->function;
    codes[code_count++].status = frame->status;
}

NTSTATUS pinion_exception_code(const void *function)
{
    for (size_t i = 0; i < code_count; i++) {
        if (codes[i].function == function)
            return codes[i].status;
    }
    return code_count ? codes[code_count - 1].status : STATUS_SUCCESS;
}

static void return_to_context_of(const struct pinion_try *frame)
{
    current_thread.innermost_try = frame->outer;
    __builtin_memcpy(&current_call, frame->saved, sizeof current_call);
}

/* Jumps to the next __finally on the way to `handler`, or else to that. */
static _Noreturn void unwind_to(struct pinion_try *handler)
{
    struct pinion_try *frame = current_thread.innermost_try;

    while (frame != handler && frame->kind == PINION_EXCEPT)
        frame = frame->outer;
    return_to_context_of(frame);
    frame->linked = FALSE;
    frame->handler = handler;
    trace_mark_exception();
    _longjmp((void *)frame->jump_buffer, 1);
}

static int ask_filter(struct pinion_try *frame, EXCEPTION_POINTERS *information)
{
    struct pinion_try *innermost = current_thread.innermost_try;
    struct library_call call = current_call;

    frame->information = information;
    frame->status = information->ExceptionRecord->ExceptionCode;
    note_code(frame);
    return_to_context_of(frame);

    int disposition = filter_call(frame->filter_entry, frame->filter_return);
    current_call = call;
    current_thread.innermost_try = innermost;
    return disposition;
}

bool raise_exception(EXCEPTION_RECORD *record, CONTEXT *context)
{
    EXCEPTION_POINTERS information = {record, context};

    for (struct pinion_try *frame = current_thread.innermost_try; frame; frame = frame->outer) {
        int disposition = frame->kind == PINION_EXCEPT ? ask_filter(frame, &information) : 0;

        if (disposition < 0)
            return true;
        if (disposition > 0)
            unwind_to(frame);
    }
    return false;
}

bool raise_here(NTSTATUS status, ULONG flags)
{
    const struct stack *stack = stack_walked();
    const void *caller = stack_depth(stack) ? stack_frame(stack, 0) : NULL;
    EXCEPTION_RECORD record = {status, flags, .ExceptionAddress = (PVOID)caller};
    CONTEXT context = {.Rip = (ULONG64)caller};

    return raise_exception(&record, &context);
}

bool exception_has_handler(void)
{
    const struct pinion_try *frame = current_thread.innermost_try;

    while (frame && frame->kind != PINION_EXCEPT)
        frame = frame->outer;
    return frame;
}

void raise_status(NTSTATUS status, const char *cause)
{
    struct finding finding;

    if (raise_here(status, EXCEPTION_NONCONTINUABLE)) {
        status = STATUS_NONCONTINUABLE_EXCEPTION;
        cause = "a filter asks to continue after a call that cannot return";
        raise_here(status, EXCEPTION_NONCONTINUABLE);
    }
    finding_begin(&finding, RULE_UNHANDLED_EXCEPTION,
                  "exception 0x%08X is raised%s%s, and no __except block takes it", (ULONG)status,
                  *cause ? " because " : "", cause);
    finding_stop(&finding);
}

VOID ExRaiseStatus(NTSTATUS Status)
{
    raise_status(Status, "");
}

VOID ExRaiseAccessViolation(void)
{
    ExRaiseStatus(STATUS_ACCESS_VIOLATION);
}

VOID ExRaiseDatatypeMisalignment(void)
{
    ExRaiseStatus(STATUS_DATATYPE_MISALIGNMENT);
}

VOID pinion_try_enter(struct pinion_try *frame, const void *function)
{
    traps_arm();
    __builtin_memcpy(frame->saved, &current_call, sizeof current_call);
    frame->outer = current_thread.innermost_try;
    frame->handler = NULL;
    frame->function = function;
    frame->linked = TRUE;
    current_thread.innermost_try = frame;
}

static void unlink_frame(struct pinion_try *frame)
{
    if (frame->linked)
        current_thread.innermost_try = frame->outer;
    frame->linked = FALSE;
}

/* Returns whether an unwind has come here. */
BOOLEAN pinion_try_end(struct pinion_try *frame)
{
    unlink_frame(frame);
    pending_handler = frame->handler;
    /* A __finally on the way may have handled an exception of its own. */
    if (frame->handler == frame)
        note_code(frame);
    return frame->handler != NULL;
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
    if (frame->linked && frame->kind == PINION_FINALLY)
        stop_unsupported("a jump leaves this __try block, and this build cannot run its __finally");
    unlink_frame(frame);
}

struct pinion_finally pinion_finally_begin(void)
{
    return (struct pinion_finally){pending_handler != NULL, TRUE, pending_handler};
}

VOID pinion_finally_end(struct pinion_finally *block)
{
    block->running = FALSE;
    if (block->handler)
        unwind_to(block->handler);
}

/* The block is the body of a loop, which takes a `break` that was meant for an outer one. */
VOID pinion_finally_check(const struct pinion_finally *block)
{
    if (block->running)
        stop_unsupported("a break leaves this __finally block, which this build cannot follow");
}
