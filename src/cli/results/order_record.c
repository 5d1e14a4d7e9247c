#include "cli/results/order_record.h"

#include <stdlib.h>
#include <utlist.h>

static void add_race(struct run_order *order, char *const *fields)
{
    struct order_race *race = allocate(sizeof *race);

    *race = (struct order_race){text_copy(fields[0]), (unsigned)strtoul(fields[1], NULL, 10)};
    DL_APPEND(order->races, race);
}

static struct story_event *add_event(struct run_order *order, char *const *fields)
{
    struct story_event *event = allocate(sizeof *event);

    *event = (struct story_event){(unsigned)strtoul(fields[0], NULL, 10), text_copy(fields[1]),
                                  text_copy(fields[2]), text_copy(fields[3])};
    DL_APPEND(order->story, event);
    order->story_length++;
    return event;
}

bool order_read_line(struct run_order *order, const char *keyword, char *const *fields,
                     size_t count, struct result_frame ***stack)
{
    if (same_text(keyword, "held") && count >= 1)
        words_add(&order->holds, text_copy(fields[0]));
    else if (same_text(keyword, "race") && count >= 2)
        add_race(order, fields);
    else if (same_text(keyword, "story") && count >= 4)
        *stack = &add_event(order, fields)->stack;
    else if (same_text(keyword, "uncontrolled") && count >= 1)
        order->uncontrolled = text_copy(fields[0]);
    else if (same_text(keyword, "company"))
        order->has_company = true;
    else if (same_text(keyword, "stretched"))
        order->is_stretched = true;
    else
        return false;
    return true;
}
