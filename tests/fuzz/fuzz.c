#include "fuzz.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    RUNS_PER_BOOT = 100
};

static const uint8_t *script;
static size_t script_left;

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

    script = data;
    script_left = size;
    if (runs++ % RUNS_PER_BOOT)
        return false;
    boot_anew();
    return true;
}

bool script_has_more(void)
{
    return script_left;
}

uint64_t script_number(size_t size)
{
    uint64_t number = 0;

    for (; size && script_left; size--, script_left--)
        number = number << 8 | *script++;
    return number;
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

    size = MIN(size, script_left);
    peer_offer(peer, script, size);
    script += size;
    script_left -= size;
}
