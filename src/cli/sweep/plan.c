#include "cli/sweep/plan.h"

#include <stdlib.h>

#include "base/hash.h"

enum {
    WAVE_SHARE = 128 /* the most of the budget that one kind gets in a wave */
};

/* In the order in which they get a run. */
enum rank {
    RANK_ALWAYS,        /* a place of a plain run, varied on no machine yet; outside the budget */
    RANK_NEW_CODE,      /* tried on no machine, at a place that has led to new code */
    RANK_UNTRIED,       /* tried on no machine */
    RANK_NEW_CODE_HERE, /* a first visit that led to new code on another machine */
    RANK_FIRST_VISIT,
    RANK_REST,
    RANK_NEVER /* after a hang there, another run would most likely wait out the time limit too */
};

/* What is known of a place on one machine, or on all; or of one step, on all. */
struct plan_fact {
    UT_hash_handle hh;
    struct fact_key {
        const char *machine;
        uint64_t place;
        uint64_t kind;
        unsigned choice, visit;
    } key;
    bool was_offered;
    bool was_tried;
    bool leads_to_new_code;
    bool has_hung;
};

struct sweep_plan {
    struct plan_fact *facts;
    struct sweep_variation *waiting[VARIATION_KINDS];
    size_t budget;
};

struct sweep_plan *plan_new(size_t budget)
{
    struct sweep_plan *plan = allocate(sizeof *plan);

    plan->budget = budget;
    return plan;
}

static struct plan_fact *find_fact(const struct sweep_plan *plan, struct fact_key key)
{
    struct plan_fact *fact;

    HASH_FIND(hh, plan->facts, &key, sizeof key, fact);
    return fact;
}

static struct plan_fact *need_fact(struct sweep_plan *plan, struct fact_key key)
{
    struct plan_fact *fact = find_fact(plan, key);

    if (fact)
        return fact;
    fact = allocate(sizeof *fact);
    fact->key = key;
    HASH_ADD(hh, plan->facts, key, sizeof key, fact);
    if (!HASH_ADDED(fact))
        die("out of memory");
    return fact;
}

static struct plan_fact *of_place(struct sweep_plan *plan, const struct variation_step *step)
{
    return need_fact(plan, (struct fact_key){NULL, step->place, step->kind, 0, 0});
}

static struct plan_fact *of_step(struct sweep_plan *plan, const struct variation_step *step)
{
    return need_fact(plan,
                     (struct fact_key){NULL, step->place, step->kind, step->choice, step->visit});
}

static struct fact_key on_machine(const struct sweep_run *run, const struct tally_place *place)
{
    return (struct fact_key){run->machine, place->place, place->kind, 0, 0};
}

void plan_read_tally(const struct sweep_plan *plan, const struct sweep_run *run,
                     const struct run_tally *tally, struct run_news *news)
{
    size_t count = tally->place_count < tally->layout.place_room ? tally->place_count
                                                                 : tally->layout.place_room;
    const struct variation_step *own = run->fault ? &run->fault->step : NULL;

    news->places = reallocate(NULL, (count + 1) * sizeof *news->places);
    for (const struct tally_place *place = tally->places; place < tally->places + count; place++) {
        if (own && place->place == own->place && place->kind == own->kind)
            news->own_visits = place->visits;
        else if (place->follows_variation && place->kind < VARIATION_KINDS &&
                 !find_fact(plan, on_machine(run, place)))
            news->places[news->place_count++] = *place;
    }
    news->places = reallocate(news->places, (news->place_count + 1) * sizeof *news->places);
}

/* `like` has all but the id. */
static void offer(struct sweep_plan *plan, const struct sweep_variation *like)
{
    const struct sweep_variation *before = like->after->fault;
    char step[VARIATION_STEP_SIZE];

    if (before && before->step_count == VARIATION_MOST_STEPS)
        return;

    struct sweep_variation *variation = allocate(sizeof *variation);
    *variation = *like;
    variation->step_count = before ? before->step_count + 1 : 1;
    variation->id = text_format("%s%s%s", before ? before->id : "", before ? "+" : "",
                                variation_step_write(&like->step, step));
    DL_APPEND(plan->waiting[like->step.kind], variation);
}

static void offer_place(struct sweep_plan *plan, struct machine_result *machine,
                        const struct sweep_run *run, const struct tally_place *place)
{
    const unsigned visits[] = {1, 2, place->visits};
    size_t most = variation_table[place->kind].reach == AT_THREE_VISITS ? COUNT_OF(visits) : 1;
    struct sweep_variation like = {
        .subject = text_format("%.*s", TALLY_SUBJECT_SIZE, place->subject),
        .visit_count = place->visits,
        .machine = machine,
        .after = run,
    };

    for (size_t i = 0; i < most && i < place->visits; i++) {
        for (unsigned choice = 1; choice <= place->choices; choice++) {
            like.step = (struct variation_step){place->place, place->kind, choice, visits[i]};
            offer(plan, &like);
        }
    }
}

