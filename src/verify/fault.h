/*
 * Injected failures. A place is one routine reached by one call stack, and each way in which it can
 * fail has an id. A run lists the ids that it reaches, and $PINION_FAULT fails one of them, once.
 */
#pragma once

#include <pinion.h>

/*
 * Says how the current call is to fail, given the `ways` (enum pinion_fault, ORed) in which it can.
 * Ask once in each call that acquires something, after its arguments have been checked.
 */
enum pinion_fault fault_choose(unsigned ways);

static inline bool fault_injected(void)
{
    return fault_choose(PINION_FAULT_FAIL) != PINION_FAULT_NONE;
}

void faults_start(void);
void faults_stop(void);
