/* Registers that are not memory, as registers.c maps them and register_trap.c lets a pointer reach
 * them. */
#pragma once

#include <ucontext.h>

#include "machine/bus.h"

/* Where these bytes lie in a BAR. False unless all of them are in one mapping. */
bool registers_locate(const void *address, size_t length, struct bar_location *found);

/* For a fault: does the access if it was to a register, and moves the thread on. */
bool registers_emulate(void *address, bool is_write, greg_t *registers);
