/*
 * Each space has an axis, which is cut wherever a range starts or ends. The stretches between cuts
 * share one scale in all spaces, but none is too thin to see, and an empty one is drawn as a break.
 * So one stray byte shows beside a megabyte, and so does an address that is 4 GiB off.
 */
#include "cli/report/picture.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "cli/report/markup.h"

/* As parts of the width that the fullest space would have without them. */
#define LEAST_WIDTH 0.03
#define BREAK_WIDTH 0.07

enum {
    MOST_CUTS = 64
};

/* A range may end at 2^64, or claim to end beyond it. */
typedef unsigned __int128 position;

struct axis {
    const char *space;
    const char *viewer;
    const struct result_range *ranges; /* of all spaces */
    position cuts[MOST_CUTS];
    double x[MOST_CUTS]; /* of each cut; in the end, in percent */
    size_t count;
};

/* The axis' first range after `last`, which may be NULL. */
static const struct result_range *next_on(const struct axis *axis, const struct result_range *last)
{
    const struct result_range *range = last ? last->next : axis->ranges;

    while (range && !same_text(range->space, axis->space))
        range = range->next;
    return range;
}

static position end_of(const struct result_range *range)
{
    return (position)range->start + range->length;
}

static void add_cut(struct axis *axis, position cut)
{
    size_t at = 0;

    while (at < axis->count && axis->cuts[at] < cut)
        at++;
    if (axis->count == MOST_CUTS || (at < axis->count && axis->cuts[at] == cut))
        return;
    for (size_t i = axis->count++; i > at; i--)
        axis->cuts[i] = axis->cuts[i - 1];
    axis->cuts[at] = cut;
}

/* A stretch is known by the cut at its start. */
static bool covers(const struct axis *axis, const struct result_range *range, size_t stretch)
{
    return range->start <= axis->cuts[stretch] && axis->cuts[stretch] < end_of(range);
}

static bool is_access(const struct result_range *range)
{
    return same_text(range->role, "access");
}

/* A `role` of NULL stands for any. */
static bool is_covered(const struct axis *axis, size_t stretch, const char *role)
{
    for (const struct result_range *range = next_on(axis, NULL); range;
         range = next_on(axis, range)) {
        if ((!role || same_text(range->role, role)) && covers(axis, range, stretch))
            return true;
    }
    return false;
}

static bool is_break(const struct axis *axis, size_t stretch)
{
    return !is_covered(axis, stretch, NULL);
}

static uint64_t bytes_in(const struct axis *axis, size_t stretch)
{
    return (uint64_t)(axis->cuts[stretch + 1] - axis->cuts[stretch]);
}

/* Cuts the axis, and returns how many bytes its ranges cover. */
static double measure(struct axis *axis)
{
    double covered = 0;

    for (const struct result_range *range = next_on(axis, NULL); range;
         range = next_on(axis, range)) {
        add_cut(axis, range->start);
        add_cut(axis, end_of(range));
    }
    for (size_t i = 0; i + 1 < axis->count; i++)
        covered += is_break(axis, i) ? 0 : (double)bytes_in(axis, i);
    return covered;
}

/* Places the cuts, and returns the width. */
static double spread(struct axis *axis, double most_bytes)
{
    double x = 0;

    for (size_t i = 0; i + 1 < axis->count; i++) {
        x += is_break(axis, i) ? BREAK_WIDTH
                               : MAX(LEAST_WIDTH, (double)bytes_in(axis, i) / most_bytes);
        axis->x[i + 1] = x;
    }
    return x;
}

static void lay_out(struct axis *axes, size_t count)
{
    double most_bytes = 1;
    double widest = LEAST_WIDTH;

    for (size_t i = 0; i < count; i++) {
        double bytes = measure(&axes[i]);

        most_bytes = MAX(most_bytes, bytes);
    }
    for (size_t i = 0; i < count; i++) {
        double width = spread(&axes[i], most_bytes);

        widest = MAX(widest, width);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t cut = 0; cut < axes[i].count; cut++)
            axes[i].x[cut] *= 100 / widest;
    }
}

