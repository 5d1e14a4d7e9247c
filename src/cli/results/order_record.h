/* What a run's record says of the order of its threads. scheduler/protocol.h has the lines. */
#pragma once

#include "cli/support/base.h"

struct result_frame;

struct story_event {
    unsigned thread; /* its number */
    const char *role;
    const char *verb;
    const char *text;
    struct result_frame *stack;
    struct story_event *prev, *next;
};

struct order_race {
    char *hold;
    unsigned rank;
    struct order_race *prev, *next;
};

struct run_order {
    struct word_list holds; /* those that took effect */
    struct order_race *races;
    struct story_event *story;
    size_t story_length;
    bool has_company;
    bool is_stretched;
    bool has_excused_failure; /* the test failed, but may only have run out of patience */
    const char *uncontrolled; /* the cause, or NULL */
};

/* False if the line is not the scheduler's. Sets `stack` to where the addresses that follow go. */
bool order_read_line(struct run_order *order, const char *keyword, char *const *fields,
                     size_t count, struct result_frame ***stack);
