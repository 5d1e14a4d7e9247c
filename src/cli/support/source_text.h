/*
 * Reading source files without compiling them. No conditional is evaluated and no macro expanded,
 * so what is learnt here may hold for code that the compiler skips.
 */
#pragma once

#include "cli/support/base.h"

struct source_text {
    const char *path; /* as it was first asked for */
    const char *real_path;
    const char *text;
    /* The same length and lines, with blanks for comments and for what is between quotes. */
    const char *code;
    bool is_utf16; /* the text is then empty */
    bool is_warned_of;
    struct source_text *next;
};

/* Each file is read once, and kept. NULL if it cannot be read. */
struct source_text *source_text_of(const char *path);

bool is_word_character(char character);
size_t word_length(const char *text);
const char *skip_spaces(const char *text);

/* The next place, from `from` on, where `word` stands in the code as a whole word; or NULL. */
const char *find_word(const struct source_text *file, const char *from, const char *word);

/* Where the code before `at` ends, spaces aside. */
const char *end_of_previous(const struct source_text *file, const char *at);

/* What follows the parenthesis that matches the one at `open`. */
const char *skip_parentheses(const char *open);

int line_number(const struct source_text *file, const char *at);

bool defines_function(const struct source_text *file, const char *name);

/* Whether `name` is declared with `inline`, or with a word that has it inside, as FORCEINLINE. */
bool declares_inline(const struct source_text *file, const char *name);
