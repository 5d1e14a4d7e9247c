/* NET_BUFFERs, their lists and their pools. All but the pools' routines expect the memory lock. */
#pragma once

#include "ndis/buffers/data.h"

/* Its address is its handle. */
struct ndis_buffer_pool {
    struct ledger_row row;
    bool gives_buffers; /* with each list */
    USHORT context_size;
    ULONG data_size;
    size_t taken;
};

/* These two are known by the address that the driver has. `pool` is NULL for NDIS's own. */
struct ndis_net_buffer {
    struct ledger_row row;
    struct pool_block *storage;
    struct ndis_buffer_pool *pool;
    bool is_part_of_list;
    struct ndis_net_buffer *next_part; /* of that list */
    struct ndis_data_piece *pieces;    /* the data and MDLs that end with it */
    size_t piece_count;
    struct front *fronts; /* what retreating has added, newest first */
};

struct ndis_buffer_list {
    struct ledger_row row;
    struct pool_block *storage;
    struct ndis_buffer_pool *pool;
    struct ndis_net_buffer *own_buffer; /* the first of those that end with it */
    bool is_clone;
    struct context *contexts;    /* newest first */
    struct ndis_held_list *held; /* while it is indicated */
};

static inline PNET_BUFFER buffer_of(const struct ndis_net_buffer *buffer)
{
    return (PNET_BUFFER)buffer->storage->block.address;
}

static inline PNET_BUFFER_LIST list_of(const struct ndis_buffer_list *list)
{
    return (PNET_BUFFER_LIST)list->storage->block.address;
}

/* NULL, and a finding, for anything else. */
struct ndis_net_buffer *net_buffer_require(const NET_BUFFER *buffer);
struct ndis_buffer_list *buffer_list_require(const NET_BUFFER_LIST *list);
struct ndis_buffer_pool *list_pool_require(NDIS_HANDLE handle);
struct ndis_buffer_pool *buffer_pool_require(NDIS_HANDLE handle);

/* A list with one empty NET_BUFFER if it `has_buffer`; or NULL if there is no room. */
struct ndis_buffer_list *buffer_list_create(struct ndis_buffer_pool *pool, bool has_buffer);

/* It is a finding if the protocol still has the list. */
void buffer_list_end(struct ndis_buffer_list *list);

/* Each adds an empty one at the end, which ends with its holder. NULL if there is no room. */
struct ndis_net_buffer *buffer_list_append(struct ndis_buffer_list *list);
struct ndis_data_piece *net_buffer_add_piece(struct ndis_net_buffer *buffer);

/* Makes `size` more bytes of context, with `spare` before them if it needs new memory. */
bool context_push(struct ndis_buffer_list *list, USHORT size, USHORT spare);
bool context_require_sizes(USHORT size, USHORT spare);

/* `are_live` is false at shutdown, when the memory that they lead to is discarded by itself. */
void contexts_free(struct ndis_buffer_list *list, bool are_live);
void fronts_free(struct ndis_net_buffer *buffer, bool are_live);
