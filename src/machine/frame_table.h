/* The state of each frame, for the search in placement.c. */
#pragma once

#include "machine/zones.h"

bool frame_is_free(uint64_t frame);
void frame_take(struct ram_zone *zone, uint64_t frame);
