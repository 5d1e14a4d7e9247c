/* From segments to the socket: many frames in one system call. */
#include <bsd/sys/endian.h>
#include <string.h>

#include "rdma/iwarp/crc.h"
#include "rdma/iwarp/socket.h"
#include "rdma/iwarp/stream.h"

enum {
    LEAST_GAP = 2048 /* less is copied faster than the host walks one more range */
};

/* Returns the CRC with the piece added, if the stream has one. */
static uint32_t add_piece(struct iwarp_stream *stream, const struct iovec *piece, bool must_copy,
                          uint32_t crc)
{
    struct iwarp_output *output = &stream->output;
    size_t at = output->end;

    output->end += piece->iov_len;
    if (!must_copy && piece->iov_len >= LEAST_GAP && output->gap_count < OUTPUT_MOST_GAPS) {
        output->gaps[output->gap_count++] = (struct gap){at, *piece};
        return stream->has_crc ? crc_add(crc, piece->iov_base, piece->iov_len) : crc;
    }
    if (stream->has_crc)
        return crc_copy(crc, output->bytes + at, piece->iov_base, piece->iov_len);
    memcpy(output->bytes + at, piece->iov_base, piece->iov_len);
    return crc;
}

void output_frame(struct iwarp_stream *stream, const struct ddp_segment *segment,
                  const struct rdma_pieces *payload, bool must_copy)
{
    struct iwarp_output *output = &stream->output;
    uint8_t *header = output->bytes + output->end;
    size_t padding = trailer_size(segment->length) - CRC_FIELD;

    segment_encode(header, segment);
    output->end += header_size(segment->opcode);

    uint32_t crc = stream->has_crc ? crc_add(CRC_START, header, header_size(segment->opcode)) : 0;
    for (size_t i = 0; i < payload->count; i++)
        crc = add_piece(stream, &payload->items[i], must_copy, crc);
    if (padding)
        crc = add_piece(stream, &(struct iovec){&(uint32_t){0}, padding}, true, crc);
    le32enc(output->bytes + output->end, stream->has_crc ? ~crc : 0);
    output->end += CRC_FIELD;
}

void output_small_frame(struct iwarp_stream *stream, const struct ddp_segment *segment,
                        void *payload)
{
    const struct rdma_pieces pieces = {&(struct iovec){payload, segment->length},
                                       segment->length != 0};

    output_frame(stream, segment, &pieces, true);
}

static size_t list_parts(const struct iwarp_output *output, struct iovec *parts)
{
    size_t from = output->start;
    size_t count = 0;

    for (const struct gap *gap = output->gaps; gap < output->gaps + output->gap_count; gap++) {
        parts[count++] = (struct iovec){output->bytes + from, gap->at - from};
        parts[count++] = gap->source;
        from = gap->at + gap->source.iov_len;
    }
    parts[count++] = (struct iovec){output->bytes + from, output->end - from};
    return count;
}

/* A region may be revoked as soon as the engine's lock is free, so nothing may point into one. */
static void fill_gaps(struct iwarp_output *output)
{
    for (const struct gap *gap = output->gaps; gap < output->gaps + output->gap_count; gap++) {
        size_t sent = MAX(output->start, gap->at) - gap->at;

        if (sent < gap->source.iov_len)
            memcpy(output->bytes + gap->at + sent, (const char *)gap->source.iov_base + sent,
                   gap->source.iov_len - sent);
    }
    output->gap_count = 0;
}

bool output_write(struct iwarp_stream *stream)
{
    struct iwarp_output *output = &stream->output;
    struct iovec parts[2 * OUTPUT_MOST_GAPS + 1];

    if (output->start < output->end && !output->is_broken) {
        ssize_t count = socket_write(stream->watch.fd, parts, list_parts(output, parts));

        /* The input may still hold the peer's reason, so it is the input that ends the stream. */
        output->is_broken = count == SOCKET_BROKEN;
        if (count > 0) {
            output->start += (size_t)count;
            output->total += (size_t)count;
            stream->engine->bytes_moved += (size_t)count;
        }
    }
    fill_gaps(output);
    output->is_blocked = output->start < output->end;
    if (!output->is_blocked)
        output->start = output->end = 0;
    return !output->is_blocked;
}

void output_shut(struct iwarp_stream *stream)
{
    if (!stream->output.is_shut)
        socket_shut(stream->watch.fd);
    stream->output.is_shut = true;
}
