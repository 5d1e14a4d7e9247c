#include "ke/filter.h"

#define NAKED  __attribute__((naked, no_profile_instrument_function, no_instrument_function))
#define UNUSED __attribute__((unused))

/* The registers that a call preserves, then the caller's stack pointer and return address. */
#define SAVE(to)                                                                                   \
    "mov %rbx, 0(" to "); mov %rbp, 8(" to "); mov %r12, 16(" to "); mov %r13, 24(" to ");"        \
    "mov %r14, 32(" to "); mov %r15, 40(" to "); lea 8(%rsp), %rax; mov %rax, 48(" to ");"         \
    "mov (%rsp), %rax; mov %rax, 56(" to ");"
#define LOAD_FROM_RDI                                                                              \
    "mov 0(%rdi), %rbx; mov 8(%rdi), %rbp; mov 16(%rdi), %r12; mov 24(%rdi), %r13;"                \
    "mov 32(%rdi), %r14; mov 40(%rdi), %r15;"

NAKED int pinion_filter_mark(UNUSED ULONG_PTR *filter_entry)
{
    __asm__(SAVE("%rdi") "xor %eax, %eax; ret");
}

/* The filter's function may expect room for its calls' arguments above the stack pointer. */
NAKED int filter_call(UNUSED const ULONG_PTR *entry, UNUSED ULONG_PTR *way_back)
{
    __asm__(SAVE("%rsi") LOAD_FROM_RDI
            "sub $512, %rsp; and $-64, %rsp; mov $1, %eax; jmp *56(%rdi)");
}

NAKED SIZE_T pinion_filter_answer(UNUSED const ULONG_PTR *filter_return, UNUSED LONG disposition)
{
    __asm__(LOAD_FROM_RDI "mov 48(%rdi), %rsp; mov %esi, %eax; jmp *56(%rdi)");
}
