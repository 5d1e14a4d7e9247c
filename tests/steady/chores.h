/*
 * Chores: small pieces of a correct driver's work, for the soak and for the tests of a host that
 * runs short. Each moves bytes and checks them, undoes all that it did, and returns the first
 * failure that it met. `seed` varies sizes and contents.
 */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "support/test.h"

/* nic0 has the local link and an IOMMU. nic1 has iwarp, and only 32 bits, so its DMA bounces. */
#define CHORE_MACHINE                                                                              \
    "nolowmem,nic0.remapping=on,device=nic1,nic1.interface=2,nic1.address=127.0.0.1,"              \
    "nic1.link=iwarp,nic1.address_bits=32"

typedef NTSTATUS chore(unsigned seed);

chore use_pool, map_user_memory, map_pages, map_reserved_pages;
chore share_common_buffer, share_ndis_memory, transfer_by_list;
chore transfer_over_local, transfer_over_iwarp;
chore run_thread, run_work;

/* Loads a driver, so only one thread may run it at a time. */
chore drive_device;

/* cmocka's assertions serve only the main thread. */
#define EXPECT(fact)                                                                               \
    ((fact) ? (void)0                                                                              \
            : (fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #fact), abort()))

#define RETURN_IF_FAILED(call)                                                                     \
    do {                                                                                           \
        NTSTATUS status_ = (call);                                                                 \
        if (!NT_SUCCESS(status_))                                                                  \
            return status_;                                                                        \
    } while (0)

#define NO_RESOURCES STATUS_INSUFFICIENT_RESOURCES

/* From 1 to `most`, with small lengths as likely as large ones. */
static inline ULONG length_for(unsigned seed, size_t most)
{
    unsigned mixed = (seed + 1) * 2654435761U;

    return (ULONG)((mixed >> 8) % (most >> (mixed >> 29)) + 1);
}

/* Marks each 256th byte, which touches each page at little cost. */
void stamp(void *buffer, size_t length, unsigned seed);
bool has_stamp(const void *buffer, size_t length, unsigned seed);

/* Locked user memory, or NULL. */
PMDL lock_user_memory(size_t length);
void free_user_memory(PMDL mdl);

/* Waits for a dispatcher object. It is the end of the test if that takes a minute. */
void await(void *object);
