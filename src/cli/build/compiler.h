/* The compiler, and the flags that make it take driver source. */
#pragma once

#include "cli/support/base.h"

#define COMPILER_VARIABLE "PINION_CC"
#define SANITIZERS        "-fsanitize=address,undefined"

/* The path that a shell would run for `name`, which the caller frees; or NULL. */
char *find_program(const char *name);

/* The path of $PINION_CC, or else of clang, or else of gcc. Exits if there is none. */
const char *compiler_path(void);

/* NULL, or the message with which that would exit. The caller frees it. */
char *compiler_missing(void);

bool compiler_is_clang(void);

/* The WDK's dialect and headers. These go first, so that the user's own flags win. */
void add_dialect_flags(struct word_list *command);

/* The part of the dialect that depends on the source. */
void add_language_flags(struct word_list *command, bool is_cxx, bool is_driver);

/* What Windows code may do although C forbids it. These go after any -fsanitize. */
void add_sanitizer_exceptions(struct word_list *command);

/* Has the linker look in `folder`, and the program too when it starts. */
void add_library_folder(struct word_list *command, const char *folder);

/* Lets several objects define one symbol, as they do for a function that is inline in a header. */
#define ALLOW_DUPLICATES "-Wl,--allow-multiple-definition"

/* Links libpinion. These go after the objects. */
void add_link_flags(struct word_list *command);
