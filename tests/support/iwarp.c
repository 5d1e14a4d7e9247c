#include "support/iwarp.h"

#include <stdio.h>
#include <string.h>

enum {
    GUARD = 1001
};

struct side target;
struct listener *listener;

void start_iwarp(const char *layers)
{
    char machine[512];

    snprintf(machine, sizeof machine,
             "nic0.link=iwarp,nic0.crc=off,nic0.connect_timeout_ms=60000,"
             "nic0.receive_timeout_ms=60000,nic0.peer_timeout_ms=60000%s%s",
             *layers ? "," : "", layers);
    start_ndk(machine);
    memset(&target, 0, sizeof target);
    assert_success(CREATE(&target.pd, adapter, NdkCreatePd));
    listener = listen_on(adapter, "127.0.0.1");
}

void renew_target(void)
{
    void *const old[] = {target.connector, target.qp, target.cq, target.receive_cq};
    NDK_PD *pd = target.pd;

    for (size_t i = 0; i < ARRAYSIZE(old); i++) {
        if (old[i])
            close_object(old[i]);
    }
    memset(&target, 0, sizeof target);
    target.pd = pd;
    make_side(&target, adapter);
}

struct startup usual_startup(bool has_crc)
{
    return (struct startup){MPA_ENHANCED | (has_crc ? MPA_CRC : 0), 2,
                            IRD_PEER_TO_PEER | READ_LIMIT, ORD_READY_BY_WRITE | READ_LIMIT};
}

struct peer dial_listener(void)
{
    const struct peer peer = {peer_socket()};

    peer_dial(&peer, port_of(&listener->address));
    return peer;
}

struct peer be_called(struct calls *connected, struct startup *request)
{
    uint16_t port;
    int fd = peer_listen(&port);
    const SOCKADDR_INET address = socket_address("127.0.0.1", port);

    renew_target();
    assert_status(begin_connect(&target, adapter, &address, connected), STATUS_PENDING);

    const struct peer peer = peer_accept(fd);
    *request = peer_hear_startup(&peer, false);
    return peer;
}

struct peer connect_peer(bool has_crc)
{
    return connect_peer_with_mss(has_crc, 0);
}

struct peer connect_peer_with_mss(bool has_crc, int mss)
{
    const struct startup request = usual_startup(has_crc);
    struct calls *accepted = new_calls();

    renew_target();

    struct peer peer = {peer_socket()};
    peer_set_mss(&peer, mss);
    peer_dial(&peer, port_of(&listener->address));
    peer_send_startup(&peer, &request, false);
    target.connector = next_connector(listener);
    assert_status(begin_accept(&target, accepted), STATUS_PENDING);
    peer.has_crc = peer_hear_startup(&peer, true).flags & MPA_CRC;
    peer_send(&peer, (struct frame){WRITE});
    assert_success(await_calls(accepted, 1));
    return peer;
}

struct peer connect_to_peer(bool has_crc)
{
    const struct startup reply = usual_startup(has_crc);
    struct calls *connected = new_calls();
    struct startup request;
    struct peer peer = be_called(connected, &request);

    peer.has_crc = (request.flags | reply.flags) & MPA_CRC;
    peer_send_startup(&peer, &reply, true);
    assert_success(await_calls(connected, 1));
    assert_success(complete_connect(&target));

    const struct frame ready = peer_hear(&peer);
    assert_true(ready.opcode == WRITE && ready.length == 0);
    return peer;
}

struct buffer *new_guarded_buffer(NDK_PD *pd, size_t length, ULONG rights)
{
    struct buffer *buffer = new_buffer(NULL, GUARD + length + GUARD, 0);

    memset(buffer->bytes, UNTOUCHED, buffer->length);
    unlock_buffer(buffer->mdl);
    buffer->bytes += GUARD;
    buffer->length = length;
    buffer->mdl = lock_buffer(buffer->bytes, length);
    buffer->mr = new_mr(pd);
    assert_success(REQUEST(buffer->mr, NdkRegisterMr, buffer->mdl, length, rights));
    buffer->token = CALL(buffer->mr, NdkGetLocalTokenFromMr);
    return buffer;
}

bool has_intact_guards(const struct buffer *buffer)
{
    return is_filled_with(buffer->bytes - GUARD, GUARD, UNTOUCHED) &&
           is_filled_with(buffer->bytes + buffer->length, GUARD, UNTOUCHED);
}

bool is_untouched(const struct buffer *buffer)
{
    return has_intact_guards(buffer) && is_filled_with(buffer->bytes, buffer->length, UNTOUCHED);
}

const UCHAR *some_payload(void)
{
    static UCHAR bytes[MOST_PAYLOAD];

    if (!has_pattern(bytes, 8, 1))
        fill_pattern(bytes, sizeof bytes, 1);
    return bytes;
}

void assert_terminated(const struct peer *peer, unsigned cause)
{
    assert_int_equal(cause_in(peer_hear(peer)), cause);
    assert_true(peer_hears_end(peer));
    peer_close(peer);
    assert_status(await_calls(&target.disconnected, 1), STATUS_CONNECTION_ABORTED);
    assert_int_equal(settled_count(&target.disconnected), 1);
}

size_t take_each_result(NDK_CQ *cq, size_t count, NTSTATUS first_failure)
{
    size_t successes = 0;

    for (size_t i = 0; i < count; i++) {
        NDK_RESULT_EX result = next_result(cq);

        assert_int_equal(result.RequestContext, i);
        if (successes == i && result.Status == STATUS_SUCCESS)
            successes++;
        else
            assert_status(result.Status, successes == i ? first_failure : STATUS_CANCELLED);
    }
    assert_no_result(cq);
    return successes;
}
