/*
 * Makes the host refuse Pinion memory, mappings, descriptors or threads. The program has the static
 * library, whose calls for these the linker sends here.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Grants that many more requests and refuses the next; and all after it too, if `for_good`. */
void refuse_after(size_t granted, bool for_good);

/* Grants all again. Returns the routine that was refused first, or NULL. */
const char *stop_refusing(void);
