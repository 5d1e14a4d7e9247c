/*
 * A test plays the protocol above a miniport (docs/ndis.md). These work at PASSIVE_LEVEL, on the
 * device's miniport or else on its adapter from pinion_ndis_adapter. With neither they give
 * NDIS_STATUS_ADAPTER_NOT_FOUND. Each waits for what the miniport pends, unless it says otherwise.
 */
#pragma once

#include <ndis.h>
#include <pinion.h>

PINION_BEGIN_DECLS

/* Loads the service "driver", and adds and starts it on `device`. Shutdown halts and unloads it. */
NDIS_STATUS pinion_start_miniport(PDRIVER_INITIALIZE entry, PDEVICE_OBJECT device);

/* NDIS_STATUS_INVALID_STATE if the adapter is in no state for it. */
NDIS_STATUS pinion_ndis_pause(PDEVICE_OBJECT device);
NDIS_STATUS pinion_ndis_restart(PDEVICE_OBJECT device);
NDIS_STATUS pinion_ndis_reset(PDEVICE_OBJECT device);

/* What MiniportCheckForHangEx says. */
bool pinion_ndis_is_hung(PDEVICE_OBJECT device);

/*
 * Calls the handler that enables or disables the miniport's interrupt, at the device's IRQL, once
 * for each message. NDIS_STATUS_NOT_SUPPORTED if it has no interrupt or no such handler.
 */
NDIS_STATUS pinion_ndis_enable_interrupts(PDEVICE_OBJECT device, bool enable);

/* Which of the miniport's handlers gets a request. */
enum pinion_request_path {
    PINION_REQUEST_ORDINARY,
    PINION_REQUEST_DIRECT,
    PINION_REQUEST_SYNCHRONOUS
};

/*
 * Set RequestType and DATA. NDIS numbers a new queue, VPort or filter in the request's buffer. With
 * a Timeout, it cancels the request by its RequestId after that many seconds.
 */
NDIS_STATUS pinion_ndis_request(PDEVICE_OBJECT device, PNDIS_OID_REQUEST request,
                                enum pinion_request_path path);
NDIS_STATUS pinion_ndis_query(PDEVICE_OBJECT device, NDIS_OID oid, void *buffer, ULONG length);
NDIS_STATUS pinion_ndis_set(PDEVICE_OBJECT device, NDIS_OID oid, const void *buffer, ULONG length);

/*
 * Allocates a VM queue and completes its allocation; or frees it again, and gives the failure.
 * `parameters` may be NULL. Freeing a queue, like deleting a VPort, first clears its filters.
 */
NDIS_STATUS pinion_ndis_allocate_queue(PDEVICE_OBJECT device,
                                       const NDIS_RECEIVE_QUEUE_PARAMETERS *parameters,
                                       NDIS_RECEIVE_QUEUE_ID *queue);
NDIS_STATUS pinion_ndis_free_queue(PDEVICE_OBJECT device, NDIS_RECEIVE_QUEUE_ID queue);

/* A VPort on the physical function, which starts deactivated. */
NDIS_STATUS pinion_ndis_create_vport(PDEVICE_OBJECT device, NDIS_NIC_SWITCH_VPORT_ID *vport);
NDIS_STATUS pinion_ndis_activate_vport(PDEVICE_OBJECT device, NDIS_NIC_SWITCH_VPORT_ID vport);
NDIS_STATUS pinion_ndis_delete_vport(PDEVICE_OBJECT device, NDIS_NIC_SWITCH_VPORT_ID vport);

/* Below, `owner` is a VPort if the adapter has SR-IOV, and otherwise a queue. 0 is the default. */

/* Steers untagged frames with this destination to the owner. */
NDIS_STATUS pinion_ndis_set_filter(PDEVICE_OBJECT device, ULONG owner, const UCHAR address[6]);

/* The bytes from NdisAllocateSharedMemory that are on the owner's account. */
size_t pinion_ndis_shared_bytes(PDEVICE_OBJECT device, ULONG owner);

/* The protocol's handle, and that of its binding to the device's adapter, or NULL. */
NDIS_HANDLE pinion_ndis_protocol(void);
NDIS_HANDLE pinion_ndis_binding(PDEVICE_OBJECT device);

/*
 * Binds the protocol driver that has registered with this Name to the device's miniport, until
 * either goes. An adapter takes one. NDIS_STATUS_INVALID_PARAMETER if there is no such driver.
 */
NDIS_STATUS pinion_ndis_bind(PDEVICE_OBJECT device, const char *protocol);

/*
 * Makes the binding the provider for its queues and VPorts. Inside `allocate`,
 * NdisAllocateSharedMemory gives NDIS's own memory.
 */
NDIS_STATUS pinion_ndis_provide(PDEVICE_OBJECT device, ALLOCATE_SHARED_MEMORY_HANDLER allocate,
                                FREE_SHARED_MEMORY_HANDLER free, NDIS_HANDLE context);

/* Hands the miniport a copy, and does not wait. NDIS_STATUS_PAUSED unless it is running. */
NDIS_STATUS pinion_ndis_send(PDEVICE_OBJECT device, const void *frame, ULONG length);

/* One frame of a call to pinion_ndis_send_many. All but the first two members may be left out. */
struct pinion_send {
    const void *bytes;
    ULONG length;
    ULONG mdl_length; /* the most bytes in each MDL after the MAC header's; 0 for no limit */
    bool joins_list;  /* it is a further NET_BUFFER of the list before it, whose members below count
                       */
    NDIS_TCP_IP_CHECKSUM_NET_BUFFER_LIST_INFO checksum;
    NDIS_TCP_LARGE_SEND_OFFLOAD_NET_BUFFER_LIST_INFO large_send;
    PVOID cancel_id;
};

/* As pinion_ndis_send, for a chain of lists that the miniport gets in one call. */
NDIS_STATUS pinion_ndis_send_many(PDEVICE_OBJECT device, const struct pinion_send *frames,
                                  size_t count);

/* Calls MiniportCancelSend. A list that it cancels is completed with NDIS_STATUS_SEND_ABORTED. */
NDIS_STATUS pinion_ndis_cancel_sends(PDEVICE_OBJECT device, PVOID cancel_id);

/* Waits for every send, and gives the first failure since it was last called. */
NDIS_STATUS pinion_ndis_await_sends(PDEVICE_OBJECT device);

/* Past this many frames that the test has not taken, the oldest is dropped. */
#define PINION_FRAMES_KEPT 4096

struct pinion_frame {
    ULONG length;
    NDIS_RECEIVE_QUEUE_ID queue;
    NDIS_NIC_SWITCH_VPORT_ID vport;
};

/* Takes the oldest indicated frame, and as much of it as fits; after pinion_drain if need be. */
bool pinion_ndis_receive(PDEVICE_OBJECT device, struct pinion_frame *frame, void *bytes,
                         size_t size);

/* While this is on, indicated lists go back only at a pause or the end of a queue or VPort. */
void pinion_ndis_hold_frames(PDEVICE_OBJECT device, bool hold);

/* Takes the oldest status indication with this code, and as much of its buffer as fits. */
bool pinion_ndis_take_status(PDEVICE_OBJECT device, NDIS_STATUS code, void *buffer, size_t size);

PINION_END_DECLS
