/*
 * Fuzzes the reading of QEMU's two streams. Whatever they hold, text is printable and stays in its
 * buffer, nothing in the log passes for an answer, and the next sound line is read for what it is.
 */
#include <inttypes.h>
#include <string.h>

#include "machine/qemu/protocol.h"
#include "script.h"

static const char *const pieces[] = {"\n",
                                     "\n",
                                     " ",
                                     "OK",
                                     "OK 0x",
                                     "FAIL ",
                                     "IRQ raise ",
                                     "IRQ lower ",
                                     "20",
                                     "0x",
                                     "-1",
                                     ",",
                                     "ffffffffffffffffff",
                                     TRACE_REFUSAL,
                                     TRACE_MESSAGE,
                                     TRACE_ENABLED,
                                     " enable",
                                     " addr ",
                                     " write ",
                                     " data ",
                                     "Invalid write at",
                                     "rejected"};

/* Returns how many events there were, and leaves the last in `event`. */
static size_t feed(struct qemu_stream *stream, const char *bytes, size_t length,
                   struct qemu_event *event)
{
    size_t events = 0;

    for (size_t i = 0; i < length; i++) {
        if (!qemu_stream_take(stream, bytes[i], event))
            continue;
        events++;
        REQUIRE(strlen(event->text) < QEMU_LINE_SIZE);
        for (const char *letter = event->text; *letter; letter++)
            REQUIRE(*letter >= ' ' && *letter <= '~');
        REQUIRE(stream->is_log != (event->kind == QEMU_ANSWERED || event->kind == QEMU_GARBLED ||
                                   event->kind == QEMU_LINE_CHANGED));
    }
    return events;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct qemu_event event = {0};
    char line[128];

    script_use(data, size);

    struct qemu_stream stream = {.is_log = script_choice(2)};
    uint64_t value = script_number(8);
    while (script_has_more()) {
        const char *piece = SCRIPT_PICK(pieces);
        size_t length = strlen(piece);

        if (script_rarely(8)) {
            length = script_number(2) % ((size_t)2 * QEMU_LINE_SIZE);
            piece = (const char *)script_bytes(&length);
        }
        feed(&stream, piece, length, &event);
    }
    feed(&stream, "\n", 1, &event);

    if (stream.is_log)
        snprintf(line, sizeof line, TRACE_REFUSAL " sid 0x20 fault 5 addr 0x%" PRIx64 " write 1\n",
                 value);
    else
        snprintf(line, sizeof line, "OK 0x%016" PRIx64 "\n", value);
    REQUIRE(feed(&stream, line, strlen(line), &event) == 1);
    REQUIRE(event.kind == (stream.is_log ? QEMU_REFUSED : QEMU_ANSWERED));
    REQUIRE(event.value == value && event.flag == stream.is_log);
    return 0;
}
