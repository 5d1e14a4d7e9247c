/* Installing the SAN provider, and its low memory (docs/san.md). Link with -lpinion_san. */
#pragma once

#include <stdbool.h>
#include <wdm.h>
#include <ws2san.h>

PINION_BEGIN_DECLS

/* All zero is the default machine's NIC, with every extension. */
struct pinion_san_options {
    const char *device;    /* the NIC's name; NULL: the first device */
    ULONG interface_index; /* its `interface`; 0 means 1 */
    bool no_rdma_read;     /* offer no WSPRdmaRead */
    bool no_cache;         /* cache nothing, and offer no cache callback */
};

/* Loads the proxy driver and starts it on the NIC, once in each boot. `options` may be NULL. */
NTSTATUS pinion_san_install(const struct pinion_san_options *options);

enum pinion_san_route {
    PINION_SAN_CONTIGUOUS,    /* MmAllocateContiguousMemorySpecifyCache */
    PINION_SAN_COMMON_BUFFER, /* IoGetDmaAdapter and AllocateCommonBuffer */
};

/*
 * Zeroed, contiguous, page-aligned memory below 4 GiB, mapped into this process; or NULL and a
 * Winsock error. The provider must be started. `bus_address`, which may be NULL, gets the physical
 * address, or the logical one of a common buffer.
 */
void *pinion_san_alloc_low(size_t length, enum pinion_san_route route,
                           PHYSICAL_ADDRESS *bus_address, int *error);

/* 0; WSAEINVAL if it is not such memory; WSAEFAULT while it is registered. WSPCleanup frees all. */
int pinion_san_free_low(void *buffer);

PINION_END_DECLS
