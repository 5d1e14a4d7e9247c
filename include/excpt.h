/*
 * Structured exceptions, which neither gcc nor clang has on Linux.
 *
 * The guarded block sits in a statement expression that is the condition of an `if`, and the
 * handler is that `if`'s `else`, so `break`, `continue`, `goto` and `return` keep their meaning.
 * docs/dialect.md lists where the result differs from Microsoft's compiler.
 */
#pragma once

#include <wdk/context.h>

PINION_BEGIN_DECLS

#define EXCEPTION_EXECUTE_HANDLER    1
#define EXCEPTION_CONTINUE_SEARCH    0
#define EXCEPTION_CONTINUE_EXECUTION (-1)

/* Unwinds to the nearest handler that accepts Status. With none, a finding ends the run. */
DECLSPEC_NORETURN VOID ExRaiseStatus(NTSTATUS Status);
DECLSPEC_NORETURN VOID ExRaiseAccessViolation(void);
DECLSPEC_NORETURN VOID ExRaiseDatatypeMisalignment(void);

/* Everything named pinion_ below serves the macros, and is not for direct use. */
enum pinion_try_kind {
    PINION_EXCEPT,
    PINION_FINALLY,
    PINION_FINALLY_AFTER_JUMPS /* the compiler runs the block if a jump leaves the __try */
};

struct pinion_try {
    ULONG_PTR filter_entry[8];  /* the function's registers */
    ULONG_PTR filter_return[8]; /* the raiser's, while the filter runs */
    ULONG_PTR jump_buffer[25];
    ULONG_PTR saved[4];
    struct pinion_try *outer;
    struct pinion_try *handler; /* where an unwind that has come here is going; or NULL */
    PEXCEPTION_POINTERS information;
    const void *function; /* its frame address */
    NTSTATUS status;
    enum pinion_try_kind kind;
    BOOLEAN linked;
};

struct pinion_finally {
    BOOLEAN is_abnormal;
    BOOLEAN running;
    struct pinion_try *handler;
};

int pinion_try_mark(ULONG_PTR *jump_buffer) __asm__("_setjmp") __attribute((returns_twice));
int pinion_filter_mark(ULONG_PTR *filter_entry) __attribute((returns_twice));
SIZE_T pinion_filter_answer(const ULONG_PTR *filter_return, LONG disposition); /* never returns */
VOID pinion_try_enter(struct pinion_try *frame, const void *function);
BOOLEAN pinion_try_end(struct pinion_try *frame);
VOID pinion_try_unlink(struct pinion_try *frame);
struct pinion_finally pinion_finally_begin(void);
VOID pinion_finally_end(struct pinion_finally *block);
VOID pinion_finally_check(const struct pinion_finally *block);
NTSTATUS pinion_exception_code(const void *function);

/* clang-format off */
#define PINION_MAY_SHADOW(...)                                                                     \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")                  \
    __VA_ARGS__; _Pragma("GCC diagnostic pop")

#define PINION_TRY                                                                                 \
    if (__extension__({                                                                            \
        __label__ pinion_classify, pinion_body, pinion_leave;                                      \
        PINION_MAY_SHADOW(                                                                         \
            struct pinion_try pinion_frame __attribute((cleanup(pinion_try_unlink))))            \
        goto pinion_classify;                                                                      \
    pinion_body:                                                                                   \
        pinion_try_enter(&pinion_frame, __builtin_frame_address(0));                               \
        if (pinion_try_mark(pinion_frame.jump_buffer) == 0)

/* The kind of a block is known only at its end, so control visits the end first. */
#define PINION_TRY_TAIL(its_kind)                                                                  \
        goto pinion_leave;                                                                         \
    pinion_classify:                                                                               \
        pinion_frame.kind = (its_kind);

/*
 * A filter runs with its function's registers, but on the raiser's stack. The alloca is never
 * reached: it makes the compiler address the function's locals without the stack pointer.
 */
#define __except(...)                                                                              \
        PINION_TRY_TAIL(PINION_EXCEPT)                                                             \
        if (pinion_filter_mark(pinion_frame.filter_entry) == 0)                                    \
            goto pinion_body;                                                                      \
        pinion_frame.function =                                                                    \
            __builtin_alloca(pinion_filter_answer(pinion_frame.filter_return, (__VA_ARGS__)));     \
    pinion_leave:                                                                                  \
        !pinion_try_end(&pinion_frame);                                                            \
    })) {} else

#define PINION_BEFORE_FINALLY(its_kind)                                                            \
        PINION_TRY_TAIL(its_kind)                                                                  \
        goto pinion_body;                                                                          \
    pinion_leave:                                                                                  \
        pinion_try_end(&pinion_frame);                                                             \
        0;                                                                                         \
    })) {} else

/* No macro follows the block, so only a loop can put code after it. */
#define __finally                                                                                  \
    PINION_BEFORE_FINALLY(PINION_FINALLY)                                                          \
        for (struct pinion_finally pinion_block = pinion_finally_begin(); pinion_block.running;    \
             pinion_finally_check(&pinion_block))                                                  \
            for (; pinion_block.running; pinion_finally_end(&pinion_block))

/*
 * Where a jump may leave either block, the pinion command puts these round the statement. If it may
 * leave the first, the source is compiled as Objective-C, whose @finally runs on any jump.
 */
#define PINION_JUMPS_BEGIN { PINION_MAY_SHADOW(struct pinion_finally pinion_block = {TRUE})
#define PINION_JUMPS_FINALLY(its_kind)                                                             \
    PINION_BEFORE_FINALLY(its_kind) pinion_block = pinion_finally_begin();
#define PINION_JUMPS_END pinion_finally_end(&pinion_block); }
/* clang-format on */

#undef __try /* libstdc++ has one of its own */
#define __try PINION_TRY
#define __leave goto pinion_leave
#define GetExceptionCode()        pinion_exception_code(__builtin_frame_address(0))
#define GetExceptionInformation() (pinion_frame.information)
#define AbnormalTermination()     (pinion_block.is_abnormal)

#ifndef __cplusplus
#define except __except
#define leave  __leave
#ifndef __OBJC__ /* there they would spoil @try and @finally, so the command replaces them */
#define try     __try
#define finally __finally
#endif
#endif

#ifdef __OBJC__
__asm__(".weak objc_exception_throw"); /* named by @finally, and never reached */
#endif

PINION_END_DECLS
