/*
 * Structured exceptions, which neither gcc nor clang has on Linux.
 *
 * The guarded block sits in a statement expression that is the condition of an `if`, and the
 * handler is that `if`'s `else`, so `break`, `continue`, `goto` and `return` keep their meaning.
 * docs/dialect.md lists where the result differs from Microsoft's compiler.
 */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

#define EXCEPTION_EXECUTE_HANDLER    1
#define EXCEPTION_CONTINUE_SEARCH    0
#define EXCEPTION_CONTINUE_EXECUTION (-1)

/* Unwinds to the nearest handler that accepts Status. With none, a finding ends the run. */
DECLSPEC_NORETURN VOID ExRaiseStatus(NTSTATUS Status);
DECLSPEC_NORETURN VOID ExRaiseAccessViolation(void);
DECLSPEC_NORETURN VOID ExRaiseDatatypeMisalignment(void);

/* Everything named pinion_ below serves the macros, and is not for direct use. */
struct pinion_try {
    ULONG_PTR jump_buffer[25];
    ULONG_PTR saved[4];
    struct pinion_try *outer;
    const void *origin;
    NTSTATUS status;
    BOOLEAN has_finally;
    BOOLEAN linked;
    BOOLEAN raised;
};

struct pinion_finally {
    const void *origin;
    NTSTATUS status;
    BOOLEAN running;
    BOOLEAN raised;
};

int pinion_try_mark(ULONG_PTR *jump_buffer) __asm__("_setjmp") __attribute__((returns_twice));
VOID pinion_try_enter(struct pinion_try *frame);
BOOLEAN pinion_try_end(struct pinion_try *frame);
VOID pinion_try_unlink(struct pinion_try *frame);
BOOLEAN pinion_try_filter(const struct pinion_try *frame, LONG disposition);
struct pinion_finally pinion_finally_begin(void);
VOID pinion_finally_end(struct pinion_finally *block);
VOID pinion_finally_check(const struct pinion_finally *block);
NTSTATUS pinion_exception_code(void);

/* clang-format off */
#define PINION_TRY                                                                                 \
    if (__extension__({                                                                            \
        __label__ pinion_classify, pinion_body, pinion_leave;                                      \
        _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")              \
        struct pinion_try pinion_frame __attribute__((cleanup(pinion_try_unlink)));                \
        _Pragma("GCC diagnostic pop")                                                              \
        goto pinion_classify;                                                                      \
    pinion_body:                                                                                   \
        pinion_try_enter(&pinion_frame);                                                           \
        if (pinion_try_mark(pinion_frame.jump_buffer) == 0)

/* The kind of a block is known only at its end, so control visits the end first. */
#define PINION_TRY_TAIL(finally_follows)                                                           \
        goto pinion_leave;                                                                         \
    pinion_classify:                                                                               \
        pinion_frame.has_finally = (finally_follows);                                              \
        goto pinion_body;                                                                          \
    pinion_leave:

#define __except(...)                                                                              \
        PINION_TRY_TAIL(FALSE)                                                                     \
        !(pinion_try_end(&pinion_frame) && pinion_try_filter(&pinion_frame, (__VA_ARGS__)));       \
    })) {} else

#define __finally                                                                                  \
        PINION_TRY_TAIL(TRUE)                                                                      \
        pinion_try_end(&pinion_frame);                                                             \
        0;                                                                                         \
    })) {} else                                                                                    \
        for (struct pinion_finally pinion_block = pinion_finally_begin(); pinion_block.running;    \
             pinion_finally_check(&pinion_block))                                                  \
            for (; pinion_block.running; pinion_finally_end(&pinion_block))
/* clang-format on */

#undef __try /* libstdc++ has one of its own */
#define __try PINION_TRY
#define __leave goto pinion_leave
#define GetExceptionCode()    pinion_exception_code()
#define AbnormalTermination() (pinion_block.raised)

#ifndef __cplusplus
#define try     __try
#define except  __except
#define finally __finally
#define leave   __leave
#endif

PINION_END_DECLS
