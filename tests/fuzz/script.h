/*
 * What the fuzz targets share. Each reads its input as a script of choices, so that most inputs get
 * past the first checks. A failed assertion ends the program.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(fact)                                                                              \
    ((fact) ? (void)0                                                                              \
            : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #fact), abort()))

void script_use(const uint8_t *data, size_t size);
bool script_has_more(void);

/* Takes up to `*size` bytes as they are, and stores how many. */
const uint8_t *script_bytes(size_t *size);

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

#define SCRIPT_PICK(array) ((array)[script_choice(sizeof(array) / sizeof *(array))])
