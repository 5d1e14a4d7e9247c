/* Requests to QEMU, and all that it writes back. Whoever waits for an answer does the reading. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "machine/qemu/function.h"
#include "verify/record.h"

enum {
    PATIENCE_SECONDS = 10,
    MOST_NOTES = 20,
    WIDEST_STEP = 8, /* QEMU goes on through a refused access in steps of up to so many bytes */
    MOST_READS = 256 /* of one stream at a time, which empties it unless QEMU never stops */
};

static void note_refusal(struct qemu_function *function, struct device_refusal refusal)
{
    struct qemu_news *news = &function->news;
    const struct device_refusal *last = &function->last_refusal;
    bool continues =
        refusal.access == last->access && refusal.logical - last->logical <= WIDEST_STEP;

    if (!continues && news->refusal_count < QEMU_MOST_REFUSALS)
        news->refusals[news->refusal_count++] = refusal;
    function->last_refusal = refusal;
}

/* After a fatal error QEMU lists the registers of its processor, which has done nothing. */
static void note_words(struct qemu_function *function, const char *line)
{
    size_t used = strlen(function->words);
    const char *after_name = strstr(line, ": ");

    if (strncmp(line, "qemu", 4) == 0 && after_name)
        line = after_name + 2;
    if (strncmp(line, "CPU #", 5) == 0)
        function->is_listing_registers = true;
    if (!function->is_listing_registers)
        snprintf(function->words + used, sizeof function->words - used, "%s%s", used ? "; " : "",
                 line);
}

static void hear(struct qemu_function *function, const struct qemu_event *event)
{
    struct qemu_news *news = &function->news;

    news->any |= event->kind != QEMU_ANSWERED;
    if (event->kind == QEMU_ANSWERED && function->is_asking) {
        function->answer = event->value;
        function->is_asking = false;
    } else if (event->kind == QEMU_ANSWERED || event->kind == QEMU_GARBLED) {
        qemu_fail(function, "gave the unexpected answer '%.100s'", event->text);
    } else if (event->kind == QEMU_LINE_CHANGED) {
        function->line = event->flag;
        news->line_changed = true;
        news->line_fell |= !event->flag;
    } else if (event->kind == QEMU_SENT_MESSAGE && event->value < BUS_MAX_TABLE_SIZE) {
        news->messages[event->value / 64] |= 1ULL << event->value % 64;
    } else if (event->kind == QEMU_REFUSED || event->kind == QEMU_REJECTED) {
        note_refusal(function, (struct device_refusal){event->flag ? DEVICE_WRITES : DEVICE_READS,
                                                       event->value, event->kind == QEMU_REJECTED,
                                                       function->last_write});
    } else if (event->kind == QEMU_SAID) {
        note_words(function, event->text);
    }
    function->can_trace |= event->kind == QEMU_IOMMU_ENABLED;
}

/* False at the end of the stream. */
static bool read_stream(struct qemu_function *function, int file, struct qemu_stream *stream)
{
    char bytes[4096];
    struct qemu_event event;
    ssize_t got = sizeof bytes;

    for (int reads = 0; got == sizeof bytes && reads < MOST_READS; reads++) {
        got = recv(file, bytes, sizeof bytes, MSG_DONTWAIT);
        for (ssize_t i = 0; i < got; i++) {
            if (qemu_stream_take(stream, bytes[i], &event))
                hear(function, &event);
        }
    }
    return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}

/* The log ends only with the process, so wait for that: QEMU closes its socket before its last
 * words. */
static void fail_as_ended(struct qemu_function *function)
{
    for (int i = 0; i < MOST_READS && poll(&(struct pollfd){function->log, POLLIN}, 1, 1000) > 0;
         i++) {
        if (!read_stream(function, function->log, &function->log_lines))
            break;
    }

    int status = qemu_end(function);
    if (WIFSIGNALED(status))
        qemu_fail(function, "ended with a signal (%s)", strsignal(WTERMSIG(status)));
    else
        qemu_fail(function, "ended with status %d", WEXITSTATUS(status));
}

/* The log comes second, so that it has all that QEMU traced before it answered. */
void qemu_collect(struct qemu_function *function)
{
    if (function->process && (!read_stream(function, function->qtest, &function->answers) ||
                              !read_stream(function, function->log, &function->log_lines)))
        fail_as_ended(function);
}

/*
 * The record hears of a long wait at once, in case the command's own time limit comes first.
 * Seconds are counted, and not read off the clock, so that a stop in a debugger uses up only one.
 */
static void await_answer(struct qemu_function *function)
{
    struct pollfd streams[] = {{function->qtest, POLLIN}, {function->log, POLLIN}};
    const char *name = function->device->settings->name;
    uint64_t next_second = deadline_after(SECOND);
    int seconds = 0;

    while (function->is_asking && function->process) {
        poll(streams, 2, 100);
        qemu_collect(function);
        if (monotonic_nanoseconds() < next_second)
            continue;
        next_second = deadline_after(SECOND);
        if (++seconds == 1)
            record_line("broken", name, "QEMU does not answer", NULL);
        if (seconds == PATIENCE_SECONDS * (function->has_started ? 1 : 2) && function->is_asking)
            qemu_fail(function, "has not answered for %d s", seconds);
    }
    if (seconds && function->process)
        record_line("recovered", NULL);
}

/* Words that came with an answer may be QEMU's last, so they wait until it has answered again. */
static void pass_on_words(struct qemu_function *function, size_t said_before)
{
    if (!said_before || function->words[said_before])
        return;
    if (function->notes_printed++ < MOST_NOTES)
        report_limit("%s: QEMU says: %s", function->device->settings->name, function->words);
    function->words[0] = '\0';
}

uint64_t qemu_ask(struct qemu_function *function, const char *format, ...)
{
    size_t said_before = strlen(function->words);
    char request[128];
    va_list arguments;

    if (!function->process)
        return UINT64_MAX;
    va_start(arguments, format);
    int length = vsnprintf(request, sizeof request, format, arguments);
    va_end(arguments);
    request[length++] = '\n';

    /* With one request at a time there is always room, and a QEMU that has gone shows in the wait.
     */
    send(function->qtest, request, (size_t)length, MSG_NOSIGNAL | MSG_DONTWAIT);
    function->is_asking = true;
    await_answer(function);
    if (!function->process)
        return UINT64_MAX;
    pass_on_words(function, said_before);
    return function->answer;
}

static char suffix_for(unsigned width)
{
    return "bwlq"[__builtin_ctz(width)];
}

uint64_t qemu_read(struct qemu_function *function, bool is_port, uint64_t address, unsigned width)
{
    return qemu_ask(function, "%s%c 0x%" PRIx64, is_port ? "in" : "read", suffix_for(width),
                    address);
}

void qemu_write(struct qemu_function *function, bool is_port, uint64_t address, unsigned width,
                uint64_t value)
{
    qemu_ask(function, "%s%c 0x%" PRIx64 " 0x%" PRIx64, is_port ? "out" : "write",
             suffix_for(width), address, value);
}