static bool has_object(const struct axis *axis)
{
    for (const struct result_range *range = next_on(axis, NULL); range;
         range = next_on(axis, range)) {
        if (!is_access(range))
            return true;
    }
    return false;
}

/* Whether this stretch of `range` misses the memory that it is shown against. */
static bool is_stray(const struct axis *axis, const struct result_range *range, size_t stretch)
{
    return is_access(range) && covers(axis, range, stretch) && has_object(axis) &&
           !is_covered(axis, stretch, "memory");
}

static void draw_stretch(FILE *to, const struct axis *axis, size_t stretch, const char *style)
{
    markup(to, "<rect class=\"%s\"", style);
    fprintf(to, " x=\"%.2f%%\" y=\"4\" width=\"%.2f%%\" height=\"16\"/>", axis->x[stretch],
            axis->x[stretch + 1] - axis->x[stretch]);
}

static void draw_range(FILE *to, const struct axis *axis, const struct result_range *range)
{
    fputs("<svg aria-hidden=\"true\">", to);
    for (size_t i = 0; i + 1 < axis->count; i++) {
        if (is_break(axis, i))
            draw_stretch(to, axis, i, "break");
        else if (is_stray(axis, range, i))
            draw_stretch(to, axis, i, "stray");
        else if (covers(axis, range, i))
            draw_stretch(to, axis, i, range->role);
    }
    for (size_t i = 0; i < axis->count; i++)
        fprintf(to, "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>", axis->x[i], axis->x[i]);
    fputs("</svg>", to);
}

static void write_range(FILE *to, const struct axis *axis, const struct result_range *range)
{
    uint64_t stray = 0;

    for (size_t i = 0; i + 1 < axis->count; i++)
        stray += is_stray(axis, range, i) ? bytes_in(axis, i) : 0;
    markup(to, "<td>%s%s", range->label, same_text(range->role, "ended") ? ", ended" : "");
    if (stray)
        fprintf(to, " <b class=\"error\">%" PRIu64 " %s</b>", stray,
                stray == 1 ? "byte misses" : "bytes miss");
    fputs("</td><td class=\"bar\">", to);
    draw_range(to, axis, range);
    fprintf(to, "</td><td class=\"number\">0x%" PRIx64 "</td><td class=\"number\">%" PRIu64 "</td>",
            range->start, range->length);
}

/* The memory first, then what was done to it. */
static void write_space(FILE *to, const struct axis *axis)
{
    markup(to, "<tbody class=\"%s\"><tr><th colspan=\"4\">%s <span>%s</span></th></tr>\n",
           axis->space, axis->space, axis->viewer);
    for (int accesses = 0; accesses <= 1; accesses++) {
        for (const struct result_range *range = next_on(axis, NULL); range;
             range = next_on(axis, range)) {
            if (is_access(range) != accesses)
                continue;
            fputs("<tr>", to);
            write_range(to, axis, range);
            fputs("</tr>\n", to);
        }
    }
    fputs("</tbody>\n", to);
}

void picture_write(FILE *to, const struct result_range *ranges)
{
    struct axis axes[] = {
        {"virtual", "as the driver sees it", ranges},
        {"physical", "in RAM", ranges},
        {"logical", "as the device sees it", ranges},
    };

    if (!ranges)
        return;
    lay_out(axes, COUNT_OF(axes));
    fputs("<figure><table><thead><tr><td colspan=\"2\"></td><th class=\"number\">start</th>"
          "<th class=\"number\">bytes</th></tr></thead>\n",
          to);
    for (size_t i = 0; i < COUNT_OF(axes); i++) {
        if (axes[i].count)
            write_space(to, &axes[i]);
    }
    fputs("</table><figcaption>", to);
    while (ranges && !is_access(ranges))
        ranges = ranges->next;
    if (ranges)
        fputs("Amber is what was asked for, and red the part of it that misses. ", to);
    fputs("Thin parts are widened, and grey gaps are not to scale.</figcaption></figure>\n", to);
}
