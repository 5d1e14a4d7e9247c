/* Blocks from NdisAllocateSharedMemory. These expect the memory lock. */
#pragma once

#include "ndis/queues/provider.h"

/* Its address is the allocation handle. */
struct ndis_block {
    struct ledger_row row;
    NDIS_HANDLE allocator;
    struct ndis_adapter *adapter;
    struct ndis_memory_owner *owner; /* NULL if it is on no account */
    NDIS_HANDLE memory_handle;
    char *address;

    struct block_memory *memory; /* NULL if a provider has given it */
    struct ndis_memory_provider provider;
    NDIS_HANDLE provider_context;
    struct ndis_block *prev, *next;
};

size_t blocks_total(const struct ndis_memory_owner *owner);

/* Reports the blocks of an owner that has ended at `where`, and disowns them. */
void blocks_report_outliving(struct ndis_memory_owner *owner, const struct stack *where);

/* Takes an owner's blocks off its account. They stay mapped. */
void blocks_disown(struct ndis_memory_owner *owner);
void blocks_transfer(struct ndis_memory_owner *from, struct ndis_memory_owner *to);

/* Sees that what providers have allocated for the adapter's blocks is no leak. */
void blocks_excuse_providers(const struct ndis_adapter *adapter);
