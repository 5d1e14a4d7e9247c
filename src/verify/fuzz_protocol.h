/* What `pinion fuzz` and the library agree on. */
#pragma once

/* An input to replay, or a folder of them. */
#define INPUT_VARIABLE "PINION_INPUT"

/* The folder in which the default `main` saves each of its requests as an input. */
#define SEEDS_VARIABLE "PINION_SEEDS"

enum {
    FUZZ_LONGEST_INPUT = 4096
};
