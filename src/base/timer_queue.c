#include "base/timer_queue.h"

#include <stddef.h>

static int compare(const struct timer_entry *a, const struct timer_entry *b)
{
    if (a->due != b->due)
        return a->due < b->due ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

RB_GENERATE_INTERNAL(timer_tree, timer_entry, by_due, compare, __attribute__((unused)) static)

void timer_queue_add(struct timer_queue *queue, struct timer_entry *entry, uint64_t due)
{
    entry->due = due;
    entry->serial = ++queue->last_serial;
    RB_INSERT(timer_tree, &queue->entries, entry);
}

void timer_queue_remove(struct timer_queue *queue, struct timer_entry *entry)
{
    RB_REMOVE(timer_tree, &queue->entries, entry);
}

struct timer_entry *timer_queue_first(struct timer_queue *queue)
{
    return RB_MIN(timer_tree, &queue->entries);
}

struct timer_entry *timer_queue_next(struct timer_entry *entry)
{
    return RB_NEXT(timer_tree, NULL, entry);
}

struct timer_entry *timer_queue_first_due(struct timer_queue *queue, uint64_t now)
{
    struct timer_entry *first = timer_queue_first(queue);

    return first && first->due <= now ? first : NULL;
}
