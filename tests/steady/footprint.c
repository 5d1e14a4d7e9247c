#include "steady/footprint.h"

#include <glob.h>
#include <malloc.h>
#include <string.h>

#include "steady/chores.h"

size_t __sanitizer_get_heap_size(void) __attribute__((weak));

bool is_sanitized(void)
{
    return __sanitizer_get_heap_size;
}

size_t open_descriptors(void)
{
    glob_t found;

    EXPECT(glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &found) == 0);

    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

struct footprint footprint_now(void)
{
    static const char label[] = "Rss:";

    malloc_trim(0);

    struct mallinfo2 heap = mallinfo2();
    struct footprint now = {.heap = heap.uordblks + heap.hblkhd, .descriptors = open_descriptors()};
    FILE *mappings = fopen("/proc/self/smaps", "re");
    char line[512];

    EXPECT(mappings);
    while (fgets(line, sizeof line, mappings)) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        now.mappings++;
        now.resident += strtoul(line + strlen(label), NULL, 10) * KIB;
    }
    fclose(mappings);
    return now;
}
