/* Values that are looked up by a string. A table starts as NULL. */
#pragma once

#include <stddef.h>

struct text_table;

/* Where the key's value is kept. It is NULL until the caller sets it. The key is copied. */
void **text_table_slot(struct text_table **table, const char *key);

/* The key's value, or NULL. */
void *text_table_find(struct text_table *table, const char *key);

/* Frees the keys, and not the values. */
void text_table_free(struct text_table **table);

/* For a table that only counts: adds one to the key's count, and returns that. */
size_t text_table_count(struct text_table **table, const char *key);
