/*
 * Microsoft's linker merges inline functions, and variables with no initialiser. Neither is asked
 * for until it is needed: the one would hide real duplicates, and ASan cannot guard the other.
 */
#pragma once

#include <stdbool.h>

#define ALLOW_DUPLICATES "-Wl,--allow-multiple-definition"

struct link_merges {
    bool variables; /* compile with -fcommon */
    bool functions; /* link with ALLOW_DUPLICATES */
};

/* Reads what the linker said in the C locale. Returns whether it has turned on one more of them. */
bool merge_duplicates(struct link_merges *merges, const char *output);
