#include "peer_script.h"

#include <stdlib.h>

enum {
    RUNS_PER_BOOT = 100
};

static void boot_anew(void)
{
    static size_t sockets;

    if (!adapter) {
        setenv("CMOCKA_TEST_ABORT", "1", true);
        next_completion_mode();
        sockets = socket_count();
    }
    assert_int_equal(stop_ndk(NULL), 0);
    assert_int_equal(socket_count(), sockets);
    /* A peer's Terminate may blame any request. */
    start_iwarp("rules.ndk-remote-access=off,rules.ndk-no-receive=off,"
                "rules.ndk-receive-too-small=off");
}

bool script_begin(const uint8_t *data, size_t size)
{
    static size_t runs;

    script_use(data, size);
    if (runs++ % RUNS_PER_BOOT)
        return false;
    boot_anew();
    return true;
}

void script_send(const struct peer *peer, const uint8_t *bytes, size_t size)
{
    size_t first = script_rarely(4) ? script_number(2) % size : 0;

    if (first) {
        peer_offer(peer, bytes, first);
        pinion_drain();
    }
    peer_offer(peer, bytes + first, size - first);
}

void script_send_itself(const struct peer *peer)
{
    size_t size = script_number(1);
    const uint8_t *bytes = script_bytes(&size);

    peer_offer(peer, bytes, size);
}
