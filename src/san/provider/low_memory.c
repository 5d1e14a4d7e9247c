/* The low memory that the proxy has mapped into this process. */
#include "provider.h"

C_ASSERT((int)PINION_SAN_CONTIGUOUS == SanRouteContiguous &&
         (int)PINION_SAN_COMMON_BUFFER == SanRouteCommonBuffer);

struct low_block {
    SAN_LOW_MEMORY memory;
    size_t length;
    struct low_block *next;
};

static struct low_block *blocks;

static struct low_block *block_around(uintptr_t address)
{
    struct low_block *block;

    for (block = blocks; block; block = block->next) {
        if (address - block->memory.Address < block->length)
            break;
    }
    return block;
}

bool is_low_memory(uintptr_t start, size_t length)
{
    const struct low_block *block = block_around(start);

    return block && length <= block->memory.Address + block->length - start;
}

static int allocate(size_t length, enum pinion_san_route route, SAN_LOW_MEMORY *memory)
{
    const SAN_ALLOCATE_LOW request = {(ULONG)length, route};

    if (!provider.startups)
        return WSANOTINITIALISED;

    struct low_block *block = length <= SAN_MAX_LOW_MEMORY ? malloc(sizeof *block) : NULL;
    int error = block ? PROXY_CALL(IOCTL_SAN_ALLOCATE_LOW, &request, memory) : WSAENOBUFS;
    if (error) {
        free(block);
        return error;
    }
    *block = (struct low_block){*memory, ROUND_TO_PAGES(length)};
    LL_PREPEND(blocks, block);
    return 0;
}

void *pinion_san_alloc_low(size_t length, enum pinion_san_route route,
                           PHYSICAL_ADDRESS *bus_address, int *error)
{
    SAN_LOW_MEMORY memory;

    LOCK_PROVIDER();
    if (conclude(allocate(length, route, &memory), error) != 0)
        return NULL;
    if (bus_address)
        *bus_address = memory.BusAddress;
    return (void *)memory.Address;
}

int pinion_san_free_low(void *buffer)
{
    LOCK_PROVIDER();
    struct low_block *block = block_around((uintptr_t)buffer);

    if (!block || block->memory.Address != (uintptr_t)buffer)
        return WSAEINVAL;
    if (cache_evict_range(block->memory.Address, block->length) == WSAEFAULT)
        return WSAEFAULT;
    proxy_release(block->memory.Block);
    LL_DELETE(blocks, block);
    free(block);
    return 0;
}

/* The proxy frees the memory itself, when its handle closes. */
void low_memory_forget(void)
{
    for (struct low_block *block; (block = blocks); free(block))
        blocks = block->next;
}
