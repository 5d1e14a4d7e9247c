/*
 * The tally of a run: the places and the blocks of code that it reached. It changes too often for
 * the record, so it is a file that the command and the run both map, which $PINION_TALLY names.
 * Like the record, it is whole up to a crash.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "verify/variation_table.h"

#define TALLY_VARIABLE "PINION_TALLY"

enum {
    TALLY_MOST_PLACES = 16384,
    TALLY_SUBJECT_SIZE = 60,
};

/* Each process of a run that forks may list a place again. */
struct tally_place {
    uint64_t place;
    uint32_t visits;
    uint32_t choices;
    uint8_t kind;
    bool follows_variation; /* first reached after all of the run's steps */
    char subject[TALLY_SUBJECT_SIZE];
};

struct run_tally {
    bool was_opened;
    unsigned place_room;     /* up to TALLY_MOST_PLACES; 0 if no places are wanted */
    atomic_uint place_count; /* above place_room, if some found none */
    struct tally_place places[];
};

bool tally_is_open(void);

/* Counts a visit, unless there is no tally. One thread at a time. */
void tally_visit(uint64_t place, enum variation_kind kind, const char *subject, unsigned choices,
                 bool follows_variation);
