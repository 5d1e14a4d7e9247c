#include "rdma/iwarp/wire.h"

#include <bsd/sys/endian.h>
#include <string.h>

enum {
    KEY_SIZE = 16,
    STARTUP_FLAGS_AT = 16,
    STARTUP_REVISION_AT = 17,
    STARTUP_LENGTH_AT = 18,
    STARTUP_MARKERS = 0x80,
    STARTUP_CRC = 0x40,
    STARTUP_REJECT = 0x20,
    STARTUP_ENHANCED = 0x10,

    /* An enhanced startup frame's data opens with two read limits, each under two flags. */
    LIMITS_SIZE = 4,
    LIMIT_MASK = 0x3FFF,
    INBOUND_PEER_TO_PEER = 0x8000,
    INBOUND_READY_BY_SEND = 0x4000,
    OUTBOUND_READY_BY_WRITE = 0x8000,
    OUTBOUND_READY_BY_READ = 0x4000,

    DDP_TAGGED = 0x80,
    DDP_LAST = 0x40,
    DDP_VERSION_MASK = 0x03,
    DDP_VERSION = 0x01,
    RDMAP_VERSION_MASK = 0xC0,
    RDMAP_VERSION = 0x40,
    RDMAP_OPCODE_MASK = 0x0F,

    CAUSE_LAYER_MASK = 0xF000,
    CAUSE_LAYER_MPA = 0x2000,
    CAUSE_TYPE_MASK = 0x0F00,
    QUOTES_LENGTH = 0x80,
    QUOTES_HEADER = 0x40,
    QUOTES_READ = 0x20
};

static const char *key_of(bool is_reply)
{
    return is_reply ? "MPA ID Rep Frame" : "MPA ID Req Frame";
}

static void encode_limits(uint8_t *bytes, const struct mpa_startup *startup)
{
    be16enc(bytes, startup->inbound_reads | (startup->is_peer_to_peer ? INBOUND_PEER_TO_PEER : 0) |
                       (startup->ready_signals & READY_BY_SEND ? INBOUND_READY_BY_SEND : 0));
    be16enc(bytes + 2, startup->outbound_reads |
                           (startup->ready_signals & READY_BY_WRITE ? OUTBOUND_READY_BY_WRITE : 0) |
                           (startup->ready_signals & READY_BY_READ ? OUTBOUND_READY_BY_READ : 0));
}

size_t startup_encode(uint8_t *bytes, const struct mpa_startup *startup)
{
    size_t limits = startup->is_enhanced ? LIMITS_SIZE : 0;

    memcpy(bytes, key_of(startup->is_reply), KEY_SIZE);
    bytes[STARTUP_FLAGS_AT] = (startup->wants_crc ? STARTUP_CRC : 0) |
                              (startup->rejects ? STARTUP_REJECT : 0) |
                              (startup->is_enhanced ? STARTUP_ENHANCED : 0);
    bytes[STARTUP_REVISION_AT] = startup->revision;
    be16enc(bytes + STARTUP_LENGTH_AT, (uint16_t)(limits + startup->length));
    if (limits)
        encode_limits(bytes + STARTUP_HEADER, startup);
    if (startup->length)
        memcpy(bytes + STARTUP_HEADER + limits, startup->data, startup->length);
    return STARTUP_HEADER + limits + startup->length;
}

static bool is_enhanced(const uint8_t *header)
{
    return header[STARTUP_REVISION_AT] == 2 && header[STARTUP_FLAGS_AT] & STARTUP_ENHANCED;
}

size_t startup_size(const uint8_t *header, bool is_reply)
{
    size_t length = be16dec(header + STARTUP_LENGTH_AT);
    uint8_t revision = header[STARTUP_REVISION_AT];

    if (memcmp(header, key_of(is_reply), KEY_SIZE) != 0 || revision < 1 || revision > 2 ||
        length > STARTUP_MOST_DATA || (is_enhanced(header) && length < LIMITS_SIZE))
        return 0;
    return STARTUP_HEADER + length;
}

