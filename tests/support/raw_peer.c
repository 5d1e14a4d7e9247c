#include "support/raw_peer.h"

#include <setjmp.h>
#include <stdarg.h>

#include <arpa/inet.h>
#include <bsd/sys/endian.h>
#include <cmocka.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 30,
    MOST_DESCRIPTORS = 256,
    TAGGED_HEADER = 16,
    UNTAGGED_HEADER = 20
};

static const char *const keys[] = {"MPA ID Req Frame", "MPA ID Rep Frame"};

static uint32_t crc32c(const uint8_t *bytes, size_t length)
{
    static uint32_t table[256];
    uint32_t crc = UINT32_MAX;

    for (uint32_t i = 0; !table[255]; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0x82F63B78 : 0);
    }
    while (length--)
        crc = crc >> 8 ^ table[(crc ^ *bytes++) & 0xFF];
    return ~crc;
}

static size_t limits_size(const struct startup *startup)
{
    return startup->revision == 2 && startup->flags & MPA_ENHANCED ? 4 : 0;
}

size_t startup_pack(uint8_t *bytes, const struct startup *startup, bool is_reply)
{
    size_t limits = limits_size(startup);

    memcpy(bytes, keys[is_reply], 16);
    bytes[16] = startup->flags;
    bytes[17] = startup->revision;
    be16enc(bytes + 18, (uint16_t)(limits + startup->length));
    be16enc(bytes + 20, startup->ird);
    be16enc(bytes + 22, startup->ord);
    memcpy(bytes + MPA_HEADER + limits, startup->data, startup->length);
    return MPA_HEADER + limits + startup->length;
}

static bool is_tagged(unsigned opcode)
{
    return opcode == WRITE || opcode == READ_RESPONSE;
}

static uint32_t queue_of(unsigned opcode)
{
    return opcode == READ_REQUEST ? 1 : opcode == TERMINATE ? 2 : 0;
}

static size_t padded(size_t size)
{
    return (size + 3) / 4 * 4;
}

void frame_seal(uint8_t *bytes, size_t size, bool has_crc)
{
    le32enc(bytes + size - 4, has_crc ? crc32c(bytes, size - 4) : 0);
}

size_t frame_pack(uint8_t *bytes, const struct frame *frame, bool has_crc)
{
    bool tagged = is_tagged(frame->opcode);
    size_t header = tagged ? TAGGED_HEADER : UNTAGGED_HEADER;
    size_t size = padded(header + frame->length) + 4;

    memset(bytes, 0, size);
    be16enc(bytes, (uint16_t)(header - 2 + frame->length));
    bytes[2] = (tagged ? 0x80 : 0) | (frame->has_more ? 0 : 0x40) | 1;
    bytes[3] = (uint8_t)(0x40 | frame->opcode);
    be32enc(bytes + 4, frame->token);
    if (tagged) {
        be64enc(bytes + 8, frame->offset);
    } else {
        be32enc(bytes + 8, queue_of(frame->opcode));
        be32enc(bytes + 12, frame->sequence);
        be32enc(bytes + 16, (uint32_t)frame->offset);
    }
    if (frame->length)
        memcpy(bytes + header, frame->payload, frame->length);
    bytes[frame->spoilt_at] ^= frame->spoilt_bits;
    frame_seal(bytes, size, has_crc);
    le32enc(bytes + size - 4, le32dec(bytes + size - 4) ^ frame->spoilt_crc);
    return size;
}

struct frame read_request(uint32_t sequence, uint32_t token, uint64_t address, uint32_t length)
{
    static uint8_t body[MOST_PAYLOAD];

    be32enc(body, 77);
    be64enc(body + 4, 1000);
    be32enc(body + 12, length);
    be32enc(body + 16, token);
    be64enc(body + 20, address);
    return (struct frame){READ_REQUEST, .length = READ_BODY, body, sequence};
}

/* An accepted socket has the options of its listener. */
int peer_socket(void)
{
    const struct timeval patience = {PATIENCE_SECONDS};
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    assert_true(fd >= 0);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){true, 0}, sizeof(struct linger));
    return fd;
}

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
}

void peer_dial(const struct peer *peer, uint16_t port)
{
    const struct sockaddr_in to = loopback(port);

    assert_int_equal(connect(peer->fd, (const struct sockaddr *)&to, sizeof to), 0);
}

void peer_set_mss(const struct peer *peer, int mss)
{
    assert_int_equal(setsockopt(peer->fd, IPPROTO_TCP, TCP_MAXSEG, &mss, sizeof mss), 0);
}

int peer_listen(uint16_t *port)
{
    struct sockaddr_in at = loopback(0);
    int fd = peer_socket();

    assert_int_equal(bind(fd, (struct sockaddr *)&at, sizeof at), 0);
    assert_int_equal(listen(fd, 1), 0);
    assert_int_equal(getsockname(fd, (struct sockaddr *)&at, &(socklen_t){sizeof at}), 0);
    *port = ntohs(at.sin_port);
    return fd;
}

struct peer peer_accept(int listener)
{
    const struct peer peer = {(int)TEMP_FAILURE_RETRY(accept(listener, NULL, NULL))};

    assert_true(peer.fd >= 0);
    close(listener);
    return peer;
}

void peer_finish(const struct peer *peer)
{
    shutdown(peer->fd, SHUT_WR);
}

