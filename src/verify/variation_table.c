#include "verify/variation_table.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PLACE_DIGITS = VARIATION_PLACE_BITS / 4
};

const struct variation_row variation_table[VARIATION_KINDS] = {
#define VARIATION(name, word, reach, ...) {word, reach, {__VA_ARGS__}},
#include "verify/variations.def"
#undef VARIATION
};

const char *variation_step_write(const struct variation_step *step, char text[VARIATION_STEP_SIZE])
{
    const struct variation_row *row = &variation_table[step->kind];
    char *end = text;

    if (row->reach != IN_WHOLE_RUN)
        end += sprintf(end, "%0*" PRIx64 "%s", PLACE_DIGITS, step->place, *row->word ? "-" : "");
    end += sprintf(end, "%.24s", row->word);
    if (step->choice != 1)
        end += sprintf(end, "=%u", step->choice);
    if (step->visit != 1)
        sprintf(end, "@%u", step->visit);
    return text;
}

static unsigned read_number(char **at, char mark)
{
    return **at == mark ? (unsigned)strtoul(*at + 1, at, 10) : 1;
}

static enum variation_kind read_kind(char **at)
{
    size_t length = strcspn(*at, "=@+");
    enum variation_kind kind = 0;

    while (kind < VARIATION_KINDS && (strlen(variation_table[kind].word) != length ||
                                      strncmp(variation_table[kind].word, *at, length) != 0))
        kind++;
    *at += length;
    return kind;
}

static bool read_step(char **at, struct variation_step *step)
{
    bool has_place = strspn(*at, "0123456789abcdef") == PLACE_DIGITS;

    step->place = has_place ? strtoull(*at, at, 16) : 0;
    *at += has_place && **at == '-';
    step->kind = read_kind(at);
    step->choice = read_number(at, '=');
    step->visit = read_number(at, '@');
    return step->kind < VARIATION_KINDS && step->choice && step->visit &&
           has_place == (variation_table[step->kind].reach != IN_WHOLE_RUN);
}

size_t variation_id_read(const char *id, struct variation_step steps[VARIATION_MOST_STEPS])
{
    char *at = (char *)id;

    for (size_t count = 0; count < VARIATION_MOST_STEPS && read_step(&at, &steps[count++]); at++) {
        if (*at != '+')
            return *at ? 0 : count;
    }
    return 0;
}
