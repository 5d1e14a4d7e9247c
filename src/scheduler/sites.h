/* Sites: the instructions of the program at which a thread can be held back. */
#pragma once

#include "scheduler/survey.h"

struct scheduler_site {
    const void *pc;
    uint32_t id; /* the same in every run of one program */
    uint32_t visits;
    struct survey_site survey;
    struct scheduler_site *next;
};

/* All that have been visited, the newest first. */
extern struct scheduler_site *sites;

/* Counts a visit. NULL if there is no room for another site. */
struct scheduler_site *site_visit(const void *pc);
