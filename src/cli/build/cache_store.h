/* A folder of entries, bounded in size, that several commands may use at once. */
#pragma once

#include "cli/support/base.h"

/* The entry's bytes, which the caller frees; or NULL if it is missing or damaged. */
char *cache_store_get(const char *path, size_t *length);

/* Replaces the entry whole, or not at all. */
void cache_store_put(const char *path, const char *bytes, size_t length);

/* Removes the entries that were used longest ago, until the rest take at most `limit` bytes. */
void cache_store_trim(const char *folder, size_t limit);
