/*
 * `pinion check` and `pinion run` read this before a C source that has none of the driver's code.
 * The compiler calls a hook in each block and at each comparison, so that a thread that spins can
 * be stopped and judged. Those calls would make a test's loops three times as slow, and nearly all
 * have nothing to do. So the assembler puts a check in the place of each.
 *
 * For that, a macro takes over `callq`, which is how clang writes a call. Any other target gets a
 * plain `call`. A check that fails jumps to the hook, with the address to return to in %rax.
 */
#pragma once

__asm__(".pushsection .text\n"
        ".Lpinion_block: push %rax; jmp pinion_at_test_block@PLT\n"
        ".irp kind, cmp1, cmp2, cmp4, cmp8, const_cmp1, const_cmp2, const_cmp4, const_cmp8\n"
        ".Lpinion_\\kind: push %rax; jmp __sanitizer_cov_trace_\\kind@PLT\n"
        ".endr\n"
        ".popsection\n"

        ".macro pinion_check test, variable, jump, hook\n"
        "mov \\variable@gottpoff(%rip), %rcx\n"
        "\\test, %fs:(%rcx)\n"
        "\\jump .Lpinion_failed\\@\n"
        ".Lpinion_return\\@:\n"
        ".subsection 1\n"
        ".Lpinion_failed\\@: lea .Lpinion_return\\@(%rip), %rax; jmp .Lpinion_\\hook\n"
        ".previous\n"
        ".set .Lpinion_is_call, 0\n"
        ".endm\n"

        ".macro callq target:vararg\n"
        ".set .Lpinion_is_call, 1\n"
        ".ifc __sanitizer_cov_trace_pc@PLT,\\target\n"
        "pinion_check \"subq $1\", pinion_blocks_to_skip, js, block\n"
        ".endif\n"
        ".irp kind, cmp1, cmp2, cmp4, cmp8, const_cmp1, const_cmp2, const_cmp4, const_cmp8\n"
        ".ifc __sanitizer_cov_trace_\\kind@PLT,\\target\n"
        "pinion_check \"cmpb $0\", pinion_is_followed, jne, \\kind\n"
        ".endif\n"
        ".endr\n"
        ".if .Lpinion_is_call\n"
        "call \\target\n"
        ".endif\n"
        ".endm\n");
