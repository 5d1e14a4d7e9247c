/* An MDL's mappings in an application's addresses. These expect the memory lock. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

/* Maps a pinned MDL into the current process, at `requested` unless that is NULL; or gives NULL. */
void *user_mapping_make(const MDL *mdl, void *requested, ULONG protection,
                        MEMORY_CACHING_TYPE cache);

/* Removes the user mapping at `address`, or reports why not. False if it is no user address. */
bool user_mapping_end(const void *address, const MDL *mdl);
