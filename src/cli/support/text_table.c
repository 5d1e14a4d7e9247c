#include "cli/support/text_table.h"

#include "cli/support/base.h"

#define uthash_fatal(message) die("%s", message)
#include <uthash.h>

struct text_table {
    void *value;
    UT_hash_handle hh;
    char key[];
};

void **text_table_slot(struct text_table **table, const char *key)
{
    size_t length = strlen(key);
    struct text_table *entry;

    HASH_FIND(hh, *table, key, length, entry);
    if (!entry) {
        entry = allocate(sizeof *entry + length + 1);
        memcpy(entry->key, key, length + 1);
        HASH_ADD_KEYPTR(hh, *table, entry->key, length, entry);
    }
    return &entry->value;
}

size_t text_table_count(struct text_table **table, const char *key)
{
    void **count = text_table_slot(table, key);

    *count = (void *)((size_t)*count + 1);
    return (size_t)*count;
}

void *text_table_find(struct text_table *table, const char *key)
{
    struct text_table *entry;

    HASH_FIND_STR(table, key, entry);
    return entry ? entry->value : NULL;
}

void text_table_free(struct text_table **table)
{
    struct text_table *entry = *table;

    HASH_CLEAR(hh, *table);
    for (struct text_table *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
}
