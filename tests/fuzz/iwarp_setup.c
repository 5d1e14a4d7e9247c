/*
 * Fuzzes the set-up, in both roles. Whatever the peer says, the consumer gets only private data
 * that was sent, each call that pends completes exactly once, and no socket is left.
 */
#include <bsd/sys/endian.h>
#include <string.h>

#include "peer_script.h"

static struct peer peer;
static uint8_t said[MPA_HEADER + 4 + MPA_MOST_DATA];
static size_t said_size;

static void say_startup(bool is_reply)
{
    struct startup startup = usual_startup(false);

    startup.flags ^= script_rarely(2) ? script_number(1) : 0;
    startup.revision ^= script_rarely(4) ? script_choice(4) : 0;
    startup.ird ^= script_rarely(2) ? script_number(2) : 0;
    startup.ord ^= script_rarely(2) ? script_number(2) : 0;
    startup.length = script_number(2) % (MPA_MOST_DATA + 1);
    memcpy(startup.data, some_payload(), startup.length);
    said_size = startup_pack(said, &startup, is_reply);
    while (script_rarely(4)) {
        size_t at = script_choice(MPA_HEADER);

        said[at] ^= script_number(1);
    }
    peer.has_crc = startup.flags & MPA_CRC;
    script_send(&peer, said, said_size);
}

/* What a peer might do between any two of the consumer's steps. */
static void interject(void)
{
    uint8_t bytes[64];

    while (script_rarely(2)) {
        unsigned choice = script_choice(8);
        const struct frame frame = choice == READ_REQUEST
                                       ? read_request(1, 0, 0, script_choice(2))
                                       : (struct frame){choice, .length = script_choice(2), "x", 1};

        if (choice == SEND_SOLICIT)
            peer_finish(&peer);
        else if (choice == SEND_SOLICIT_INVALIDATE)
            script_send_itself(&peer);
        else
            script_send(&peer, bytes, frame_pack(bytes, &frame, peer.has_crc));
    }
    pinion_drain();
}

static void check_private_data(void)
{
    uint8_t data[MPA_MOST_DATA];
    ULONG length = sizeof data, inbound, outbound;

    if (!NT_SUCCESS(
            CALL(target.connector, NdkGetConnectionData, &inbound, &outbound, data, &length)))
        return;
    assert_true(inbound <= adapter_info().MaxInboundReadLimit);
    assert_true(outbound <= adapter_info().MaxOutboundReadLimit);

    size_t start = MPA_HEADER + (said[17] == 2 && said[16] & MPA_ENHANCED ? 4 : 0);
    assert_true(start + length <= MPA_HEADER + (size_t)be16dec(said + 18));
    /* A length that is too great takes whatever follows for private data. */
    if (start + length <= said_size)
        assert_memory_equal(data, said + start, length);
}

/* Each of the two gives the status of the call that `calls` are for. */
static NTSTATUS play_initiator(struct calls *calls)
{
    /* An earlier peer may have finished its startup late, and its connector is not this one's. */
    begin_close(listener->object, new_calls());
    listener = listen_on(adapter, "127.0.0.1");
    renew_target();
    peer = dial_listener();
    say_startup(false);
    interject();
    pinion_drain();
    if (listener->events.count == listener->taken)
        return STATUS_CONNECTION_REFUSED;
    target.connector = next_connector(listener);
    check_private_data();
    if (script_rarely(8))
        return CALL(target.connector, NdkReject, "no", 2);
    return begin_accept(&target, calls);
}

static NTSTATUS play_responder(struct calls *calls)
{
    peer = be_called(calls, &(struct startup){0});
    say_startup(true);
    interject();
    if (!calls->count)
        return STATUS_PENDING;
    check_private_data();
    if (NT_SUCCESS(calls->status) && !script_rarely(8))
        complete_connect(&target);
    return STATUS_PENDING;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    script_begin(data, size);

    struct calls *calls = new_calls();
    NTSTATUS status = script_choice(2) ? play_responder(calls) : play_initiator(calls);
    interject();
    if (script_choice(2) && target.connector) {
        close_object(target.connector);
        target.connector = NULL;
    }
    peer_close(&peer);
    pinion_drain();
    renew_target();
    assert_int_equal(settled_count(calls), status == STATUS_PENDING);
    assert_no_findings();
    return 0;
}
