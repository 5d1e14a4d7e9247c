/* Changes to a file's text, collected in any order and then made in a copy. */
#pragma once

#include "cli/support/source_text.h"

struct text_edit {
    size_t offset;
    size_t length;
    size_t order;
    char *text;
};

struct text_edits {
    const struct source_text *file;
    struct text_edit *items;
    size_t count;
};

/*
 * Puts `text` in place of `length` characters at `at`, which points into the file's code. Edits at
 * one place keep their order. One that starts inside a replaced stretch is dropped.
 */
void edits_replace(struct text_edits *edits, const char *at, size_t length, const char *text);
void edits_insert(struct text_edits *edits, const char *at, const char *text);

/* Whether an edit starts at `at`. */
bool edits_touch(const struct text_edits *edits, const char *at);

/* The changed text, which the caller frees. The edits are then empty. */
char *edits_apply(struct text_edits *edits);

void edits_free(struct text_edits *edits);
