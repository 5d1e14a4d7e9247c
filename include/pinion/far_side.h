/* A test plays what lies beyond one of QEMU's devices: a NIC's wire, or the other end of a serial
 * port. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

PINION_BEGIN_DECLS

#define PINION_LARGEST_FRAME 65535

/* What the device has. The routines below give STATUS_NOT_SUPPORTED for what it has not. */
bool pinion_has_wire(PDEVICE_OBJECT device);
ULONG pinion_serial_ports(PDEVICE_OBJECT device);

/*
 * Queues a copy of an Ethernet frame, without its checksum, for the NIC. The NIC may keep it
 * waiting or drop it, as its filters and buffers decide. STATUS_INVALID_BUFFER_SIZE for no bytes or
 * more than PINION_LARGEST_FRAME; STATUS_INSUFFICIENT_RESOURCES while 64 MiB are waiting.
 */
NTSTATUS pinion_wire_send(PDEVICE_OBJECT device, const void *frame, size_t length);

/*
 * Takes the oldest frame that the NIC has sent, or gives STATUS_IO_TIMEOUT. One that does not fit
 * stays, and gives STATUS_BUFFER_TOO_SMALL. `length` gets its length, or 0.
 */
NTSTATUS pinion_wire_receive(PDEVICE_OBJECT device, void *frame, size_t room, size_t *length,
                             ULONG milliseconds);

/* Queues a copy of the bytes, with the same limit. Ports count from 1, as virtio-serial's do. */
NTSTATUS pinion_serial_send(PDEVICE_OBJECT device, ULONG port, const void *bytes, size_t length);

/* Takes `wanted` bytes, or gives STATUS_IO_TIMEOUT with fewer. `length`, unless NULL, gets how
 * many. */
NTSTATUS pinion_serial_receive(PDEVICE_OBJECT device, ULONG port, void *bytes, size_t wanted,
                               size_t *length, ULONG milliseconds);

PINION_END_DECLS
