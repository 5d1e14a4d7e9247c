#include "machine/bus.h"

#include <sys/param.h>

/* The hole below 4 GiB, short of where the interrupt controllers would be; and above any RAM. */
static const struct window {
    uint64_t start;
    uint64_t end;
} windows[] = {{0xC0000000, 0xFE000000}, {1ULL << 45, 1ULL << 46}};

static uint64_t used[2];

void bus_forget_bars(void)
{
    used[false] = used[true] = 0;
}

uint64_t bus_place_bar(uint32_t length, bool is_64_bit)
{
    const struct window *window = &windows[is_64_bit];
    uint64_t start = ALIGN_UP_BY(window->start + used[is_64_bit], MAX(length, PAGE_SIZE));

    if (start + length > window->end)
        return 0;
    used[is_64_bit] = start + length - window->start;
    return start;
}
