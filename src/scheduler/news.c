#include "scheduler/news.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "scheduler/thread.h"
#include "verify/sanitizer.h"

enum {
    SEEN_WORDS = 1 << 16,
    MOST_COMPARISONS = 1 << 14,
    MOST_PROBES = 16,
    MOST_FILES = 256,
    PART_OF_MEMORY = 1024,
    /* Primes, so that the looks do not keep step with a loop. */
    ROUNDS_BETWEEN_LOOKS = 31,
    STEPS_BETWEEN_LOOKS = 257
};

static uint64_t seen[SEEN_WORDS]; /* bits, by hash */

static struct comparison {
    uint64_t place;
    uint64_t gap;
    uint64_t effort; /* when it got there */
} comparisons[MOST_COMPARISONS];

void news_forget(void)
{
    memset(seen, 0, sizeof seen);
    memset(comparisons, 0, sizeof comparisons);
}

static bool is_first(uint64_t hash)
{
    return hash_bits_add(seen, SEEN_WORDS, hash);
}

static uint64_t hash_of_place(const void *site)
{
    return hash_mix(hash_mix(0, (uintptr_t)stack_walked()), (uintptr_t)site);
}

static bool is_new_pointer(const void *pointer)
{
    if (!is_like_an_address((uintptr_t)pointer) ||
        !is_first(hash_mix(0, (uintptr_t)pointer / PART_OF_MEMORY)))
        return false;
    /* The sanitizer gives a function's variables another address in each call. */
    if (real_stack_address(pointer) != pointer)
        return false;
    /* It may be dangling, or a count that lies over half of an old pointer. */
    return !first_poisoned(pointer, 1) && is_readable(pointer);
}

__attribute__((no_sanitize("address"))) static bool has_new_variable(void)
{
    struct frame_variables variables = variables_of_caller();
    bool has_new = false;

    for (const uintptr_t *word = variables.start; word < variables.end; word++)
        has_new |= is_new_pointer((const void *)*word);
    return has_new;
}

/*
 * What a round allocates for itself is no news. So the owner's variables are looked at only between
 * rounds, and nothing of the driver's when a loop has it serve a request.
 */
bool is_new_step(struct scheduler_thread *self, const struct program_step *step)
{
    static unsigned rounds, steps;
    bool is_owners = owner_note_step(&self->owner_in_rut, self, step->kind);

    if (step->kind == STEP_CALL)
        return is_first(hash_of_place(NULL));
    if (step->kind != STEP_BLOCK && step->kind != STEP_ACCESS)
        return false;
    if (step->pc == self->owner_in_rut.head && ++rounds % ROUNDS_BETWEEN_LOOKS == 0 &&
        has_new_variable())
        return true;
    if (++steps % STEPS_BETWEEN_LOOKS)
        return false;
    if (is_owners)
        return is_new_pointer(step->address);
    if (scheduler.kernel && scheduler.kernel->view().callback)
        return false;
    return has_new_variable() || is_new_pointer(step->address);
}

/* Its row, or an empty one. NULL if the table has no room. */
static struct comparison *comparison_at(uint64_t place)
{
    for (size_t i = 0; i < MOST_PROBES; i++) {
        struct comparison *row = &comparisons[(place + i) % MOST_COMPARISONS];

        if (!row->place || row->place == place)
            return row;
    }
    return NULL;
}

bool is_new_comparison(const void *site, uint64_t gap, uint64_t effort, uint64_t reach)
{
    uint64_t place = hash_of_place(site);
    struct comparison *row = comparison_at(place);

    if (!row)
        return true;

    struct comparison last = *row;
    if (last.place && gap == last.gap)
        return false;
    *row = (struct comparison){place, gap, effort};
    if (!last.place)
        return true;
    return gap < last.gap && gap / (last.gap - gap) <= reach / (effort - last.effort + 1) &&
           is_first(hash_mix(place, gap));
}

bool has_read_on(void)
{
    static uint64_t last_positions;
    uint64_t positions = 0;
    struct stat file;

    for (int i = 0; i < MOST_FILES; i++) {
        off_t position = fstat(i, &file) == 0 && S_ISREG(file.st_mode) ? lseek(i, 0, SEEK_CUR) : 0;

        /* A file that is being written is at its end. */
        if (position > 0 && position < file.st_size)
            positions = hash_mix(positions, (uint64_t)position);
    }

    bool has_moved = positions != last_positions;
    last_positions = positions;
    return has_moved;
}