/* A failure that adds a visit to its own place has been retried, and only it reaches that visit. */
static void offer_retry(struct sweep_plan *plan, const struct sweep_run *run, unsigned visits)
{
    struct sweep_variation like = *run->fault;

    if (variation_table[like.step.kind].reach != AT_THREE_VISITS || visits <= like.visit_count ||
        (like.step.visit > 1 && !like.is_retry))
        return;
    like.after = run;
    like.visit_count = visits;
    like.is_retry = true;
    like.step.visit++;
    offer(plan, &like);
}

static void learn_places(struct sweep_plan *plan, struct machine_result *machine,
                         const struct sweep_run *run, const struct run_news *news)
{
    for (size_t i = 0; i < news->place_count; i++) {
        const struct tally_place *place = &news->places[i];
        struct variation_step step = {place->place, place->kind};

        if (find_fact(plan, on_machine(run, place)))
            continue;
        need_fact(plan, on_machine(run, place));

        struct plan_fact *known = of_place(plan, &step);
        known->leads_to_new_code |= run->fault && news->has_new_code;
        if (!known->was_offered || variation_table[place->kind].reach != ON_ONE_MACHINE)
            offer_place(plan, machine, run, place);
        known->was_offered = true;
    }
}

void plan_learn(struct sweep_plan *plan, struct machine_result *machine,
                const struct sweep_run *run, struct run_news *news)
{
    if (run->fault) {
        struct plan_fact *place = of_place(plan, &run->fault->step);

        place->leads_to_new_code |= news->has_new_code || news->place_count;
        place->has_hung |= run->timed_out;
    }
    /* After a hang, most runs that follow from it would only wait out the time limit too. */
    if (!run->timed_out) {
        learn_places(plan, machine, run, news);
        if (run->fault)
            offer_retry(plan, run, news->own_visits);
    }
    free(news->places);
}

static enum rank rank_of(struct sweep_plan *plan, const struct sweep_variation *variation)
{
    const struct plan_fact *place = of_place(plan, &variation->step);
    bool is_first = variation_is_first(variation);

    if (place->has_hung)
        return RANK_NEVER;
    if (!of_step(plan, &variation->step)->was_tried) {
        if (is_first && variation->step_count == 1)
            return RANK_ALWAYS;
        return place->leads_to_new_code ? RANK_NEW_CODE : RANK_UNTRIED;
    }
    if (variation->step.visit > 1)
        return RANK_REST;
    return place->leads_to_new_code ? RANK_NEW_CODE_HERE : RANK_FIRST_VISIT;
}

/* Moves variations of one kind and rank to the wave until they cost `share`. Returns their cost. */
static size_t take(struct sweep_plan *plan, enum variation_kind kind, enum rank rank, size_t share,
                   struct sweep_variation **wave)
{
    struct sweep_variation *variation;
    struct sweep_variation *next;
    size_t spent = 0;

    DL_FOREACH_SAFE (plan->waiting[kind], variation, next) {
        size_t cost = rank == RANK_ALWAYS ? 0 : variation->machine->run_cost;

        if (spent >= share)
            break;
        if (cost > plan->budget || rank_of(plan, variation) != rank)
            continue;
        of_step(plan, &variation->step)->was_tried = true;
        DL_DELETE(plan->waiting[kind], variation);
        DL_APPEND(*wave, variation);
        plan->budget -= cost;
        spent += cost;
    }
    return spent;
}

struct sweep_variation *plan_next_wave(struct sweep_plan *plan)
{
    struct sweep_variation *wave = NULL;

    for (enum variation_kind kind = 0; kind < VARIATION_KINDS; kind++)
        take(plan, kind, RANK_ALWAYS, SIZE_MAX, &wave);
    if (wave)
        return wave;
    /* Each kind has a share, so that a numerous one cannot use up the budget alone. */
    for (enum variation_kind kind = 0; kind < VARIATION_KINDS; kind++) {
        size_t share = (plan->budget + VARIATION_KINDS - 1) / VARIATION_KINDS;

        share = share < WAVE_SHARE ? share : WAVE_SHARE;
        for (size_t rank = RANK_NEW_CODE, spent = 0; rank < RANK_NEVER && spent < share; rank++)
            spent += take(plan, kind, rank, share - spent, &wave);
    }
    return wave;
}

void plan_conclude(struct sweep_plan *plan, struct check_results *results)
{
    for (enum variation_kind kind = 0; kind < VARIATION_KINDS; kind++) {
        for (struct sweep_variation *left = plan->waiting[kind]; left; left = left->next) {
            left->machine->untried_count++;
            results->untried_count++;
            results->is_budget_spent |= rank_of(plan, left) != RANK_NEVER;
        }
    }
}
