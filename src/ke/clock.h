/* Windows counts time in units of 100 ns. */
#pragma once

enum {
    UNITS_PER_MILLISECOND = 10 * 1000
};
