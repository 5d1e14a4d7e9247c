/* The bytes that a NET_BUFFER describes, and memory that NDIS gives one. */
#pragma once

#include <ndis.h>

#include "dma/range.h"
#include "mm/pool.h"

static inline struct dma_range data_of(const NET_BUFFER *buffer)
{
    return (struct dma_range){buffer->CurrentMdl, buffer->CurrentMdlOffset, buffer->DataLength};
}

/* False, and a finding, unless `buffer` can be read and its MDLs hold all of its data. */
bool require_data(const NET_BUFFER *buffer);

/* Sets CurrentMdl and CurrentMdlOffset from DataOffset. False, and a finding, for a bad chain. */
bool seek_data(PNET_BUFFER buffer);

/* The system address of a range within one MDL. NULL, with any finding, if it has none. */
char *part_bytes(const struct dma_range *part);

/* For a range that has passed range_require. False if some of it cannot be reached. */
bool range_read(struct dma_range range, void *to);
bool range_write(struct dma_range range, const void *from);

/* Uninitialised nonpaged bytes with an MDL, which are part of some other object. */
struct ndis_data_piece {
    struct pool_block *data;
    PMDL mdl;
};

/* Freeing zeroes the piece, and does nothing to a zeroed one. */
bool piece_allocate(struct ndis_data_piece *piece, ULONG length);
void piece_free(struct ndis_data_piece *piece);

static inline char *piece_bytes(const struct ndis_data_piece *piece)
{
    return piece->data->block.address;
}
