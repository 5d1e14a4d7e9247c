/* Warnings that Microsoft's compiler does not give, and that no flag turns off alone. */
#pragma once

#include <stdio.h>

/*
 * Copies the compiler's output, less each warning about `void **` beside another pointer to a
 * pointer. The rest of that class stay, since they show where `long` was taken for 32 bits.
 */
void copy_warnings(FILE *to, const char *output);
