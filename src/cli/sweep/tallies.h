/* The files in which runs keep their tallies: see verify/tally.h. Runs take turns with a few. */
#pragma once

#include "verify/tally.h"

struct tally_file {
    char *path;
    struct run_tally *tally;
    struct tally_file *next;
};

/* An empty one, in the workspace; all have one layout. Exits if there is no room for it. */
struct tally_file *tally_file_take(const struct tally_layout *layout);
void tally_file_give_back(struct tally_file *file);
