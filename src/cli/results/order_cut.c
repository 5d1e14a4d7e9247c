#include "cli/results/order_cut.h"

#include <string.h>
#include <sys/param.h>

#include "cli/support/files.h"
#include "scheduler/protocol.h"

enum {
    MOST_PARTS = 16,
    MOST_TRIALS = 100 /* for one problem */
};

struct order_cut {
    const struct result_problem *problem;
    struct machine_result *machine;
    const struct sweep_run *best;
    size_t parts; /* that the next trials split its holds into */
    size_t trial_count;
    struct order_cut *prev, *next;
};

void order_add(struct sweep_variation **wave, struct machine_result *machine, const char *id)
{
    struct sweep_variation *order = allocate(sizeof *order);

    *order = (struct sweep_variation){.id = id,
                                      .step = {.kind = VARIATION_ORDER, .choice = 1},
                                      .subject = "the threads",
                                      .machine = machine,
                                      .after = machine->runs};
    DL_APPEND(*wave, order);
}

static bool is_seeded(const struct sweep_run *run)
{
    return run->schedule && !strchr(run->schedule, '@');
}

/* A plain run costs nothing; and a seed more than its holds, since it tells no story. */
static size_t cost_of(const struct sweep_run *run)
{
    return run->schedule ? 2 * run->order.holds.count + 1 + is_seeded(run) : 0;
}

static bool is_same_problem(const struct result_problem *one, const struct result_problem *other)
{
    return same_text(one->rule, other->rule) && same_line(one->stack, other->stack);
}

static void learn_problem(struct order_cuts *cuts, struct machine_result *machine,
                          const struct sweep_run *run, const struct result_problem *problem)
{
    struct order_cut *cut = cuts->cuts;

    while (cut && !is_same_problem(cut->problem, problem))
        cut = cut->next;
    if (!cut) {
        cut = allocate(sizeof *cut);
        DL_APPEND(cuts->cuts, cut);
    } else if (cost_of(run) >= cost_of(cut->best)) {
        return;
    }
    cut->problem = problem;
    cut->machine = machine;
    cut->best = run;
    cut->parts = 2;
}

void cuts_learn(struct order_cuts *cuts, struct machine_result *machine,
                const struct sweep_run *run)
{
    for (const struct result_problem *problem = run->problems; problem; problem = problem->next) {
        if (!run->timed_out && !problem->suppressed_by)
            learn_problem(cuts, machine, run, problem);
    }
}

/* The holds from `first` up to `end`; or all the others. */
static void add_trial(struct order_cut *cut, size_t first, size_t end, bool takes_others,
                      struct sweep_variation **wave)
{
    const struct word_list *holds = &cut->best->order.holds;
    const char *separator = "";
    struct text_stream stream;
    FILE *to = text_begin(&stream);

    for (size_t i = 0; i < MIN(holds->count, MOST_HOLDS); i++) {
        if ((i >= first && i < end) == takes_others)
            continue;
        fprintf(to, "%s%s", separator, holds->items[i]);
        separator = "+";
    }
    order_add(wave, cut->machine, text_end(&stream));
    cut->trial_count++;
}

static void add_trials(struct order_cut *cut, struct sweep_variation **wave)
{
    size_t count = MIN(cut->best->order.holds.count, MOST_HOLDS);
    size_t parts = MIN(cut->parts, count);

    if (!count || !cut->parts || cut->trial_count >= MOST_TRIALS)
        return;
    if (is_seeded(cut->best) && cut->parts == 2)
        add_trial(cut, 0, count, false, wave);
    for (size_t i = 0; parts > 1 && i < parts; i++) {
        add_trial(cut, i * count / parts, (i + 1) * count / parts, false, wave);
        if (parts > 2)
            add_trial(cut, i * count / parts, (i + 1) * count / parts, true, wave);
    }
    cut->parts = parts == count || parts == MOST_PARTS ? 0 : 2 * parts;
}

void cuts_next_wave(struct order_cuts *cuts, struct sweep_variation **wave)
{
    for (struct order_cut *cut = cuts->cuts; cut; cut = cut->next)
        add_trials(cut, wave);
}

void defect_prefer_shortest_order(struct result_defect *defect)
{
    struct defect_sighting *best = defect->sightings;

    if (!best->run->schedule)
        return;
    for (struct defect_sighting *seen = best; seen; seen = seen->next) {
        if (seen->run->schedule && cost_of(seen->run) < cost_of(best->run))
            best = seen;
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in the list */
    DL_DELETE(defect->sightings, best);
    DL_PREPEND(defect->sightings, best);
    for (struct result_problem *own = best->run->problems; own; own = own->next) {
        if (is_same_problem(own, defect->problem) && !own->is_leak) {
            defect->problem = own;
            break;
        }
    }
}
