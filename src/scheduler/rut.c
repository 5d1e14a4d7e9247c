#include "scheduler/rut.h"

#include "scheduler/news.h"
#include "scheduler/protocol.h"
#include "scheduler/stuck.h"

/* Effort is in the host's time for a load or a store, which is about 10 ns. */
enum {
    EFFORT_OF_A_PASS = 20,
    EFFORT_OF_A_SWITCH = 300,
    EFFORT_OF_A_RUT = 1 << 27, /* with the usual patience */
    EFFORT_OF_A_SPELL = 1 << 19,
    MOST_SPELLS_WITH_NEWS = 8, /* then the run is left alone, since following slows it */
    LEAST_TIME_OF_EFFORT = 4,  /* in nanoseconds, on a fast host */
    FIRST_LEAP = 100 * MICROSECOND
};

bool rut_is_sought;

static struct {
    uint64_t news_effort; /* of the latest news */
    uint64_t spell_end;
    unsigned spells_with_news;
    bool is_half_way;
    uint64_t known_since; /* or 0 */
} search;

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
        news_forget();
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

void rut_note_news(void)
{
    if (rut_is_sought)
        note_news();
}

void rut_note_step(struct scheduler_thread *self, const struct program_step *step)
{
    if (is_new_step(self, step))
        note_news();
}

void rut_note_comparison(const void *site, uint64_t gap)
{
    if (is_new_comparison(site, gap, effort(), patience_seconds() * SECOND / LEAST_TIME_OF_EFFORT))
        note_news();
}

bool is_in_a_rut(void)
{
    return search.known_since;
}

bool rut_has(const struct scheduler_thread *thread)
{
    return is_in_a_rut() && thread->owner_in_rut.head;
}
