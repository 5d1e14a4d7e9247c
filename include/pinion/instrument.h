/* What the compiler and the linker make a program call. No test calls these itself. */
#pragma once

#include <wdm.h>

PINION_BEGIN_DECLS

/* They tell `pinion check` which call into the driver had failed, and what the test did next. */
VOID __cyg_profile_func_enter(PVOID function, PVOID call_site);
VOID __cyg_profile_func_exit(PVOID function, PVOID call_site);

/* test_blocks.h comes here when the scheduler's count of blocks has run out. */
VOID pinion_at_test_block(void);

/* They show which IOCTLs, lengths and values a driver takes, and whether a loop will end. */
VOID __wrap___sanitizer_cov_trace_cmp1(UCHAR one, UCHAR other);
VOID __wrap___sanitizer_cov_trace_cmp2(USHORT one, USHORT other);
VOID __wrap___sanitizer_cov_trace_cmp4(ULONG one, ULONG other);
VOID __wrap___sanitizer_cov_trace_cmp8(ULONG64 one, ULONG64 other);
VOID __wrap___sanitizer_cov_trace_cmpf(float one, float other);
VOID __wrap___sanitizer_cov_trace_cmpd(double one, double other);
VOID __wrap___sanitizer_cov_trace_const_cmp1(UCHAR one, UCHAR other);
VOID __wrap___sanitizer_cov_trace_const_cmp2(USHORT one, USHORT other);
VOID __wrap___sanitizer_cov_trace_const_cmp4(ULONG one, ULONG other);
VOID __wrap___sanitizer_cov_trace_const_cmp8(ULONG64 one, ULONG64 other);
VOID __wrap___sanitizer_cov_trace_switch(ULONG64 value, const ULONG64 *cases);

/* They stand in for ASan's, so that a run can give fresh locals a second fill pattern. */
PVOID __wrap___asan_memset(PVOID to, int byte, SIZE_T length);
PVOID __wrap___asan_memcpy(PVOID to, const VOID *from, SIZE_T length);

/*
 * The library also defines sigaction, signal and __sysv_signal, which keep the C library's
 * contracts. Under the commands they note a crash before the program's own handler gets it.
 */

/* They stand in for _exit and _Exit, after which nothing else could look for leaks. */
DECLSPEC_NORETURN VOID __wrap__exit(int status);
DECLSPEC_NORETURN VOID __wrap__Exit(int status);

PINION_END_DECLS
