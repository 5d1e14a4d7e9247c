#include "machine/qemu/protocol.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_PCI_LINE = 16 /* those below belong to the chipset's own devices */
};

static bool starts(const char *line, const char *start)
{
    return strncmp(line, start, strlen(start)) == 0;
}

static bool number_after(const char *line, const char *label, uint64_t *value)
{
    const char *at = strstr(line, label);
    char *end;

    if (!at || !isdigit((unsigned char)at[strlen(label)]))
        return false;
    *value = strtoull(at + strlen(label), &end, 0);
    return !*end || *end == ' ' || *end == ',';
}

static bool read_answer(const char *line, struct qemu_event *event)
{
    event->flag = starts(line, "IRQ raise ");
    if (event->flag || starts(line, "IRQ lower ")) {
        event->kind = QEMU_LINE_CHANGED;
        return strtoul(line + strlen("IRQ raise "), NULL, 10) >= FIRST_PCI_LINE;
    }

    bool is_sound = strcmp(line, "OK") == 0 ||
                    (starts(line, "OK 0x") && number_after(line, "OK ", &event->value));
    event->kind = is_sound ? QEMU_ANSWERED : QEMU_GARBLED;
    return true;
}

/* What follows from the way in which Pinion runs QEMU, or repeats what a finding will say. */
static bool is_noise(const char *line)
{
    return !*line || strstr(line, ": vtd_") || strstr(line, "icount sleep disabled") ||
           strstr(line, "due to compression of faults") || strstr(line, "Interrupt Mask set");
}

/* Some versions put a process id and a time before a trace event's name. */
static bool read_log(const char *line, struct qemu_event *event)
{
    uint64_t is_write = 0;

    if (strstr(line, TRACE_REFUSAL " ") && number_after(line, " addr ", &event->value) &&
        number_after(line, " write ", &is_write))
        event->kind = QEMU_REFUSED;
    else if ((is_write = starts(line, "Invalid write at")) || starts(line, "Invalid read at"))
        event->kind = strstr(line, "rejected") && number_after(line, " addr ", &event->value)
                          ? QEMU_REJECTED
                          : QEMU_SAID;
    else if (strstr(line, TRACE_MESSAGE " ") && number_after(line, " data ", &event->value))
        event->kind = QEMU_SENT_MESSAGE;
    else if (strstr(line, TRACE_ENABLED " enable"))
        event->kind = QEMU_IOMMU_ENABLED;
    else
        event->kind = QEMU_SAID;
    event->flag = is_write;
    return event->kind != QEMU_SAID || !is_noise(line);
}

bool qemu_stream_take(struct qemu_stream *stream, char byte, struct qemu_event *event)
{
    if (byte != '\n') {
        if (stream->length < sizeof stream->line - 1)
            stream->line[stream->length++] = (char)(byte >= ' ' && byte <= '~' ? byte : '?');
        return false;
    }
    stream->line[stream->length] = '\0';
    stream->length = 0;
    *event = (struct qemu_event){.text = stream->line};
    return stream->is_log ? read_log(stream->line, event) : read_answer(stream->line, event);
}
