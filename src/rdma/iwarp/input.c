/*
 * From the socket to segments. With a CRC, no byte lands before its whole frame has been checked.
 * Without one, a large payload goes from the socket straight to its place.
 */
#include <bsd/sys/endian.h>
#include <limits.h>
#include <string.h>

#include "rdma/iwarp/crc.h"
#include "rdma/iwarp/socket.h"
#include "rdma/iwarp/stream.h"

enum {
    BULKY_FRAME = 8 * 1024,
    SHORT_LOOK = 512, /* past a bulky frame: enough for a header, or a small message */
    LONG_LOOK = 32 * 1024,
    BYTES_AT_ONCE = 1024 * 1024 /* then others get a turn at the engine's lock */
};

static size_t buffered(const struct iwarp_input *input)
{
    return input->end - input->start;
}

static bool has_good_crc(const uint8_t *frame, size_t size)
{
    return ~crc_add(CRC_START, frame, size - CRC_FIELD) == le32dec(frame + size - CRC_FIELD);
}

static bool is_control(enum rdmap_opcode opcode)
{
    return opcode == OPCODE_READ_REQUEST || opcode == OPCODE_TERMINATE;
}

static enum terminate_cause decode_frame(struct iwarp_stream *stream, const uint8_t *frame,
                                         size_t size)
{
    struct iwarp_input *input = &stream->input;

    if (stream->has_crc && !has_good_crc(frame, size))
        return CAUSE_CRC;
    input->has_had_frame = true;
    memcpy(input->header, frame, sizeof input->header);

    enum terminate_cause cause = segment_decode(frame, &input->segment);
    if (cause == CAUSE_NONE && is_control(input->segment.opcode) && input->is_bulky)
        return CAUSE_TOO_LONG;
    return cause;
}

/* Each of these steps gives false when the input can go no further for now. */
static bool begin_segment(struct iwarp_stream *stream)
{
    struct iwarp_input *input = &stream->input;
    const uint8_t *frame = input->bytes + input->start;

    if (buffered(input) < LENGTH_FIELD)
        return false;

    size_t size = frame_size(frame);
    bool is_whole = buffered(input) >= size;
    input->is_bulky = size >= BULKY_FRAME;
    if (!is_whole && (stream->has_crc || !input->is_bulky || buffered(input) < UNTAGGED_HEADER))
        return false;

    enum terminate_cause cause = decode_frame(stream, frame, size);
    if (cause != CAUSE_NONE) {
        stream_refuse(stream, cause, input->header, NULL);
        return false;
    }
    if (is_control(input->segment.opcode)) {
        input->start += size;
        inbound_obey(stream, frame + UNTAGGED_HEADER);
        return true;
    }
    if (!inbound_admit(stream))
        return false;
    input->start += header_size(input->segment.opcode);
    input->is_placing = true;
    input->placed = 0;
    return true;
}

/* The last byte always comes this way, and so lands last, once the frame is known to be whole. */
static bool place_buffered(struct iwarp_stream *stream)
{
    struct iwarp_input *input = &stream->input;
    size_t left = input->segment.length - input->placed;
    size_t trailer = trailer_size(input->segment.length);
    bool is_whole = buffered(input) >= left + trailer;
    size_t length = is_whole ? left : MIN(buffered(input), left - 1);

    if (!inbound_locate(stream, length))
        return false;
    pieces_copy(&stream->engine->pieces,
                &(struct rdma_pieces){&(struct iovec){input->bytes + input->start, length}, 1},
                length);
    input->start += length;
    input->placed += (uint32_t)length;
    if (!is_whole)
        return false;
    input->start += trailer;
    input->is_placing = false;
    inbound_finish(stream);
    return true;
}

static void use_buffered(struct iwarp_stream *stream)
{
    while (stream->phase == PHASE_RUNNING &&
           (stream->input.is_placing ? place_buffered(stream) : begin_segment(stream)))
        continue;
}

/* The room for the next read. It is chosen so that little ever has to be moved to make it. */
static struct iovec make_room(struct iwarp_stream *stream)
{
    struct iwarp_input *input = &stream->input;
    size_t have = buffered(input);

    if (have < BULKY_FRAME || input->start + FRAME_MOST + SHORT_LOOK > INPUT_SIZE) {
        memmove(input->bytes, input->bytes + input->start, have);
        input->start = 0;
        input->end = have;
    }

    size_t length = input->is_bulky ? SHORT_LOOK : LONG_LOOK;
    if (stream->has_crc && input->start)
        length = frame_size(input->bytes + input->start) - have + SHORT_LOOK;
    else if (stream->has_crc)
        length = INPUT_SIZE - FRAME_MOST - SHORT_LOOK - have;
    return (struct iovec){input->bytes + input->end, length};
}

/* Reads the rest of a payload to its place, and what follows into the buffer. */
static ssize_t read_in_place(struct iwarp_stream *stream, size_t length, struct iovec room)
{
    struct rdma_pieces *pieces = &stream->engine->pieces;

    if (!inbound_locate(stream, length))
        return SOCKET_BUSY;
    if (pieces->count >= IOV_MAX || (pieces->count == pieces->capacity && !pieces_grow(pieces)))
        return SOCKET_BROKEN;
    pieces->items[pieces->count++] = room;
    return socket_read(stream->watch.fd, pieces->items, pieces->count);
}

/* Gives the count, or what the socket said. `*may_have_more` unless the socket has run dry. */
static ssize_t read_once(struct iwarp_stream *stream, bool *may_have_more)
{
    struct iwarp_input *input = &stream->input;
    struct iovec room = make_room(stream);
    size_t direct = input->is_placing ? input->segment.length - input->placed - 1 : 0;
    ssize_t count =
        direct ? read_in_place(stream, direct, room) : socket_read(stream->watch.fd, &room, 1);

    *may_have_more = count == (ssize_t)(direct + room.iov_len);
    if (count <= 0)
        return count;
    direct = MIN(direct, (size_t)count);
    input->placed += (uint32_t)direct;
    input->end += (size_t)count - direct;
    input->total += (size_t)count;
    stream->engine->bytes_moved += (size_t)count;
    return count;
}

/* What has come may call for answers, or let requests go that waited for it. */
static void follow_up(struct iwarp_stream *stream)
{
    if (stream->phase != PHASE_RUNNING)
        return;
    if (!stream->output.is_blocked && (stream->outbound.response_count ||
                                       stream->connection->qp->unstarted || stream->is_leaving))
        transmit(stream);
    else
        stream_watch(stream);
}

void input_read(struct iwarp_stream *stream)
{
    uint64_t before = stream->input.total;

    for (bool may_have_more = true; may_have_more && !stream->inbound.is_starved;) {
        ssize_t count = read_once(stream, &may_have_more);

        if (count == SOCKET_BUSY)
            break;
        stream->engine->own_traffic += stream->twin || stream->has_lost_twin;
        if (count > 0)
            use_buffered(stream);
        else if (count == SOCKET_ENDED)
            inbound_end(stream);
        else
            stream_lose(stream, STATUS_CONNECTION_RESET);
        may_have_more &=
            stream->phase == PHASE_RUNNING && stream->input.total - before < BYTES_AT_ONCE;
    }
    if (stream->input.total != before)
        follow_up(stream);
}

void iwarp_receive_posted(struct rdma_qp *qp)
{
    struct iwarp_stream *stream = stream_of(qp);

    stream->inbound.is_starved = false;
    timer_cancel(qp->nic, &stream->deadline);
    use_buffered(stream);
    follow_up(stream);
}
