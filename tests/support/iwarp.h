/* An adapter on the `iwarp` link, whose side `target` is connected to a raw peer. */
#pragma once

#include "support/ndk.h"
#include "support/raw_peer.h"

/* The wire is the same in each completion mode, so one is enough. */
#define RUN_IWARP_TESTS(...)                                                                       \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        next_completion_mode();                                                                    \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

enum {
    UNTOUCHED = 0xC3
};

extern struct side target;
extern struct listener *listener;

/*
 * Boots, and opens `listener` and `target.pd`. The link asks for no CRC, so the peer decides, and
 * it waits long for everything. `layers` come after that.
 */
void start_iwarp(const char *layers);

/* Gives `target` a new QP and CQs, and no connector. */
void renew_target(void);

/* Revision 2, peer to peer, ready by a write. */
struct startup usual_startup(bool has_crc);

/* A TCP connection to `listener`, on which nothing has been said. */
struct peer dial_listener(void);

/* A new `target` connects to a peer, which has then heard its request. */
struct peer be_called(struct calls *connected, struct startup *request);

/* A whole set-up with a new `target`. In the first the peer is the initiator. */
struct peer connect_peer(bool has_crc);
struct peer connect_to_peer(bool has_crc);
struct peer connect_peer_with_mss(bool has_crc, int mss);

/* Filled with UNTOUCHED, as are the bytes around it, which share its pages and are not granted. */
struct buffer *new_guarded_buffer(NDK_PD *pd, size_t length, ULONG rights);
bool has_intact_guards(const struct buffer *buffer);
bool is_untouched(const struct buffer *buffer);

static inline uint64_t address_in(const struct buffer *buffer, ptrdiff_t offset)
{
    return (uint64_t)buffer->bytes + (uint64_t)offset;
}

/* MOST_PAYLOAD bytes of fill_pattern's, with the seed 1. */
const UCHAR *some_payload(void);

/* The peer hears a Terminate and then the end, and closes; `target` learns of an abort. */
void assert_terminated(const struct peer *peer, unsigned cause);

/*
 * The queue gives one result for each of the contexts 0 to `count` - 1, and no other. Successes
 * come first, then `first_failure`, then cancellations. Returns the number of successes.
 */
size_t take_each_result(NDK_CQ *cq, size_t count, NTSTATUS first_failure);
