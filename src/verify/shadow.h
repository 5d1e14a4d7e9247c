/* AddressSanitizer's shadow memory, which takes an eighth of the addresses of user space. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether the range, `last` included, has any of it. An application can never have such memory. */
bool overlaps_shadow(uintptr_t first, uintptr_t last);
