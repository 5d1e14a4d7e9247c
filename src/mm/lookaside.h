/* What the rest of the memory manager needs of lookaside lists. */
#pragma once

#include <stddef.h>

/* Reports and deletes each list in memory that is about to be freed. Expects the memory lock. */
void lookasides_check_freed(const void *start, size_t length);
