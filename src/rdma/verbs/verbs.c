/* The link's table, and the thread that hears from the adapter. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

#include "base/scope.h"
#include "rdma/link.h"
#include "rdma/offload.h"
#include "rdma/verbs/elements.h"
#include "rdma/verbs/path.h"
#include "rdma/verbs/ports.h"
#include "rdma/verbs/regions.h"
#include "rdma/verbs/transfer.h"

enum {
    SETTLE_MS = 2000
};

/* Each event is given back at once, since destroying a CQ waits for that. */
static void advance(struct verbs_card *card)
{
    struct ibv_cq *cq;

    for (void *queues; core.ibv_get_cq_event(card->completions, &cq, &queues) == 0;) {
        core.ibv_ack_cq_events(cq, 1);
        ibv_req_notify_cq(cq, 0);
        transfers_advance(queues);
    }
    paths_advance(card);
}

/* False once the engine is told to halt. */
static bool wait_for_events(struct verbs_card *card, int milliseconds)
{
    struct pollfd watched[] = {{card->doorbell, POLLIN},
                               {card->events->fd, POLLIN},
                               {card->is_gone ? -1 : card->completions->fd, POLLIN}};

    poll(watched, ARRAYSIZE(watched), milliseconds);
    /* The channel of an adapter that was removed would end every wait at once. */
    if (watched[2].revents & POLLERR)
        card->is_gone = true;
    return !watched[0].revents;
}

static void *listen_to_adapter(void *argument)
{
    struct verbs_card *card = argument;

    while (wait_for_events(card, -1)) {
        LOCKED(&card->lock);
        advance(card);
    }
    return NULL;
}

static void halt(struct rdma_nic *nic)
{
    struct verbs_card *card = card_of(nic);

    if (!card->has_thread)
        return;
    eventfd_write(card->doorbell, 1);
    thread_join(card->thread);
    card->has_thread = false;
}

static void stop(struct rdma_nic *nic)
{
    struct verbs_card *card = card_of(nic);

    halt(nic);
    card_close(card);
    if (card->doorbell >= 0)
        close(card->doorbell);
    free(card);
}

static bool start_thread(struct verbs_card *card)
{
    card->has_thread =
        (card->doorbell = eventfd(0, EFD_CLOEXEC)) >= 0 &&
        (errno = thread_start(&card->thread, listen_to_adapter, card, "the verbs thread")) == 0;
    if (!card->has_thread)
        report_limit("the host cannot start a verbs link: %s", strerror(errno));
    return card->has_thread;
}

static bool start(struct rdma_nic *nic)
{
    struct verbs_card *card = rdma_core_load() ? malloc(sizeof *card) : NULL;

    if (!card)
        return false;
    *card = (struct verbs_card){nic, {0}, *nic->settings, .doorbell = -1};
    nic->link_state = card;
    nic->lock = &card->lock;
    nic->settings = &card->limits;
    if (card_open(card) && start_thread(card))
        return true;
    stop(nic);
    return false;
}

static void poll_busiest(struct rdma_nic *nic)
{
    if (card_of(nic)->busiest)
        transfers_advance(card_of(nic)->busiest);
}

/* Whether the oldest request is with the adapter, and needs nothing of the peer's consumer. */
static bool has_result_coming(const struct verbs_path *path)
{
    const struct rdma_qp *qp = path->queues ? path->queues->qp : NULL;

    if (!qp || qp->requests == qp->unstarted || !path->twin || !path->twin->queues)
        return false;
    return qp->requests->type != NdkOperationTypeSend || path->twin->queues->qp->receives->posted;
}

static bool is_settled(const struct verbs_card *card)
{
    const struct verbs_path *path;

    DL_FOREACH (card->paths, path) {
        if (path->expects_event || has_result_coming(path))
            return false;
    }
    return true;
}

static uint64_t settle(struct rdma_nic *nic)
{
    struct verbs_card *card = card_of(nic);
    uint64_t deadline = monotonic_nanoseconds() + (uint64_t)SETTLE_MS * MILLISECOND;

    for (advance(card); !is_settled(card) && monotonic_nanoseconds() < deadline; advance(card))
        wait_for_events(card, 1);
    return card->arrivals;
}

static void lose_pages(struct rdma_nic *nic)
{
    elements_lose_pages(card_of(nic));
    regions_lose_pages(card_of(nic));
}

static const struct rdma_offload verbs_offload = {
    .open_pd = verbs_open_pd,
    .close_pd = verbs_close_pd,
    .name = verbs_name,
    .grant = verbs_grant,
    .invalidate = verbs_invalidate,
    .revoke = verbs_revoke,
    .close_region = verbs_close_region,
    .lose_pages = lose_pages,
    .receive_added = verbs_receive_added,
    .close_srq = verbs_close_srq,
};

const struct rdma_link verbs_link = {
    .offload = &verbs_offload,
    .start = start,
    .halt = halt,
    .stop = stop,
    .bind = verbs_bind,
    .unbind = verbs_unbind,
    .connect = verbs_connect,
    .accept = verbs_accept,
    .reject = verbs_reject,
    .confirm = verbs_confirm,
    .disconnect = verbs_disconnect,
    .hang_up = verbs_hang_up,
    .transmit = verbs_transmit,
    .flush = verbs_flush,
    .poll = poll_busiest,
    .await = poll_busiest,
    .settle = settle,
};
