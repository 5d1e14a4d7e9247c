/*
 * Things in the order in which they fall due; those due at the same time, in order of arrival. It
 * has no lock: its owner's lock guards it, so that what has been removed is certain not to expire.
 */
#pragma once

#include <bsd/sys/tree.h>
#include <stdint.h>

struct timer_entry {
    uint64_t due;
    uint64_t serial;
    RB_ENTRY(timer_entry) by_due;
};

/* Zeroed, it is empty. */
struct timer_queue {
    RB_HEAD(timer_tree, timer_entry) entries;
    uint64_t last_serial;
};

void timer_queue_add(struct timer_queue *queue, struct timer_entry *entry, uint64_t due);
void timer_queue_remove(struct timer_queue *queue, struct timer_entry *entry);

/* These give NULL if there is none. */
struct timer_entry *timer_queue_first(struct timer_queue *queue);
struct timer_entry *timer_queue_next(struct timer_entry *entry);
struct timer_entry *timer_queue_first_due(struct timer_queue *queue, uint64_t now);
