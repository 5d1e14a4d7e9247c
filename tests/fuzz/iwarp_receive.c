/*
 * Fuzzes a running connection. Whatever the peer sends, it changes and sees no byte outside its
 * grants, and each request has exactly one result.
 */
#include <string.h>

#include "peer_script.h"

enum {
    GRANT = 70000,
    SECRET_RUN = 64 /* longer than a peer can have quoted back to it */
};

static struct buffer *writable, *readable, *foreign, *inbox, *lent;
static NDK_MR *lent_mr;
static UINT32 lent_token;

static struct connection {
    struct peer peer;
    size_t receives, requests;
    uint32_t sends, reads, answers; /* that the peer has ended */
    size_t sent, answered;          /* of the next */
    size_t read_lengths[QUEUE_DEPTH];
    uint32_t reads_posted;
    struct calls *disconnect;
} now;

static void make_buffers(void)
{
    NDK_PD *other_pd = NULL;

    assert_success(CREATE(&other_pd, adapter, NdkCreatePd));
    foreign = new_guarded_buffer(other_pd, GRANT, ALL_RIGHTS);
    writable = new_guarded_buffer(target.pd, GRANT, NDK_MR_FLAG_ALLOW_REMOTE_WRITE);
    readable = new_guarded_buffer(target.pd, GRANT, NDK_MR_FLAG_ALLOW_REMOTE_READ);
    inbox = new_guarded_buffer(target.pd, GRANT,
                               NDK_MR_FLAG_ALLOW_LOCAL_WRITE | NDK_MR_FLAG_RDMA_READ_SINK);
    memset(readable->bytes, 1, GRANT);
    lent = new_buffer(NULL, GRANT, 0);
    build_lam(lent);
}

/* The one token that the peer may invalidate. */
static void lend_region(void)
{
    lent_mr = new_fast_mr(target.pd, BYTES_TO_PAGES(GRANT), TRUE);
    lent_token = fast_register(&target, lent_mr, lent, NDK_OP_FLAG_ALLOW_REMOTE_WRITE);
}

static size_t choose_length(void)
{
    return script_rarely(4) ? script_number(2) % MOST_PAYLOAD : script_choice(64);
}

static int64_t choose_error(void)
{
    return script_rarely(32) ? (int8_t)script_number(1) : 0;
}

/* Sets the token and offset to a range near the start or the end of some buffer. */
static void aim(struct frame *frame, const struct buffer *usual, size_t length)
{
    const struct buffer *const all[] = {writable, readable, foreign, inbox, lent};
    const struct buffer *buffer = script_rarely(8) ? all[script_choice(ARRAYSIZE(all))] : usual;

    frame->token = (buffer == lent ? lent_token : buffer->token) + (uint32_t)choose_error();
    frame->offset = address_in(buffer, script_choice(2) ? GRANT - (ptrdiff_t)length : 0);
    frame->offset += script_rarely(64) ? script_number(8) : (uint64_t)choose_error();
}

static void make_write(struct frame *frame)
{
    aim(frame, writable, frame->length);
}

static void make_read(struct frame *frame)
{
    size_t length = frame->length + (script_rarely(32) ? script_number(4) : 0);

    aim(frame, readable, length);
    *frame = read_request(++now.reads, frame->token, frame->offset, (uint32_t)length);
}

static void make_send(struct frame *frame)
{
    frame->opcode = SEND + (script_rarely(4) ? script_choice(4) : 0);
    aim(frame, lent, 0);
    frame->sequence = now.sends + 1;
    frame->offset = now.sent + (uint64_t)choose_error();
    now.sent = frame->has_more ? now.sent + frame->length : 0;
    now.sends += !frame->has_more;
}

static void make_response(struct frame *frame)
{
    size_t left = now.read_lengths[now.answers % QUEUE_DEPTH] - now.answered;

    frame->opcode = READ_RESPONSE;
    frame->token = now.answers + 1 + (uint32_t)choose_error();
    frame->offset = now.answered + (uint64_t)choose_error();
    frame->length = ((frame->has_more ? left / 2 : left) + (size_t)choose_error()) % MOST_PAYLOAD;
    now.answered = frame->has_more ? now.answered + frame->length : 0;
    now.answers += !frame->has_more;
}

/* It quotes a segment that may be one of the target's. */
static void make_terminate(struct frame *frame)
{
    static uint8_t body[4 + 32];
    const struct frame culprit = {script_choice(8), 55, script_choice(4), .sequence = 1};

    for (size_t i = 0; i < 4; i++)
        body[i] = (uint8_t)script_number(1);
    frame_pack(body + 4, &culprit, false);
    *frame = (struct frame){TERMINATE, .length = script_choice(sizeof body), body, 1};
}

