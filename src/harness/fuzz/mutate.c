/* Changes an input step by step. A byte inserted at random would garble every step after it. */
#include <pinion/fuzz.h>
#include <stdlib.h>
#include <string.h>

#include "harness/requests/comparisons.h"
#include "harness/requests/fuzz_step.h"

enum {
    MOST_STEPS = 16,
    DATA_INCREMENT = 16,
    SMALL_VALUES = 16
};

enum {
    CHANGE_STEP,
    CHANGE_DATA,
    CHANGE_WORD,
    CHANGE_FIELD,
    CHANGE_ACTION,
    COPY_STEP,
    DROP_STEP,
    CHANGES
};

struct fuzz_series {
    size_t count;
    struct whole_step {
        struct fuzz_step step;
        UCHAR data[UINT8_MAX];
    } items[MOST_STEPS];
};

static size_t random_below(unsigned *seed, size_t limit)
{
    return (size_t)rand_r(seed) % limit;
}

/* It gives at least one step. */
static void read_series(struct fuzz_series *series, const UCHAR *input, size_t size)
{
    const UCHAR *data;

    memset(series, 0, sizeof *series);
    for (struct whole_step *each = series->items;
         series->count < MOST_STEPS && (data = fuzz_next_step(&input, &size, &each->step));
         each++, series->count++)
        memcpy(each->data, data, each->step.data_length);
    series->count = max(series->count, 1);
}

static size_t write_series(const struct fuzz_series *series, UCHAR *to, size_t room)
{
    size_t size = 0;

    for (size_t i = 0; i < series->count; i++) {
        size_t length = sizeof(struct fuzz_step) + series->items[i].step.data_length;

        if (length > room - size)
            break;
        memcpy(to + size, &series->items[i], length);
        size += length;
    }
    return size;
}

static void insert(struct fuzz_series *series, size_t at, struct whole_step step)
{
    if (series->count == MOST_STEPS)
        return;
    memmove(&series->items[at + 1], &series->items[at], (series->count++ - at) * sizeof step);
    series->items[at] = step;
}

static void change_step(struct fuzz_step *step, pinion_byte_mutator *mutate)
{
    struct fuzz_step changed = *step;

    if (mutate((UCHAR *)&changed, sizeof changed, sizeof changed) != sizeof changed)
        return;
    changed.data_length = step->data_length;
    *step = changed;
}

/* The data grows into the zeros that follow it in the request. */
static void change_data(struct whole_step *whole, unsigned *seed, pinion_byte_mutator *mutate)
{
    size_t length = whole->step.data_length;

    if (length < DATA_INCREMENT || !random_below(seed, 4))
        length = min(length + DATA_INCREMENT, sizeof whole->data);
    length = max(min(length, whole->step.input_length), 1);
    whole->step.data_length = (uint8_t)length;
    mutate(whole->data, length, length);
}

/* Mostly a constant of the driver's, or its neighbour; else a small or a nearly largest number. */
static uint32_t pick_value(unsigned *seed)
{
    static const int offsets[] = {0, 0, 0, 1, -1};

    if (!random_below(seed, 4))
        return (uint32_t)random_below(seed, (size_t)2 * SMALL_VALUES) - SMALL_VALUES;
    return comparisons_constant((size_t)rand_r(seed)) +
           (uint32_t)offsets[random_below(seed, RTL_NUMBER_OF(offsets))];
}

/* Words near the start are the likeliest. */
static void change_word(struct whole_step *whole, unsigned *seed)
{
    uint32_t value = pick_value(seed);
    size_t reach = (size_t)1 << random_below(seed, 6);
    size_t end = (random_below(seed, reach) + 1) * sizeof value;

    memcpy(whole->data + end - sizeof value, &value, sizeof value);
    whole->step.data_length = (uint8_t)max(whole->step.data_length, end);
    whole->step.input_length = (uint16_t)max(whole->step.input_length, end);
}

static void change_field(struct fuzz_step *step, unsigned *seed)
{
    size_t field = random_below(seed, 3);

    if (field == 0)
        step->code = pick_value(seed);
    else
        *(field == 1 ? &step->input_length : &step->output_length) = (uint16_t)pick_value(seed);
}

size_t pinion_fuzz_mutate(UCHAR *input, size_t size, size_t room, unsigned seed,
                          pinion_byte_mutator *mutate)
{
    struct fuzz_series series;

    read_series(&series, input, size);

    size_t at = random_below(&seed, series.count);
    struct whole_step *whole = &series.items[at];
    switch (random_below(&seed, CHANGES)) {
    case CHANGE_STEP:
        change_step(&whole->step, mutate);
        break;
    case CHANGE_DATA:
        change_data(whole, &seed, mutate);
        break;
    case CHANGE_WORD:
        change_word(whole, &seed);
        break;
    case CHANGE_FIELD:
        change_field(&whole->step, &seed);
        break;
    case CHANGE_ACTION:
        insert(&series, random_below(&seed, series.count + 1),
               (struct whole_step){{(uint8_t)random_below(&seed, FUZZ_ACTIONS), whole->step.file}});
        break;
    case COPY_STEP:
        insert(&series, random_below(&seed, series.count + 1), *whole);
        break;
    default:
        memmove(whole, whole + 1, (--series.count - at) * sizeof *whole);
    }
    return write_series(&series, input, room);
}

size_t pinion_fuzz_cross(const UCHAR *one, size_t one_size, const UCHAR *other, size_t other_size,
                         UCHAR *to, size_t room, unsigned seed)
{
    struct fuzz_series series;
    struct fuzz_series donor;

    read_series(&series, one, one_size);
    read_series(&donor, other, other_size);

    size_t at = random_below(&seed, series.count + 1);
    insert(&series, at, donor.items[random_below(&seed, donor.count)]);
    return write_series(&series, to, room);
}
