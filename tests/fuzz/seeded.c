/* Stands in for libFuzzer under any compiler, with as many inputs as its argument says. */
#include <stdlib.h>

#include "script.h"
#include "support/ndk.h"

enum {
    MOST_SIZE = 400
};

int main(int argc, char **argv)
{
    long runs = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    unsigned short seed[3] = {1, 2, 3};
    uint8_t data[MOST_SIZE];

    REQUIRE(runs > 0);
    for (long run = 0; run < runs; run++) {
        size_t size = (size_t)nrand48(seed) % MOST_SIZE;

        /* A zero is the harmless choice, so with more of them a script gets further. */
        for (size_t i = 0; i < size; i++)
            data[i] = nrand48(seed) % 4 < run % 4 ? 0 : (uint8_t)nrand48(seed);
        LLVMFuzzerTestOneInput(data, size);
    }
    return stop_ndk(NULL) != 0;
}
