/*
 * Memory for what is read from projects and INF files. It is all freed at once, so a reader can
 * give up at any depth with a jump.
 */
#pragma once

#include "cli/support/base.h"

/* Takes over a block from malloc, which may be NULL, and returns it. */
void *arena_keep(void *block);

void *arena_allocate(size_t size) __attribute__((returns_nonnull)); /* zeroed */
char *arena_slice(const char *text, size_t length) __attribute__((returns_nonnull));
#define arena_format(...) ((char *)arena_keep(text_format(__VA_ARGS__)))

char *arena_lower(const char *text);
char *arena_upper(const char *text);
char *arena_trimmed(const char *text);
char *arena_joined(const struct word_list *words, const char *between);

/* `old` is not empty. */
char *arena_replaced(const char *text, const char *old, const char *new);

/* As words_add, for a list that only this function adds to, and that is never freed by itself. */
void arena_add(struct word_list *words, const char *word);

/* The parts of `text` between any of the separators, trimmed, but for the empty ones. */
struct word_list arena_split(const char *text, const char *separators);

/* A table whose names match in any case. A null pointer is an empty one. */
struct name_table;

void *table_get(const struct name_table *table, const char *name);
void table_set(struct name_table **table, const char *name, const void *value);
void table_set_all(struct name_table **table, const struct name_table *from);

/* In the order in which they came, as each was first spelt. */
struct word_list table_names(const struct name_table *table);

bool same_name(const char *one, const char *other); /* in any case */

/* The bytes in use, by which a reader limits its work. */
size_t arena_size(void);
void arena_release(void);
