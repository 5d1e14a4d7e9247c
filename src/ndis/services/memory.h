/* Pool that passes between a miniport and the kernel, which know it by different routines. */
#pragma once

#include <ndis.h>

/* Lets NdisFreeMemory free a pool block too. Anything else is left as it is. */
void ndis_memory_adopt(NDIS_HANDLE allocator, const void *block);

/* Makes NDIS memory a plain pool block, or forgets it if ExFreePool has had it. */
void ndis_memory_disown(const void *block);
