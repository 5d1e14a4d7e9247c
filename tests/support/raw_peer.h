/*
 * An iWARP peer that a test plays by hand, over TCP on loopback. It shares no code with the link,
 * so that a mistake about the wire cannot cancel itself out. A wait that lasts too long fails.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MPA_MARKERS = 0x80,
    MPA_CRC = 0x40,
    MPA_REJECT = 0x20,
    MPA_ENHANCED = 0x10,
    MPA_HEADER = 20,
    MPA_MOST_DATA = 512,

    /* An enhanced startup frame has these above its two read limits. */
    IRD_PEER_TO_PEER = 0x8000,
    IRD_READY_BY_SEND = 0x4000,
    ORD_READY_BY_WRITE = 0x8000,
    ORD_READY_BY_READ = 0x4000,

    MOST_PAYLOAD = 65535 - 18,
    MOST_FRAME = 65544,
    READ_BODY = 28
};

enum {
    WRITE,
    READ_REQUEST,
    READ_RESPONSE,
    SEND,
    SEND_INVALIDATE,
    SEND_SOLICIT,
    SEND_SOLICIT_INVALIDATE,
    TERMINATE
};

struct startup {
    uint8_t flags;
    uint8_t revision;
    uint16_t ird;
    uint16_t ord;
    size_t length; /* of the private data, without the limits */
    uint8_t data[MPA_MOST_DATA];
};

struct frame {
    unsigned opcode;
    uint32_t token;
    uint64_t offset;
    size_t length;
    const void *payload;
    uint32_t sequence;
    bool has_more; /* it is not its message's last */

    /* A spoilt frame has these bits flipped: in one byte before the CRC is taken, or in the CRC. */
    size_t spoilt_at;
    uint8_t spoilt_bits;
    uint32_t spoilt_crc;
};

struct peer {
    int fd;
    bool has_crc;
};

/* These give the size. */
size_t startup_pack(uint8_t *bytes, const struct startup *startup, bool is_reply);
size_t frame_pack(uint8_t *bytes, const struct frame *frame, bool has_crc);

/* Sets the CRC field of a frame that has `size` bytes in all. */
void frame_seal(uint8_t *bytes, size_t size, bool has_crc);

/* Its payload lasts until the next call. The answer is to go to token 77, from address 1000 on. */
struct frame read_request(uint32_t sequence, uint32_t token, uint64_t address, uint32_t length);

/* All on 127.0.0.1. A peer that has no socket yet can get one, and dial later. */
int peer_socket(void);
void peer_dial(const struct peer *peer, uint16_t port);
void peer_set_mss(const struct peer *peer, int mss); /* before it dials */
int peer_listen(uint16_t *port);
struct peer peer_accept(int listener);

/* Ends what it sends; and resets the connection. */
void peer_finish(const struct peer *peer);
void peer_close(const struct peer *peer);

void peer_write(const struct peer *peer, const void *bytes, size_t length);
void peer_send_startup(const struct peer *peer, const struct startup *startup, bool is_reply);
void peer_send(const struct peer *peer, struct frame frame);

/* Neither of these waits or fails. The second gives the count. */
void peer_offer(const struct peer *peer, const void *bytes, size_t length);
size_t peer_take(const struct peer *peer, void *bytes, size_t most);

struct startup peer_hear_startup(const struct peer *peer, bool is_reply);

/* Checks versions, queue number and CRC. The payload lasts until the next call. */
struct frame peer_hear(const struct peer *peer);

/* The layer, type and code of a Terminate. */
unsigned cause_in(struct frame terminate);

/* Whether the connection ends before another byte comes. */
bool peer_hears_end(const struct peer *peer);

/* The address from which the other end has connected, until the next call. */
const char *peer_sees_ip(const struct peer *peer);

/* Of this process: how many TCP sockets it has, and the addresses at which they listen. */
size_t socket_count(void);
const char *listening_ips(void);
