#include "verify/fault.h"

#include "verify/call.h"
#include "verify/variation.h"

static const struct {
    enum pinion_fault way;
    enum variation_kind kind;
} kinds[] = {
    {PINION_FAULT_FAIL, VARIATION_FAIL},
    {PINION_FAULT_SHORT, VARIATION_SHORT},
    {PINION_FAULT_LATE, VARIATION_LATE},
    {PINION_FAULT_CUT, VARIATION_CUT},
};

atomic_bool faults_armed;
atomic_bool fault_was_injected;
static _Atomic enum pinion_fault requested;

void pinion_fail_next(enum pinion_fault fault)
{
    requested = fault;
    faults_armed = true;
}

void faults_start(void)
{
    fault_was_injected = false;
    variations_start();
    faults_armed = variations_armed || requested != PINION_FAULT_NONE;
}

void faults_stop(void)
{
    variations_stop();
    requested = PINION_FAULT_NONE;
}

enum pinion_fault fault_choose_armed(unsigned ways)
{
    enum pinion_fault next = requested;
    enum pinion_fault chosen = PINION_FAULT_NONE;

    if (current_call.nested || !variations_allowed)
        return PINION_FAULT_NONE;
    if ((ways & next) && atomic_compare_exchange_strong(&requested, &next, PINION_FAULT_NONE)) {
        fault_was_injected = true;
        return next;
    }
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if ((ways & kinds[i].way) && variation_choose(kinds[i].kind, current_routine(), 1))
            chosen = kinds[i].way;
    }
    if (chosen)
        fault_was_injected = true;
    return chosen;
}
