/*
 * The library's own calls to the heap, which the build leads here with the linker's --wrap.
 *
 * ASan keeps the stack of each allocation, and each new stack costs it two page faults: a third of
 * all that a small run has. The ledger has its own stacks for what a driver can see. So these end
 * the chain of frame pointers, and ASan finds the same short stack each time.
 */
#define WITHOUT_CALLERS(name)                                                                      \
    ".globl __wrap_" #name "\n"                                                                    \
    ".hidden __wrap_" #name "\n"                                                                   \
    ".type __wrap_" #name ", @function\n"                                                          \
    "__wrap_" #name ":\n"                                                                          \
    ".cfi_startproc\n"                                                                             \
    "push %rbp\n"                                                                                  \
    ".cfi_def_cfa_offset 16\n"                                                                     \
    ".cfi_offset %rbp, -16\n"                                                                      \
    "xor %ebp, %ebp\n"                                                                             \
    "call *__real_" #name "@GOTPCREL(%rip)\n"                                                      \
    "pop %rbp\n"                                                                                   \
    ".cfi_def_cfa_offset 8\n"                                                                      \
    "ret\n"                                                                                        \
    ".cfi_endproc\n"                                                                               \
    ".size __wrap_" #name ", . - __wrap_" #name "\n"

#define WRAP(name) __asm__(".pushsection .text\n" WITHOUT_CALLERS(name) ".popsection\n")

WRAP(malloc);
WRAP(calloc);
WRAP(reallocarray);
WRAP(free);
WRAP(strdup);
WRAP(strndup);
WRAP(vasprintf);
