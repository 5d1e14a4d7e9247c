/* The `iwarp` link: RDMAP, DDP and MPA over the host's TCP. docs/iwarp.md describes it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "rdma/iwarp/crc.h"
#include "rdma/iwarp/ports.h"
#include "rdma/iwarp/stream.h"
#include "rdma/link.h"

static void stop(struct rdma_nic *nic)
{
    struct iwarp_engine *engine = engine_of(nic);

    iwarp_halt(nic);
    streams_stop(engine);
    progress_stop(engine);
    pieces_free(&engine->pieces);
    free(engine);
}

/* Peers are not trusted, so tokens come from a random key, and no run can be replayed. */
static bool start(struct rdma_nic *nic)
{
    uint64_t key;

    if (!crc_load() || getrandom(&key, sizeof key, 0) != sizeof key)
        return false;

    struct iwarp_engine *engine = malloc(sizeof *engine);
    if (!engine)
        return false;
    *engine = (struct iwarp_engine){nic};
    nic->link_state = engine;
    nic->lock = &engine->lock;
    tokens_start(&nic->tokens, key);
    if (progress_start(engine))
        return true;
    report_limit("the host cannot start an iwarp link: %s", strerror(errno));
    stop(nic);
    return false;
}

const struct rdma_link iwarp_link = {
    .technology = NdkiWarp,
    .start = start,
    .halt = iwarp_halt,
    .stop = stop,
    .bind = iwarp_bind,
    .unbind = iwarp_unbind,
    .connect = iwarp_connect,
    .accept = iwarp_accept,
    .reject = iwarp_reject,
    .confirm = iwarp_confirm,
    .disconnect = iwarp_disconnect,
    .hang_up = iwarp_hang_up,
    .transmit = iwarp_transmit,
    .receive_posted = iwarp_receive_posted,
    .flush = iwarp_flush,
    .poll = iwarp_poll,
    .await = iwarp_await,
    .settle = iwarp_settle,
};
