/*
 * A request for an adapter's channel and some of its device's map registers. Requests wait their
 * turn, and then call the driver back. Map registers and scatter/gather lists each begin with one.
 */
#pragma once

#include "dma/adapter.h"

/* What the driver asked for. */
struct dma_request_terms {
    PDEVICE_OBJECT device_object;
    bool is_version_3;
    void *transfer_context; /* version 3, as are the flags */
    ULONG flags;
    bool has_callback;
    void *callback_context;
    ULONG registers;
};

struct dma_request_type {
    enum rule left_rule;

    /* Optional. The request has got its resources. */
    void (*granted)(struct dma_request *request);
    /* Runs the driver's callback, at DISPATCH_LEVEL and with no lock held. */
    IO_ALLOCATION_ACTION (*call_back)(struct dma_request *request);
    /* Ends the request, by way of request_close. A finding blames `where`. */
    void (*end)(struct dma_request *request, const struct stack *where);
    /* Whether its registers stay when the driver gives up the channel with DeallocateObject. */
    bool outlives_channel;
};

struct dma_request {
    struct dma_adapter_object object;
    const struct dma_request_type *type;
    struct dma_request_terms terms;
    struct machine_device *device;
    PIRP irp;
    bool waiting;
    struct dma_request *prev, *next;
};

/* Checks the terms, and that a synchronous request can be served now. */
NTSTATUS request_admit(const struct dma_adapter *adapter, const struct dma_request_terms *terms);

/*
 * Enters an admitted request in the ledger, and queues it, or grants it if it is synchronous. False
 * if the host is out of memory. Otherwise call request_proceed, once the lock is released.
 */
bool request_open(struct dma_request *request, const struct dma_request_type *type,
                  struct dma_adapter *adapter, const struct dma_request_terms *terms,
                  const void *address, size_t length);
void request_proceed(struct dma_request *request);

/* Takes it out of the queue, or gives back its registers. The channel is left as it is. */
void request_close(struct dma_request *request);

/*
 * Calls back those that can now be served. Call it with no lock, after giving anything back. It
 * does nothing for NULL.
 */
void requests_serve(struct machine_device *device);

/* The first of the requests that wait for the device's registers, or NULL. */
struct dma_request *requests_waiting(const struct machine_device *device);

/* For a deadlock's report: what the request waits for, if it waits. */
void request_explain_wait(struct finding *finding, const struct ledger_row *row);

/* Sees that none of the adapter's waiting requests is ever served. */
void requests_abandon(const struct dma_adapter *adapter);

/* Lets go of the channel, and with DeallocateObject of its owner's registers too. */
void channel_release(struct dma_adapter *adapter, IO_ALLOCATION_ACTION action,
                     const struct stack *where);
