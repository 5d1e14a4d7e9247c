/* Where reads, writes and IOCTLs enter the framework. */
#pragma once

#include "wdf/io/queue.h"

NTSTATUS wdf_request_dispatch(struct wdf_device *device, PIRP irp);

/* Gives a new request to a queue, and fails it if that refuses. */
void wdf_request_enqueue_new(struct wdf_queue *queue, struct wdf_request *request);
