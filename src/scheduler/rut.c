#include "scheduler/rut.h"

#include "base/hash.h"
#include "scheduler/protocol.h"
#include "scheduler/stuck.h"
#include "verify/sanitizer.h"

/* Effort is in the host's time for a load or a store, which is about 10 ns. */
enum {
    EFFORT_OF_A_PASS = 20,
    EFFORT_OF_A_SWITCH = 300,
    EFFORT_OF_A_RUT = 1 << 27, /* with the usual patience */
    EFFORT_OF_A_SPELL = 1 << 19,
    MOST_SPELLS_WITH_NEWS = 8, /* then the run is left alone, since following slows it */
    ROUNDS_BETWEEN_LOOKS = 31, /* at the owner's pointers */
    ACCESSES_BETWEEN_LOOKS = 257,
    MOVES_OF_A_WALK = 16, /* leftovers in a frame reach a new extreme only a few times */
    MOST_MARKS = 1 << 14,
    MOST_PROBES = 16,
    FIRST_LEAP = 100 * MICROSECOND
};

/* The least value that something has had. */
struct mark {
    uint64_t key;
    uint64_t least;
    uint64_t effort; /* when it got there */
    unsigned moves;
};

bool rut_is_sought;

static struct {
    uint64_t news_effort; /* of the latest news */
    uint64_t spell_end;
    unsigned spells_with_news;
    bool is_half_way;
    uint64_t known_since; /* or 0 */
} search;

static struct mark marks[MOST_MARKS];

static uint64_t effort(void)
{
    return scheduler.effort + scheduler.switches * EFFORT_OF_A_SWITCH;
}

static uint64_t effort_of_a_rut(void)
{
    return EFFORT_OF_A_RUT * patience_seconds() / USUAL_PATIENCE_SECONDS;
}

/* What ran before may have been outside the loops. */
static void forget_owners(void)
{
    EACH_THREAD(thread)
    thread->owner_in_rut = (struct loop_owner){0};
}

static void note_news(void)
{
    search.news_effort = effort();
    search.is_half_way = false;
    search.known_since = 0;
    if (search.news_effort < search.spell_end)
        return;
    search.spell_end = search.news_effort + EFFORT_OF_A_SPELL;
    rut_is_sought = ++search.spells_with_news <= MOST_SPELLS_WITH_NEWS;
    forget_owners();
}

/* Code without hooks may be counting, and so may Pinion's own, where it calls the driver. */
static bool is_every_loop_seen(void)
{
    EACH_THREAD(thread)
    {
        if (thread->owner_in_rut.frame && !thread->owner_in_rut.head)
            return false;
    }
    return scheduler_sees_comparisons;
}

void rut_review(void)
{
    uint64_t quiet = effort() - search.news_effort;

    scheduler.effort += EFFORT_OF_A_PASS;
    if (is_in_a_rut())
        scheduler.now += FIRST_LEAP + (scheduler.now - search.known_since) / 32;
    if (is_in_a_rut() || quiet < effort_of_a_rut() / 2)
        return;
    if (!rut_is_sought) {
        memset(marks, 0, sizeof marks);
        search.spells_with_news = 0;
        note_news();
    } else if (!search.is_half_way) {
        search.is_half_way = true;
        forget_owners();
    } else if (!is_every_loop_seen() && quiet >= effort_of_a_rut()) {
        search.spells_with_news = MOST_SPELLS_WITH_NEWS;
        note_news();
    } else if (quiet >= effort_of_a_rut()) {
        search.known_since = scheduler.now;
    }
}

/* NULL if the table has no room, and then all is news. */
static struct mark *mark_of(uint64_t key)
{
    for (size_t i = 0; i < MOST_PROBES; i++) {
        struct mark *mark = &marks[(key + i) % MOST_MARKS];

        if (!mark->key)
            *mark = (struct mark){key, UINT64_MAX, effort()};
        if (mark->key == key)
            return mark;
    }
    return NULL;
}

static void note_value(uint64_t key, uint64_t value, unsigned moves_of_news)
{
    struct mark *mark = mark_of(key);

    if (mark && value >= mark->least)
        return;
    if (!mark || ++mark->moves >= moves_of_news)
        note_news();
    if (mark)
        mark->least = value;
}

static void note_pointer(const void *variable, uintptr_t value)
{
    /* The sanitizer gives a function's variables another address in each call. */
    value = (uintptr_t)real_stack_address((const void *)value);
    note_value(hash_mix(1, (uintptr_t)variable), value, MOVES_OF_A_WALK);
    note_value(hash_mix(2, (uintptr_t)variable), ~value, MOVES_OF_A_WALK);
}

static uint64_t key_of_place(const void *site)
{
    return hash_mix(hash_mix(0, (uintptr_t)stack_walked()), (uintptr_t)site);
}

/* Between two rounds, what a round has allocated for itself is free again, and so does not count.
 */
__attribute__((no_sanitize("address"))) static void look_at_variables(void)
{
    struct frame_variables variables = variables_of_caller();

    for (const uintptr_t *word = variables.start; word < variables.end; word++) {
        if (is_like_an_address(*word) && !first_poisoned((const void *)*word, 1))
            note_pointer(word, *word);
    }
}

void rut_note_step(struct scheduler_thread *self, const struct program_step *step)
{
    static unsigned rounds, accesses;
    struct loop_owner *owner = &self->owner_in_rut;

    if (step->kind == STEP_CALL)
        note_value(key_of_place(NULL), 0, 1);
    if (!owner_note_step(owner, self, step->kind))
        return;
    if (step->pc == owner->head && ++rounds % ROUNDS_BETWEEN_LOOKS == 0)
        look_at_variables();
    /* With optimisation a pointer stays in a register. */
    if (is_like_an_address((uintptr_t)step->address) && ++accesses % ACCESSES_BETWEEN_LOOKS == 0)
        note_pointer(owner->frame, (uintptr_t)step->address);
}

void rut_note_comparison(const void *site, uint64_t gap)
{
    struct mark *mark = mark_of(key_of_place(site));

    if (mark && gap >= mark->least)
        return;

    /* With effort at its cheapest, sides that cannot meet in this are past any run's time limit. */
    double reach = (double)patience_seconds() * SECOND / 4;
    if (!mark ||
        (double)gap / (double)(mark->least - gap) * (double)(effort() - mark->effort) < reach)
        note_news();
    if (mark)
        *mark = (struct mark){mark->key, gap, effort()};
}

bool is_in_a_rut(void)
{
    return search.known_since;
}

bool rut_has(const struct scheduler_thread *thread)
{
    return is_in_a_rut() && thread->owner_in_rut.head;
}
