/* The source line of an address, for the library and for the command. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct source_place {
    const char *file;     /* as short_path gives it */
    const char *function; /* as it is written, such as Ring::Create */
    int line;             /* 0 without debug information: `file` then names the program */
};

/*
 * Looks up `offset` in the program or library at the path `module`, which need not be running.
 * False if that cannot be read, or the code is the C library's or a sanitizer's. The strings are
 * never freed. It needs far more stack than a signal handler has.
 */
bool debug_info_find(const char *module, uint64_t offset, struct source_place *place);

/* `file` as findings name it: relative to the working folder, if it lies inside it. */
const char *short_path(const char *file);
