#include "settings/nearest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_COMPARED = 64
};

static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_COMPARED);
    size_t b_length = strnlen(b, LONGEST_COMPARED);
    size_t row[LONGEST_COMPARED + 1] = {0};

    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0];

        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replace =
                diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));

            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

/* The start of a name, or of one of its words, is nearer than its missing letters suggest. */
static bool abbreviates(const char *typed, const char *candidate)
{
    const char *found = strlen(typed) >= 3 ? strcasestr(candidate, typed) : NULL;

    return found && (found == candidate || !isalnum((unsigned char)found[-1]));
}

void nearest_offer(struct nearest_word *nearest, const char *candidate)
{
    size_t distance =
        abbreviates(nearest->typed, candidate) ? 1 : edit_distance(nearest->typed, candidate);

    if (!nearest->best || distance < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
