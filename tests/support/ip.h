/* The host's parser of addresses, for files whose Windows headers cannot stand beside its own. */
#pragma once

#include <stdbool.h>

/* Writes 4 or 16 bytes. */
bool parse_ip(const char *text, void *bytes);
