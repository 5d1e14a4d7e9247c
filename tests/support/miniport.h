/* A miniport that does the least that it may. A test gives it the behaviour that it is about. */
#pragma once

#include <pinion/ndis.h>
#include <stdatomic.h>

#include "support/dma.h"
#include "support/ke.h"

/* Revision 1 of a structure, for the `Header` of `variable`. */
#define HEADER(type, variable)                                                                     \
    {                                                                                              \
        NDIS_OBJECT_TYPE_##type, 1, sizeof(variable)                                               \
    }

#define LIST_SIZE(elements)                                                                        \
    (sizeof(SCATTER_GATHER_LIST) + (elements) * sizeof(SCATTER_GATHER_ELEMENT))

struct miniport {
    /* What the test asks of it. All of these may be left out. */
    ULONG flags; /* beside that of a bus master */
    ULONG queues, vports;
    bool has_no_dma, has_32_bits;
    ULONG largest_transfer;
    NDIS_STATUS (*on_options)(NDIS_HANDLE driver);
    NDIS_STATUS (*on_initialise)(void); /* once its attributes are set */
    NDIS_STATUS (*on_pause)(void);
    NDIS_STATUS (*on_restart)(void);
    NDIS_STATUS (*on_reset)(BOOLEAN *addressing_reset);
    NDIS_STATUS (*on_request)(PNDIS_OID_REQUEST request);
    void (*on_send)(PNET_BUFFER_LIST list);
    void (*on_return)(void);
    void (*on_cancel)(PVOID id); /* of a send or a request */
    void (*on_halt)(void);
    void (*on_shutdown)(void);
    MINIPORT_ALLOCATE_SHARED_MEM_COMPLETE *on_memory;

    /* What it has been given. */
    NDIS_HANDLE driver, handle, dma;
    PNDIS_RESOURCE_LIST resources;
    ULONG list_size;
    ULONG send_flags;
    atomic_uint returned;
};

extern struct miniport miniport;

NDIS_MINIPORT_DRIVER_CHARACTERISTICS miniport_characteristics(void);
DRIVER_INITIALIZE miniport_entry;

/* Boots, and sets `pdo` and `miniport`. The second also starts it, which must succeed. */
void prepare_miniport(const char *machine, struct miniport wanted);
#define start_miniport(machine, ...)                                                               \
    (prepare_miniport(machine, (struct miniport){__VA_ARGS__}),                                    \
     assert_success(pinion_start_miniport(miniport_entry, pdo)))

/* A word for each call that the miniport has had since this was last asked. */
const char *miniport_calls(void);

NDIS_STATUS set_attributes(const void *attributes);
void indicate_dma_stopped(NDIS_RECEIVE_QUEUE_ID queue);

/* Parameters for a block with no list; and such a block, which must be had. */
NDIS_SHARED_MEMORY_PARAMETERS block_parameters(ULONG queue, ULONG vport, ULONG length);
struct test_block {
    NDIS_HANDLE allocation, memory;
    char *bytes;
};
struct test_block allocate_block(NDIS_HANDLE handle, ULONG queue, ULONG vport, ULONG length);

/* The status of an attempt, whose block is freed again if there is one. */
NDIS_STATUS try_block(NDIS_HANDLE handle, NDIS_SHARED_MEMORY_PARAMETERS parameters);

/* A list with a pool and an MDL of its own, over these bytes; and the end of one. */
PNET_BUFFER_LIST list_over(void *bytes, ULONG length);
void free_list_over(PNET_BUFFER_LIST list);
