/*
 * Digests of what a compiler reads. Each file and folder is read once. Paths in the workspace,
 * which is new for each command, count as relative to it.
 */
#pragma once

#include <stdint.h>

#include "cli/support/base.h"

struct inputs_digest {
    uint64_t value;
    /* A file is unreadable, has changed during this command, or makes another object each time. */
    bool is_unreliable;
};

/* From now on, a change to a file counts as one during this command. */
void inputs_start_clock(void);

void inputs_add_text(struct inputs_digest *digest, const char *text);
void inputs_add_file(struct inputs_digest *digest, const char *path);

/* A word of a command, and the file of the workspace that it ends in, if any. */
void inputs_add_word(struct inputs_digest *digest, const char *word);

/*
 * The files, and the presence of any other that the compiler might now find in place of one, in
 * their own folders or in `searched`.
 */
void inputs_add_headers(struct inputs_digest *digest, const struct word_list *files,
                        const struct word_list *searched);

/* A path in the form that holds for any workspace, and back. The caller frees each. */
char *without_workspace(const char *text);
char *with_workspace(const char *path);
