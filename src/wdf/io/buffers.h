/* A request's buffers, as addresses, memory objects and MDLs. */
#pragma once

#include "wdf/io/request.h"

struct request_buffer {
    ULONG method;
    void *address; /* NULL for direct I/O, until it is mapped */
    size_t length;
    bool is_read_only;
};

NTSTATUS wdf_describe_buffer(const struct wdf_request *request, unsigned side,
                             struct request_buffer *buffer);
NTSTATUS wdf_give_address(NTSTATUS status, const struct request_buffer *buffer, PVOID *address,
                          size_t *length);
NTSTATUS wdf_wrap_buffer(struct wdf_request *request, const struct request_buffer *buffer,
                         struct wdf_memory **made);

/* The driver has been given these. */
void wdf_lend_buffer(struct request_side *side, const void *address, size_t length);
void wdf_lend_mdl(struct request_side *side, const MDL *mdl);