static void decode_limits(const uint8_t *bytes, struct mpa_startup *startup)
{
    uint16_t inbound = be16dec(bytes);
    uint16_t outbound = be16dec(bytes + 2);

    startup->inbound_reads = inbound & LIMIT_MASK;
    startup->outbound_reads = outbound & LIMIT_MASK;
    startup->is_peer_to_peer = inbound & INBOUND_PEER_TO_PEER;
    startup->ready_signals = (inbound & INBOUND_READY_BY_SEND ? READY_BY_SEND : 0) |
                             (outbound & OUTBOUND_READY_BY_WRITE ? READY_BY_WRITE : 0) |
                             (outbound & OUTBOUND_READY_BY_READ ? READY_BY_READ : 0);
}

void startup_decode(const uint8_t *bytes, struct mpa_startup *startup)
{
    size_t limits = is_enhanced(bytes) ? LIMITS_SIZE : 0;

    *startup = (struct mpa_startup){
        .is_reply = memcmp(bytes, key_of(true), KEY_SIZE) == 0,
        .wants_markers = bytes[STARTUP_FLAGS_AT] & STARTUP_MARKERS,
        .wants_crc = bytes[STARTUP_FLAGS_AT] & STARTUP_CRC,
        .rejects = bytes[STARTUP_FLAGS_AT] & STARTUP_REJECT,
        .revision = bytes[STARTUP_REVISION_AT],
        .is_enhanced = limits,
        .inbound_reads = READS_UNSTATED,
        .outbound_reads = READS_UNSTATED,
        .data = bytes + STARTUP_HEADER + limits,
        .length = be16dec(bytes + STARTUP_LENGTH_AT) - limits,
    };
    if (limits)
        decode_limits(bytes + STARTUP_HEADER, startup);
}

static enum ddp_queue queue_of(enum rdmap_opcode opcode)
{
    if (is_send(opcode))
        return QUEUE_SEND;
    return opcode == OPCODE_READ_REQUEST ? QUEUE_READ : QUEUE_TERMINATE;
}

void segment_encode(uint8_t *frame, const struct ddp_segment *segment)
{
    enum rdmap_opcode opcode = segment->opcode;

    be16enc(frame, (uint16_t)(header_size(opcode) - LENGTH_FIELD + segment->length));
    frame[2] =
        (is_tagged(opcode) ? DDP_TAGGED : 0) | (segment->is_last ? DDP_LAST : 0) | DDP_VERSION;
    frame[3] = RDMAP_VERSION | opcode;
    be32enc(frame + 4, segment->token);
    if (is_tagged(opcode)) {
        be64enc(frame + 8, segment->offset);
    } else {
        be32enc(frame + 8, queue_of(opcode));
        be32enc(frame + 12, segment->sequence);
        be32enc(frame + 16, (uint32_t)segment->offset);
    }
}

enum terminate_cause segment_decode(const uint8_t *frame, struct ddp_segment *segment)
{
    size_t size = LENGTH_FIELD + be16dec(frame);
    bool tagged = frame[2] & DDP_TAGGED;
    size_t header = tagged ? TAGGED_HEADER : UNTAGGED_HEADER;
    enum rdmap_opcode opcode = frame[3] & RDMAP_OPCODE_MASK;

    if (size < header)
        return CAUSE_LENGTH;
    if ((frame[2] & DDP_VERSION_MASK) != DDP_VERSION)
        return tagged ? CAUSE_TAGGED_VERSION : CAUSE_UNTAGGED_VERSION;
    if ((frame[3] & RDMAP_VERSION_MASK) != RDMAP_VERSION)
        return CAUSE_RDMAP_VERSION;
    if (opcode > OPCODE_TERMINATE || tagged != is_tagged(opcode))
        return CAUSE_OPCODE;
    if (!tagged && be32dec(frame + 8) != queue_of(opcode))
        return CAUSE_QUEUE;
    *segment = (struct ddp_segment){
        .opcode = opcode,
        .is_last = frame[2] & DDP_LAST,
        .token = be32dec(frame + 4),
        .sequence = tagged ? 0 : be32dec(frame + 12),
        .offset = tagged ? be64dec(frame + 8) : be32dec(frame + 16),
        .length = (uint32_t)(size - header),
    };
    return CAUSE_NONE;
}

