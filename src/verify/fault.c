#include "verify/fault.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "verify/call.h"
#include "verify/record.h"

enum {
    FAULT_ID_SIZE = 24
};

struct place {
    UT_hash_handle hh;
    uint64_t fingerprint;
};

atomic_bool faults_armed;
static atomic_bool allowed = true;
static _Atomic enum pinion_fault requested;
static const char *chosen_id;
static bool sweeping;

/* Never reset: a program that boots twice still has each place failed once. */
static struct place *places;
static bool was_injected;

void pinion_set_faults(bool enabled)
{
    allowed = enabled;
}

void pinion_fail_next(enum pinion_fault fault)
{
    requested = fault;
    faults_armed = true;
}

void faults_start(void)
{
    chosen_id = getenv(FAULT_VARIABLE);
    sweeping = chosen_id || recording();
    faults_armed = sweeping || requested != PINION_FAULT_NONE;
}

void faults_stop(void)
{
    allowed = true;
    requested = PINION_FAULT_NONE;
}

static const char *id_suffix(enum pinion_fault way)
{
    switch (way) {
    case PINION_FAULT_SHORT:
        return "-short";
    case PINION_FAULT_LATE:
        return "-late";
    case PINION_FAULT_CUT:
        return "-cut";
    default:
        return "";
    }
}

static bool reached_first_time(uint64_t fingerprint)
{
    struct place *place;

    HASH_FIND(hh, places, &fingerprint, sizeof fingerprint, place);
    if (place || !(place = malloc(sizeof *place)))
        return false;
    place->fingerprint = fingerprint;
    HASH_ADD(hh, places, fingerprint, sizeof fingerprint, place);
    if (HASH_ADDED(place))
        return true;
    free(place);
    return false;
}

/* One line can call several routines through a pointer, so the routine is part of the place. */
static uint64_t place_fingerprint(const struct stack *stack)
{
    uint64_t fingerprint = stack_fingerprint(stack);

    for (const char *letter = current_routine(); *letter; letter++)
        fingerprint = hash_mix(fingerprint, (uint64_t)*letter);
    return fingerprint;
}

static const char *write_id(char id[FAULT_ID_SIZE], uint64_t fingerprint, enum pinion_fault way)
{
    snprintf(id, FAULT_ID_SIZE, "%010" PRIx64 "%s", fingerprint >> 24, id_suffix(way));
    return id;
}

static void list_place(uint64_t fingerprint, enum pinion_fault way)
{
    char id[FAULT_ID_SIZE];

    if (reached_first_time(hash_mix(fingerprint, way)))
        record_line("place", write_id(id, fingerprint, way), current_routine(), NULL);
}

static bool is_chosen(const struct stack *stack, uint64_t fingerprint, enum pinion_fault way)
{
    char id[FAULT_ID_SIZE];

    if (was_injected || strcmp(write_id(id, fingerprint, way), chosen_id) != 0)
        return false;
    was_injected = true;
    record_line("injected", id, current_routine(), NULL);
    record_addresses(stack);
    return true;
}

static enum pinion_fault sweep(unsigned ways)
{
    const struct stack *stack = stack_here();
    uint64_t fingerprint = place_fingerprint(stack);
    enum pinion_fault fault = PINION_FAULT_NONE;

    record_begin();
    for (unsigned way = 1; way <= ways; way <<= 1) {
        if (!(ways & way))
            continue;
        if (!chosen_id)
            list_place(fingerprint, way);
        else if (is_chosen(stack, fingerprint, way))
            fault = way;
    }
    record_end();
    return fault;
}

enum pinion_fault fault_choose_armed(unsigned ways)
{
    enum pinion_fault next = requested;

    if (current_call.nested || !allowed)
        return PINION_FAULT_NONE;
    if ((ways & next) && atomic_compare_exchange_strong(&requested, &next, PINION_FAULT_NONE))
        return next;
    return sweeping ? sweep(ways) : PINION_FAULT_NONE;
}
