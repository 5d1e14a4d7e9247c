/* Files and paths, those written for Windows included. The caller frees what these return. */
#pragma once

#include <stdio.h>

#include "cli/support/base.h"

bool is_file(const char *path);
bool is_folder(const char *path);

/* "." for a bare name. */
char *folder_of(const char *path);

/* Leaves out a folder that is ".", so that reports name files as the user would. */
char *path_join(const char *folder, const char *name);

/*
 * The paths of what a folder holds, sorted, without hidden entries. Empty if it is
 * unreadable: errno then says why, and is otherwise 0.
 */
struct word_list folder_entries(const char *folder);

/* What Windows would open: `name` may have backslashes, and any case. NULL if there is nothing. */
char *windows_path(const char *folder, const char *name);

/* The contents of a regular file with a null byte added, or NULL. `length` may be NULL. */
char *file_read(const char *path, size_t *length);

/* The same for text. UTF-16 becomes UTF-8, and a byte order mark goes. `was_utf16` may be NULL. */
char *file_read_text(const char *path, bool *was_utf16);

/* Makes the folders on the way too. Another process sees all of the file or none. */
void file_write(const char *path, const char *text);

/* The same for any bytes. Where that would exit, this returns false and sets errno. */
bool file_try_write(const char *path, const void *bytes, size_t length);

/* A stream that writes a string, which text_end returns. */
struct text_stream {
    FILE *to;
    char *text;
    size_t length;
};

FILE *text_begin(struct text_stream *stream);
char *text_end(struct text_stream *stream);
