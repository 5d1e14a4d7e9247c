/* The intrinsics of Microsoft's compiler. Those that need ring 0 are left out. */
#pragma once

#include <wdk/intrinsics.h>
#include <x86intrin.h>

PINION_INLINE void pinion_cpuid(int registers[4], int leaf, int subleaf)
{
    __asm__ volatile("cpuid"
                     : "=a"(registers[0]), "=b"(registers[1]), "=c"(registers[2]),
                       "=d"(registers[3])
                     : "a"(leaf), "c"(subleaf));
}

#undef __cpuid /* cpuid.h has another */
#define __cpuid(registers, leaf) pinion_cpuid(registers, leaf, 0)
#define __cpuidex                pinion_cpuid
