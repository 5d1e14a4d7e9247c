/* Which compiler builds the user's sources. */
#pragma once

#include "cli/support/base.h"

#define COMPILER_VARIABLE "PINION_CC"

/* The path that a shell would run for `name`, which the caller frees; or NULL. */
char *find_program(const char *name);

/* The path of $PINION_CC, or else of clang, or else of gcc. Exits if there is none. */
const char *compiler_path(void);

/* NULL, or the message with which that would exit. The caller frees it. */
char *compiler_missing(void);

bool compiler_is_clang(void);
