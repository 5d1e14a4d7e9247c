/* How much stack each function's own locals take, by the program's debug information. */
#pragma once

#include <stddef.h>

/*
 * The bytes of the locals that can be live at once in the function around `pc`. What sanitizers and
 * an unoptimised build add is not in it. 0 for code outside the program, or without debug
 * information. The first call reads all of that, and needs more stack than a signal handler has.
 */
size_t frame_size_at(const void *pc);
