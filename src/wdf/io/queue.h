/*
 * I/O queues. Whatever may give a queue something to tell the driver changes its state under
 * framework_lock, and then calls wdf_queue_dispatch, which makes the callbacks that have become
 * due.
 */
#pragma once

#include "wdf/io/request.h"

/* A stop, drain or purge that has not ended yet. */
struct queue_change {
    bool is_pending;
    bool needs_empty; /* as well as that the driver holds none */
    PFN_WDF_IO_QUEUE_STATE EvtIoQueueState;
    WDFCONTEXT context;
};

struct wdf_queue {
    struct wdf_object object;
    WDF_IO_QUEUE_CONFIG config;
    struct wdf_lock own_lock;
    struct wdf_lock *serialiser; /* NULL under no scope */
    struct wdf_task dispatcher;  /* for when the thread that has an event cannot deliver it */
    bool is_managed;

    bool accepts;
    bool delivers;
    bool is_paused;      /* by power management */
    bool is_shut;        /* by a removal */
    bool cancels_marked; /* during a purge */

    struct wdf_request *waiting, *held; /* in the queue, and with the driver */
    ULONG waiting_count, held_count;
    unsigned due_events; /* among those that are held */
    unsigned presenters; /* threads in a request handler */
    unsigned callers;    /* threads in any callback */

    struct queue_change change;
    atomic_uint synchronous_changes;
    struct queue_change ready; /* WdfIoQueueReadyNotify's callback */
};

extern const struct wdf_type wdf_queue_type;

static inline struct wdf_queue *queue_require(WDFQUEUE handle)
{
    return wdf_require(&wdf_queue_type, handle);
}

static inline bool queue_is_purging(const struct wdf_queue *queue)
{
    return queue->cancels_marked || queue->is_shut;
}

/* The queue that takes this major function, or NULL. */
struct wdf_queue *wdf_queue_for(const struct wdf_device *device, UCHAR major);

/* Whether it has a handler for the major function, or is manual and needs none. */
bool wdf_queue_handles(const struct wdf_queue *queue, UCHAR major);

/* transfer.c: how a request comes into a queue, goes to the driver, and leaves. */

/* STATUS_WDF_BUSY if the queue refuses. Otherwise the request is no longer the caller's. */
NTSTATUS wdf_queue_add(struct wdf_queue *queue, struct wdf_request *request, bool at_head);

/* These expect framework_lock. The first gives a waiting request to the driver, unless it is
 * cancelled. */
bool wdf_queue_take(struct wdf_request *request);
void wdf_queue_set_event(struct wdf_request *request, enum request_event event);

/* Takes a waiting request that has no cancel routine. True if the caller must now fail it. */
bool wdf_queue_cancel_waiting(struct wdf_request *request);

/* Completes a request that the driver is not going to see. */
void wdf_queue_fail(struct wdf_request *request, NTSTATUS status);

/* The request has ended, so its queue, if it has one, may present the next. */
void wdf_queue_let_go(struct wdf_request *request);

/* dispatch.c */
void wdf_queue_dispatch(struct wdf_queue *queue);

/* The same after an arrival, which a parallel queue presents even from inside a handler. */
void wdf_queue_dispatch_arrival(struct wdf_queue *queue);
void wdf_queue_deliver_all(void *object);

static inline bool queue_has_settled(const struct wdf_queue *queue, bool needs_empty)
{
    return !queue->held_count && !(needs_empty && queue->waiting_count);
}

/* state.c. These cancel what waits, of one file or with NULL of all; and what is marked. */
void wdf_queue_cancel_waiting_of(struct wdf_queue *queue, const struct wdf_file *file);
void wdf_queue_cancel_marked(struct wdf_queue *queue);

/* stop.c, for plug and play. Each visits a device's queues. */
void wdf_queues_set_paused(struct wdf_device *device, bool paused); /* and tells nobody */
void wdf_queues_pause(struct wdf_device *device);
void wdf_queues_resume(struct wdf_device *device);
void wdf_queues_shut(struct wdf_device *device, bool managed);
void wdf_queues_reopen(struct wdf_device *device);

/* Purges a queue that is being deleted, and waits for its requests and callbacks. */
void wdf_queue_end(void *object);