void peer_close(const struct peer *peer)
{
    close(peer->fd);
}

void peer_write(const struct peer *peer, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = TEMP_FAILURE_RETRY(
            send(peer->fd, (const char *)bytes + done, length - done, MSG_NOSIGNAL));

        assert_true(count > 0);
        done += (size_t)count;
    }
}

void peer_send_startup(const struct peer *peer, const struct startup *startup, bool is_reply)
{
    uint8_t bytes[MPA_HEADER + 4 + MPA_MOST_DATA];

    peer_write(peer, bytes, startup_pack(bytes, startup, is_reply));
}

void peer_send(const struct peer *peer, struct frame frame)
{
    static uint8_t bytes[MOST_FRAME];

    peer_write(peer, bytes, frame_pack(bytes, &frame, peer->has_crc));
}

void peer_offer(const struct peer *peer, const void *bytes, size_t length)
{
    send(peer->fd, bytes, length, MSG_NOSIGNAL | MSG_DONTWAIT);
}

size_t peer_take(const struct peer *peer, void *bytes, size_t most)
{
    ssize_t count = recv(peer->fd, bytes, most, MSG_DONTWAIT);

    return count > 0 ? (size_t)count : 0;
}

static void read_exactly(const struct peer *peer, void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t count = TEMP_FAILURE_RETRY(recv(peer->fd, (char *)bytes + done, length - done, 0));

        if (count <= 0)
            fail_msg("the peer expected more, but got: %s", count ? strerror(errno) : "the end");
        done += (size_t)count;
    }
}

struct startup peer_hear_startup(const struct peer *peer, bool is_reply)
{
    uint8_t bytes[MPA_HEADER + 4] = {0};

    read_exactly(peer, bytes, MPA_HEADER);
    assert_memory_equal(bytes, keys[is_reply], 16);

    struct startup startup = {bytes[16], bytes[17]};
    read_exactly(peer, bytes + MPA_HEADER, limits_size(&startup));
    startup.ird = be16dec(bytes + 20);
    startup.ord = be16dec(bytes + 22);
    startup.length = be16dec(bytes + 18) - limits_size(&startup);
    assert_in_range(startup.length, 0, MPA_MOST_DATA);
    read_exactly(peer, startup.data, startup.length);
    return startup;
}

struct frame peer_hear(const struct peer *peer)
{
    static uint8_t bytes[MOST_FRAME];

    read_exactly(peer, bytes, 4);

    size_t end = 2 + (size_t)be16dec(bytes);
    struct frame frame = {bytes[3] & 0x0F, .has_more = !(bytes[2] & 0x40)};
    bool tagged = is_tagged(frame.opcode);
    size_t header = tagged ? TAGGED_HEADER : UNTAGGED_HEADER;

    assert_true(end >= header);
    read_exactly(peer, bytes + 4, padded(end));
    assert_int_equal(le32dec(bytes + padded(end)), peer->has_crc ? crc32c(bytes, padded(end)) : 0);
    assert_int_equal(bytes[2] & ~0x40, tagged ? 0x81 : 0x01);
    assert_int_equal(bytes[3] & 0xF0, 0x40);
    assert_true(tagged || be32dec(bytes + 8) == queue_of(frame.opcode));
    frame.token = be32dec(bytes + 4);
    frame.offset = tagged ? be64dec(bytes + 8) : be32dec(bytes + 16);
    frame.sequence = tagged ? 0 : be32dec(bytes + 12);
    frame.length = end - header;
    frame.payload = bytes + header;
    return frame;
}

unsigned cause_in(struct frame terminate)
{
    assert_int_equal(terminate.opcode, TERMINATE);
    assert_int_equal(terminate.sequence, 1);
    assert_true(terminate.length >= 4 && !terminate.has_more);
    return be16dec(terminate.payload);
}

bool peer_hears_end(const struct peer *peer)
{
    ssize_t count = TEMP_FAILURE_RETRY(recv(peer->fd, &(char){0}, 1, MSG_PEEK));

    return count == 0 || (count < 0 && errno == ECONNRESET);
}

static const char *ip_text(int fd, bool is_own)
{
    static char text[INET6_ADDRSTRLEN];
    struct sockaddr_storage storage;
    struct sockaddr *address = (struct sockaddr *)&storage;
    socklen_t size = sizeof storage;

    assert_int_equal(is_own ? getsockname(fd, address, &size) : getpeername(fd, address, &size), 0);
    assert_int_equal(getnameinfo(address, size, text, sizeof text, NULL, 0, NI_NUMERICHOST), 0);
    return text;
}

const char *peer_sees_ip(const struct peer *peer)
{
    return ip_text(peer->fd, false);
}

static int socket_option(int fd, int option)
{
    int value = 0;

    getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
    return value;
}

size_t socket_count(void)
{
    size_t count = 0;

    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
        count += socket_option(fd, SO_PROTOCOL) == IPPROTO_TCP;
    return count;
}

const char *listening_ips(void)
{
    static char text[MOST_DESCRIPTORS * INET6_ADDRSTRLEN];
    char *end = text;

    *end = '\0';
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++) {
        if (socket_option(fd, SO_PROTOCOL) == IPPROTO_TCP && socket_option(fd, SO_ACCEPTCONN))
            end += sprintf(end, "%s%s", end == text ? "" : " ", ip_text(fd, true));
    }
    return text;
}