void read_request_encode(uint8_t *payload, const struct rdmap_read_request *request)
{
    be32enc(payload, request->sink_token);
    be64enc(payload + 4, request->sink_address);
    be32enc(payload + 12, request->length);
    be32enc(payload + 16, request->token);
    be64enc(payload + 20, request->address);
}

void read_request_decode(const uint8_t *payload, struct rdmap_read_request *request)
{
    *request =
        (struct rdmap_read_request){be32dec(payload), be64dec(payload + 4), be32dec(payload + 12),
                                    be32dec(payload + 16), be64dec(payload + 20)};
}

/* RFC 5040, 4.8: neither an error of MPA's nor a local catastrophe is a segment's fault. */
static bool is_segments_fault(enum terminate_cause cause)
{
    return (cause & CAUSE_LAYER_MASK) != CAUSE_LAYER_MPA && cause & CAUSE_TYPE_MASK;
}

size_t terminate_encode(uint8_t *payload, enum terminate_cause cause, const uint8_t *header,
                        const struct rdmap_read_request *read)
{
    size_t size = TERMINATE_CONTROL;

    be32enc(payload, (uint32_t)cause << 16);
    if (!header || !is_segments_fault(cause))
        return size;
    payload[2] = QUOTES_LENGTH | QUOTES_HEADER | (read ? QUOTES_READ : 0);
    size += header[2] & DDP_TAGGED ? TAGGED_HEADER : UNTAGGED_HEADER;
    memcpy(payload + TERMINATE_CONTROL, header, size - TERMINATE_CONTROL);
    if (read) {
        read_request_encode(payload + size, read);
        size += READ_REQUEST_SIZE;
    }
    return size;
}

bool terminate_decode(const uint8_t *payload, size_t length, enum terminate_cause *cause,
                      struct ddp_segment *culprit)
{
    uint8_t whole[TERMINATE_MOST] = {0};

    memcpy(whole, payload, length < sizeof whole ? length : sizeof whole);
    *cause = be16dec(whole);
    return whole[2] & QUOTES_HEADER &&
           segment_decode(whole + TERMINATE_CONTROL, culprit) == CAUSE_NONE;
}

const char *cause_text(enum terminate_cause cause)
{
    static const struct {
        enum terminate_cause cause;
        const char *text;
    } texts[] = {
        {CAUSE_ABORT, "an abort"},
        {CAUSE_TOKEN, "an unknown token"},
        {CAUSE_RANGE, "bytes outside the token's range"},
        {CAUSE_RIGHTS, "a right that the token lacks"},
        {CAUSE_DOMAIN, "a token of another protection domain"},
        {CAUSE_CANNOT_INVALIDATE, "a token that cannot be invalidated"},
        {CAUSE_RDMAP_VERSION, "an unknown RDMAP version"},
        {CAUSE_OPCODE, "an unexpected opcode"},
        {CAUSE_BROKEN_STREAM, "a malformed read request, or one beyond the read limit"},
        {CAUSE_UNUSABLE_BUFFER, "a buffer that its owner may not fill"},
        {CAUSE_TAGGED_TOKEN, "an unknown token"},
        {CAUSE_TAGGED_RANGE, "bytes outside the token's range"},
        {CAUSE_TAGGED_DOMAIN, "a token of another protection domain"},
        {CAUSE_TAGGED_VERSION, "an unknown DDP version"},
        {CAUSE_QUEUE, "a wrong queue number"},
        {CAUSE_NO_BUFFER, "a message that found no receive"},
        {CAUSE_SEQUENCE, "a wrong sequence number"},
        {CAUSE_OFFSET, "a wrong message offset"},
        {CAUSE_TOO_LONG, "a message longer than its receive"},
        {CAUSE_UNTAGGED_VERSION, "an unknown DDP version"},
        {CAUSE_CRC, "a wrong CRC"},
        {CAUSE_LENGTH, "a frame too short for its header"},
        {CAUSE_STARTUP, "terms of set-up that are not supported"},
        {CAUSE_READ_LIMIT, "asking for more reads in flight than were offered"},
        {CAUSE_READY_SIGNAL, "asking for a signal of readiness that was not offered"},
    };

    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        if (texts[i].cause == cause)
            return texts[i].text;
    }
    return "an error";
}
