/* uthash, set up so that the host running out of memory is an error that the caller sees. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static inline uint64_t hash_mix(uint64_t state, uint64_t word)
{
    state = (state ^ word) * 0x9E3779B97F4A7C15ULL;
    return state ^ (state >> 32);
}

/* Adds a hash to a set that has one bit for each. False if that bit was set already. */
static inline bool hash_bits_add(uint64_t *bits, size_t words, uint64_t hash)
{
    uint64_t *word = &bits[hash / 64 % words];
    uint64_t before = *word;

    *word |= 1ULL << hash % 64;
    return *word != before;
}

/* Every key here is a whole number of words, which this hashes much faster than uthash does. */
static inline unsigned hash_words(const void *key, size_t size)
{
    uint64_t state = 0;

    for (size_t at = 0; at + sizeof state <= size; at += sizeof state) {
        uint64_t word;

        memcpy(&word, (const char *)key + at, sizeof word);
        state = hash_mix(state, word);
    }
    return (unsigned)state;
}

/* For qsort and bsearch, of items that start with a uint64_t. */
static inline int compare_words(const void *one, const void *other)
{
    uint64_t a = *(const uint64_t *)one;
    uint64_t b = *(const uint64_t *)other;

    return (a > b) - (a < b);
}

#define HASH_FUNCTION(key, size, result) ((result) = hash_words((key), (size)))
#define HASH_NONFATAL_OOM                1
#include <uthash.h>

/* After HASH_ADD: whether the item went in. */
#define HASH_ADDED(item) ((item)->hh.tbl != NULL)

/* Empties a table whose items came from malloc. */
#define HASH_FREE_ALL(table)                                                                       \
    do {                                                                                           \
        __typeof__(table) item = (table);                                                          \
        HASH_CLEAR(hh, table);                                                                     \
        for (__typeof__(table) following; item; item = following) {                                \
            following = item->hh.next;                                                             \
            free(item);                                                                            \
        }                                                                                          \
    } while (0)
