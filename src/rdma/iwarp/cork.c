/*
 * When a post is sent. As a rule that is at once, from the poster's thread. But a packet costs as
 * much as a hundred small posts, so those in a burst wait for the poll that is to collect them.
 */
#include <utlist.h>

#include "rdma/iwarp/stream.h"

enum {
    SMALL_REQUEST = 4096,
    BURST_POSTS = 8,
    BURST_NANOSECONDS = 200 * MICROSECOND,
    MOST_HELD = 512
};

static bool is_in_burst(struct iwarp_stream *stream)
{
    struct iwarp_cork *cork = &stream->cork;

    if (cork->held || cork->expects_burst)
        return true;
    if (cork->poll != stream->engine->polls) {
        cork->poll = stream->engine->polls;
        cork->posts = 0;
    }
    /* From the second post on, which keeps the clock out of a lone message's way. */
    if (++cork->posts == 2)
        cork->began = monotonic_nanoseconds();
    if (cork->posts <= BURST_POSTS)
        return false;
    cork->posts = 0;
    return monotonic_nanoseconds() - cork->began < BURST_NANOSECONDS;
}

static bool may_wait(struct iwarp_stream *stream, const struct rdma_qp *qp)
{
    const struct rdma_request *newest = qp->requests->prev;

    return newest->length <= SMALL_REQUEST && stream->cork.held < MOST_HELD &&
           qp->initiator_cq->arming <= ARMED_FOR_ERRORS &&
           qp->receive_cq->arming <= ARMED_FOR_ERRORS && is_in_burst(stream);
}

void iwarp_transmit(struct rdma_qp *qp)
{
    struct iwarp_stream *stream = stream_of(qp);

    /* A full socket says when it has room. */
    if (stream->output.is_blocked)
        return;
    if (!may_wait(stream, qp)) {
        transmit(stream);
    } else if (stream->cork.held++ == 0) {
        DL_APPEND2(stream->engine->corked, stream, cork.prev, cork.next);
        /* If no poll comes, the thread takes over and sends them. */
        progress_park(stream->engine);
    }
}

void cork_remove(struct iwarp_stream *stream)
{
    if (!stream->cork.held)
        return;
    DL_DELETE2(stream->engine->corked, stream, cork.prev, cork.next);
    stream->cork.expects_burst = stream->cork.held >= BURST_POSTS;
    stream->cork.held = 0;
}

void transmit_corked(struct iwarp_engine *engine)
{
    for (struct iwarp_stream *stream; (stream = engine->corked);) {
        transmit(stream);
        /*
         * If the progress thread had to send the held posts, no poll came, so stop expecting
         * bursts.
         */
        stream->cork.expects_burst &= engine->is_parked;
    }
}
