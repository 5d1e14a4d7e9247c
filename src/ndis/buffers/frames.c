#include "ndis/buffers/frames.h"

static bool add_mdl(struct ndis_net_buffer *buffer, PMDL **link, ULONG length)
{
    struct ndis_data_piece *piece = net_buffer_add_piece(buffer);

    if (!piece || !piece_allocate(piece, length))
        return false;
    **link = piece->mdl;
    *link = &piece->mdl->Next;
    return true;
}

bool list_add_frame(struct ndis_buffer_list *list, const void *bytes, ULONG length,
                    struct ndis_frame_shape shape)
{
    struct ndis_net_buffer *buffer = buffer_list_append(list);

    if (!buffer)
        return false;

    PNET_BUFFER fields = buffer_of(buffer);
    PMDL *link = &fields->MdlChain;
    ULONG done = min(length, shape.head);
    if (!add_mdl(buffer, &link, shape.backfill + done))
        return false;
    for (ULONG step; done < length; done += step) {
        step = shape.mdl_length ? min(shape.mdl_length, length - done) : length - done;
        if (!add_mdl(buffer, &link, step))
            return false;
    }
    fields->DataOffset = shape.backfill;
    fields->DataLength = length;
    return seek_data(fields) && range_write(data_of(fields), bytes);
}
