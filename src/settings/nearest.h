/* Finding the valid name that a mistyped one most likely meant. */
#pragma once

#include <stddef.h>

/* Set `typed`, offer each valid name, and read `best`. */
struct nearest_word {
    const char *typed;
    const char *best;
    size_t distance;
};

void nearest_offer(struct nearest_word *nearest, const char *candidate);
