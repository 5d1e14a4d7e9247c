/* Lists that NDIS builds over copies of frames, shaped as a protocol's may be. */
#pragma once

#include "ndis/buffers/buffer.h"

struct ndis_frame_shape {
    ULONG backfill;   /* unused bytes before the frame, in its first MDL */
    ULONG head;       /* the frame's bytes in that MDL */
    ULONG mdl_length; /* the most in each of the others; 0 for no limit */
};

/* Adds a NET_BUFFER, which ends with the list. False if there is no room. Hold the memory lock. */
bool list_add_frame(struct ndis_buffer_list *list, const void *bytes, ULONG length,
                    struct ndis_frame_shape shape);
