/* Physical memory: which frames exist, which are free, and which page each one labels. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FOUR_GIB (1ULL << 32)

struct machine_page;

/* Where memory may lie. Addresses are physical, in bytes, and inclusive. */
struct frame_placement {
    uint64_t lowest;
    uint64_t highest;
    unsigned node;
    bool node_is_binding;
    bool may_use_low_reserve; /* under NOLOWMEM, if nothing higher will do */

    bool contiguous;
    uint64_t alignment; /* of a contiguous run; 0 for a page */
    uint64_t boundary;  /* a power of two whose multiples it must not straddle, or 0 */
    bool quick;         /* give up instead of searching for long */
};

/* Anywhere that ordinary memory lies, on `node` if it has room. */
static inline struct frame_placement ordinary_placement(unsigned node)
{
    return (struct frame_placement){.highest = UINT64_MAX, .node = node};
}

/* Takes up to `count` frames, no two in a row adjacent if memory allows. Returns how many. */
size_t frames_take_scattered(const struct frame_placement *placement, size_t count,
                             uint64_t *frames);

/* Takes `count` adjacent frames, or none. */
bool frames_take_run(const struct frame_placement *placement, size_t count, uint64_t *frames);

void frame_label(uint64_t frame, struct machine_page *page);
void frame_give_back(uint64_t frame);

/* Takes a frame out of RAM for good, as hot removal does. It is usable until it is given back. */
void frame_remove(uint64_t frame);

/* An entry for each frame up to the last. Sparse, so that RAM costs nothing until it is used. */
extern struct frame_labels {
    struct machine_page **pages;
    uint64_t count;
} frame_labels;

/* The label of a frame that is in use but has no page: just taken, or removed. */
#define NO_PAGE ((struct machine_page *)1)

/* NULL if the frame is free, or not RAM. */
static inline struct machine_page *frame_page(uint64_t frame)
{
    struct machine_page *page = frame < frame_labels.count ? frame_labels.pages[frame] : NULL;

    return page == NO_PAGE ? NULL : page;
}

/* -1 if the frame is not RAM. */
int frame_node(uint64_t frame);

/* One past the highest frame. */
uint64_t frames_end(void);

/* The frames that ordinary allocations can use: all of them, and the free ones. */
uint64_t frames_ordinary_total(void);
uint64_t frames_ordinary_free(void);

/* Finds the first stretch of RAM, within one node, at or above *start. False if there is none. */
bool frames_next_range(uint64_t *start, uint64_t *end);

bool frames_start(void);
void frames_stop(void);
