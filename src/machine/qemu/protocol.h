/* Reading what QEMU writes: qtest's answers on one stream, and traces and messages on the other. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The trace events that QEMU must be asked for. */
#define TRACE_ENABLED "vtd_dmar_enable"
#define TRACE_REFUSAL "vtd_dmar_fault"
#define TRACE_MESSAGE "vtd_ir_remap_msi_req"

enum {
    QEMU_LINE_SIZE = 400
};

struct qemu_event {
    enum {
        QEMU_ANSWERED,     /* `value`, or 0 if the request has none */
        QEMU_LINE_CHANGED, /* `flag`: it is asserted */
        QEMU_SENT_MESSAGE, /* `value` is its data */
        QEMU_REFUSED,      /* the IOMMU did, at the address `value`; `flag`: a write */
        QEMU_REJECTED, /* the same, but by anything, such as the IOMMU's cache, which traces nothing
                        */
        QEMU_IOMMU_ENABLED, /* which proves that this QEMU can trace */
        QEMU_SAID,          /* `text`, which is printable */
        QEMU_GARBLED        /* `text` is no answer that qtest gives to a sound request */
    } kind;
    uint64_t value;
    bool flag;
    const char *text;
};

struct qemu_stream {
    bool is_log;
    size_t length;
    char line[QEMU_LINE_SIZE]; /* a longer one loses its end */
};

/* Takes the stream's next byte. True if that ends an event, whose text lasts until the next call.
 */
bool qemu_stream_take(struct qemu_stream *stream, char byte, struct qemu_event *event);
