#include "cli/results/story.h"

#include <stdlib.h>

#include "cli/support/files.h"

struct order_story story_of(const struct sweep_run *run, const struct result_problem *problem)
{
    /* What only the command sees, such as a failed test, comes after all of it. */
    bool is_finding = problem && problem->serial;

    return (struct order_story){run->order.story,
                                is_finding ? problem->events_before : run->order.story_length};
}

char *describe_thread(const struct story_event *event)
{
    /* There is only one of each that has "the". */
    return starts_with(event->role, "the ") ? text_copy(event->role)
                                            : text_format("%s (%u)", event->role, event->thread);
}

struct result_note *story_notes(struct order_story story)
{
    struct result_note *notes = NULL;
    const struct story_event *event = story.events;

    for (size_t i = 0; i < story.length; i++, event = event->next) {
        char *thread = describe_thread(event);
        char *message = text_format("%zu. %s %s", i + 1, thread, event->text);

        note_add(&notes, message, event->stack);
        free(message);
        free(thread);
    }
    return notes;
}

char *describe_uncontrolled(const char *cause)
{
    return text_format("%s, so from there on the host ran the threads and the clock, and a replay "
                       "may differ",
                       cause);
}

char *describe_orders(const struct check_results *results)
{
    size_t count = results->order_count;
    size_t left = results->untried_order_count;
    struct text_stream stream;

    if (!count)
        return NULL;

    FILE *to = text_begin(&stream);
    fprintf(to, "Tried %zu order%s of the threads", count, count == 1 ? "" : "s");
    if (left)
        fprintf(to, "; %zu more look%s promising, for a larger --schedules", left,
                left == 1 ? "s" : "");
    fputc('.', to);
    return text_end(&stream);
}
