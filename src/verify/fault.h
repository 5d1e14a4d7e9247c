/* Injected failures: those that a test asks for, and those that are variations of a sweep. */
#pragma once

#include <pinion.h>
#include <stdatomic.h>

/* False while no sweep runs and the test has asked for no failure, when asking costs no call. */
extern atomic_bool faults_armed;
enum pinion_fault fault_choose_armed(unsigned ways);

/*
 * Says how the current call is to fail, given the `ways` (enum pinion_fault, ORed) in which it can.
 * Ask once in each call that acquires something, after its arguments have been checked.
 */
static inline enum pinion_fault fault_choose(unsigned ways)
{
    return faults_armed ? fault_choose_armed(ways) : PINION_FAULT_NONE;
}

static inline bool fault_injected(void)
{
    return fault_choose(PINION_FAULT_FAIL) != PINION_FAULT_NONE;
}

/* Since the machine booted. */
extern atomic_bool fault_was_injected;

void faults_start(void);
void faults_stop(void);