static void send_frame(void (*make)(struct frame *))
{
    static uint8_t bytes[MOST_FRAME];
    struct frame frame = {.length = choose_length(), some_payload()};

    frame.has_more = script_rarely(4);
    make(&frame);
    frame.sequence += (uint32_t)choose_error();
    frame.spoilt_crc = script_rarely(64);
    if (script_rarely(32)) {
        frame.spoilt_at = script_choice(20);
        frame.spoilt_bits = (uint8_t)script_number(1);
    }
    script_send(&now.peer, bytes, frame_pack(bytes, &frame, now.peer.has_crc));
}

/* Each buffer ends where its guard begins. */
static void post_receive(void)
{
    size_t length = script_rarely(4) ? choose_length() : GRANT;

    now.receives += NT_SUCCESS(
        CALL(target.qp, NdkReceive, (PVOID)now.receives, SGE(inbox, GRANT - length, length), 1));
}

static void post_read(void)
{
    size_t length = choose_length();

    now.read_lengths[now.reads_posted++ % QUEUE_DEPTH] = length;
    now.requests += NT_SUCCESS(CALL(target.qp, NdkRead, (PVOID)now.requests,
                                    SGE(inbox, GRANT - length, length), 1, 0, 55, 0));
}

static void post_send_or_write(void)
{
    size_t length = choose_length();
    const NDK_SGE *source = SGE(readable, GRANT - length, length);
    PVOID context = (PVOID)now.requests;
    ULONG flags = script_rarely(4) ? NDK_OP_FLAG_READ_FENCE : 0;

    now.requests +=
        NT_SUCCESS(script_choice(2) ? CALL(target.qp, NdkSend, context, source, 1, flags)
                                    : CALL(target.qp, NdkWrite, context, source, 1, 0, 55, flags));
}

static void listen_for_secrets(void)
{
    static uint8_t heard[MOST_FRAME];
    uint8_t secret[SECRET_RUN];

    memset(secret, UNTOUCHED, sizeof secret);
    for (size_t size; (size = peer_take(&now.peer, heard, sizeof heard));)
        assert_null(memmem(heard, size, secret, sizeof secret));
}

static void do_something_drastic(void)
{
    unsigned choice = script_choice(5);

    if (choice == 0)
        send_frame(make_terminate);
    else if (choice == 1)
        script_send_itself(&now.peer);
    else if (choice == 2)
        peer_finish(&now.peer);
    else if (choice == 3)
        CALL(target.qp, NdkFlush);
    else if (!now.disconnect)
        CALL(target.connector, NdkDisconnect, on_request, now.disconnect = new_calls());
}

static void take_step(void)
{
    static void (*const makers[])(struct frame *) = {make_write, make_read, make_send,
                                                     make_response};
    static void (*const acts[])(void) = {post_receive,       post_read,    post_send_or_write,
                                         listen_for_secrets, pinion_drain, do_something_drastic};
    unsigned choice = script_choice(ARRAYSIZE(makers) + ARRAYSIZE(acts));

    if (choice < ARRAYSIZE(makers))
        send_frame(makers[choice]);
    else
        acts[choice - ARRAYSIZE(makers)]();
}

static void assert_one_result_each(NDK_CQ *cq, size_t count)
{
    NDK_RESULT results[QUEUE_DEPTH + 1];

    assert_int_equal(CALL(cq, NdkGetCqResults, results, ARRAYSIZE(results)), count);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(results[i].RequestContext, i);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (script_begin(data, size))
        make_buffers();

    unsigned way = script_choice(4);
    now = (struct connection){way & 2 ? connect_to_peer(way & 1) : connect_peer(way & 1)};
    lend_region();
    while (script_has_more())
        take_step();
    pinion_drain();
    listen_for_secrets();
    peer_close(&now.peer);
    pinion_drain();
    close_object(target.connector);
    target.connector = NULL;
    close_object(lent_mr);

    assert_one_result_each(target.cq, now.requests);
    assert_one_result_each(target.receive_cq, now.receives);
    assert_true(has_intact_guards(writable) && has_intact_guards(inbox) && is_untouched(foreign));
    assert_true(has_intact_guards(readable) && is_filled_with(readable->bytes, GRANT, 1));
    assert_no_findings();
    return 0;
}
