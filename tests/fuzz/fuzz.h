/*
 * What the fuzz targets share. Each reads its input as a script for a raw peer and a consumer, so
 * that most inputs get past the first checks. A failed assertion ends the program.
 */
#pragma once

#include "support/iwarp.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/*
 * Makes `data` the script. True if it has booted anew, as it does now and then to check for leaks
 * and to keep the test's own lists short. All objects are then gone.
 */
bool script_begin(const uint8_t *data, size_t size);
bool script_has_more(void);

/* A number from the next `size` bytes, at most 8. Past the end they are zeros. */
uint64_t script_number(size_t size);

/* Below `count`, which is at most 256. */
static inline unsigned script_choice(size_t count)
{
    return (unsigned)(script_number(1) % count);
}

/* True once in `count`, and never for a zero byte. */
static inline bool script_rarely(size_t count)
{
    return script_choice(count) == count - 1;
}

/* Mostly in one part, and otherwise in two that the link reads one by one. */
void script_send(const struct peer *peer, const uint8_t *bytes, size_t size);

/* Sends some of the script as it is. */
void script_send_itself(const struct peer *peer);
