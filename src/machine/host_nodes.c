#include "machine/host_nodes.h"

#include <limits.h>
#include <numa.h>
#include <numaif.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/library.h"
#include "machine/frames.h"

/* Loaded for a real device: libnuma reads the host's topology as it starts, which takes time. */
static struct {
    __typeof__(numa_max_node) *max_node;
    __typeof__(mbind) *bind;
} numa;

static bool has_choice;

bool host_nodes_start(struct settings *settings, struct settings_error *error)
{
    static const struct library_routine routines[] = {{"numa_max_node", &numa.max_node},
                                                      {"mbind", &numa.bind}};
    const char *problem = numa.bind ? NULL : LIBRARY_LOAD("libnuma.so.1", routines);

    if (problem)
        return settings_fail(error, "a real device needs libnuma; install libnuma1", "%s", problem);

    uint64_t count = MIN((uint64_t)numa.max_node() + 1, SETTINGS_MAX_NODES);
    has_choice = count > 1;
    settings->nodes = MAX(settings->nodes, count);
    settings->processors = MAX(settings->processors, count);
    return true;
}

void host_nodes_stop(void)
{
    has_choice = false;
}

/*
 * The policy of shared memory stays with the file. It is set through a passing second mapping,
 * because it would split the lasting one, and a process has only so many.
 */
static void prefer_node(const struct machine_page *first, size_t count, int node)
{
    size_t length = count * PAGE_SIZE;
    void *alias = mremap(first->bus, 0, length, MREMAP_MAYMOVE);
    unsigned long mask = 1UL << node;

    if (alias == MAP_FAILED)
        return;
    /* Pages that an earlier span left here would stay where they are. */
    if (!first->span->is_zero)
        madvise(alias, length, MADV_REMOVE);
    numa.bind(alias, length, MPOL_PREFERRED, &mask, sizeof mask * CHAR_BIT, 0);
    munmap(alias, length);
}

void host_nodes_place(const struct page_span *span)
{
    for (size_t first = 0, end; has_choice && first < span->count; first = end) {
        int node = frame_node(span->pages[first].frame);

        for (end = first + 1; end < span->count && frame_node(span->pages[end].frame) == node;)
            end++;
        if (node >= 0)
            prefer_node(&span->pages[first], end - first, node);
    }
}
