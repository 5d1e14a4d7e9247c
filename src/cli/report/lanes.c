#include "cli/report/lanes.h"

#include <stdlib.h>

#include "cli/report/markup.h"

struct lane {
    const struct story_event *first;
    bool is_held;
};

static struct lane *lane_of(struct lane *lanes, const struct story_event *event)
{
    while (lanes->first && lanes->first->thread != event->thread)
        lanes++;
    if (!lanes->first)
        lanes->first = event;
    return lanes;
}

static void write_cell(FILE *to, const char *style, const char *text,
                       const struct result_frame *place)
{
    markup(to, "<td class=\"%s\">%s", style, text);
    if (place) {
        markup(to, "<br><code>%s", place->file);
        fprintf(to, ":%d</code>", place->line);
        markup(to, " <span class=\"quiet\">in %s</span>", place->function);
    }
    fputs("</td>", to);
}

static void write_event(FILE *to, struct lane *lanes, const struct story_event *event)
{
    struct lane *own = lane_of(lanes, event);

    own->is_held = same_text(event->verb, "held");
    fputs("<tr>", to);
    for (const struct lane *lane = lanes; lane->first; lane++) {
        if (lane == own)
            write_cell(to, own->is_held ? "held" : "ran", event->text, event->stack);
        else
            write_cell(to, lane->is_held ? "held" : "idle", "", NULL);
    }
    fputs("</tr>\n", to);
}

void lanes_write(FILE *to, struct order_story story, const struct result_problem *problem)
{
    if (!story.length)
        return;

    struct lane *lanes = allocate((story.length + 1) * sizeof *lanes);
    const struct story_event *event = story.events;
    size_t count = 0;

    for (size_t i = 0; i < story.length; i++, event = event->next)
        lane_of(lanes, event);
    fputs("<table class=\"lanes\">\n<tr>", to);
    for (; lanes[count].first; count++) {
        char *thread = describe_thread(lanes[count].first);

        markup(to, "<th>%s</th>", thread);
        free(thread);
    }
    fputs("</tr>\n", to);
    event = story.events;
    for (size_t i = 0; i < story.length; i++, event = event->next)
        write_event(to, lanes, event);
    fprintf(to, "<tr><td class=\"outcome\" colspan=\"%zu\">", count);
    markup(to, "%s</td></tr>\n</table>\n", problem->message);
    free(lanes);
}
