/* Stands in for libFuzzer under any compiler, with the same random inputs each time. */
#include <stdlib.h>

#include "fuzz.h"

enum {
    RUNS = 1500,
    MOST_SIZE = 400
};

int main(void)
{
    unsigned short seed[3] = {1, 2, 3};
    uint8_t data[MOST_SIZE];

    for (int run = 0; run < RUNS; run++) {
        size_t size = (size_t)nrand48(seed) % MOST_SIZE;

        /* A zero is the harmless choice, so with more of them a connection lives longer. */
        for (size_t i = 0; i < size; i++)
            data[i] = nrand48(seed) % 4 < run % 4 ? 0 : (uint8_t)nrand48(seed);
        LLVMFuzzerTestOneInput(data, size);
    }
    return stop_ndk(NULL) != 0;
}
