/* The test plays the far side of a device. */
#include "machine/far_side.h"

#include <pinion.h>

#include "io/device.h"
#include "ke/call.h"

/* NULL unless the device has a far side of that kind. */
static struct far_side *far_side_of(const DEVICE_OBJECT *pdo, bool is_wire)
{
    const struct machine_device *device = device_require(pdo);

    return device && device->far_side && device->far_side->is_wire == is_wire ? device->far_side
                                                                              : NULL;
}

bool pinion_has_wire(PDEVICE_OBJECT device)
{
    KERNEL_CALL(HIGH_LEVEL);
    return far_side_of(device, true);
}

ULONG pinion_serial_ports(PDEVICE_OBJECT device)
{
    KERNEL_CALL(HIGH_LEVEL);
    const struct far_side *far = far_side_of(device, false);

    return far ? (ULONG)far->count : 0;
}

static NTSTATUS send_to(struct far_side *far, size_t channel, const void *bytes, size_t length)
{
    if (!far || channel >= far->count)
        return STATUS_NOT_SUPPORTED;
    if (far->is_wire && (!length || length > PINION_LARGEST_FRAME))
        return STATUS_INVALID_BUFFER_SIZE;
    if (!length)
        return STATUS_SUCCESS;
    if (!require_pointer(bytes, length, "the buffer"))
        return STATUS_INVALID_PARAMETER;
    return far_side_send(far, channel, bytes, length) ? STATUS_SUCCESS
                                                      : STATUS_INSUFFICIENT_RESOURCES;
}

static NTSTATUS receive_from(struct far_side *far, size_t channel, void *bytes, size_t room,
                             size_t *length, ULONG milliseconds)
{
    if (length)
        *length = 0;
    if (!far || channel >= far->count)
        return STATUS_NOT_SUPPORTED;
    if (room && !require_pointer(bytes, room, "the buffer"))
        return STATUS_INVALID_PARAMETER;

    size_t got = far_side_receive(far, channel, bytes, room,
                                  deadline_after((uint64_t)milliseconds * MILLISECOND));
    if (length)
        *length = got;
    if (got > room)
        return STATUS_BUFFER_TOO_SMALL;
    return (far->is_wire ? got != 0 : got == room) ? STATUS_SUCCESS : STATUS_IO_TIMEOUT;
}

NTSTATUS pinion_wire_send(PDEVICE_OBJECT device, const void *frame, size_t length)
{
    KERNEL_CALL(HIGH_LEVEL);
    return send_to(far_side_of(device, true), 0, frame, length);
}

NTSTATUS pinion_wire_receive(PDEVICE_OBJECT device, void *frame, size_t room, size_t *length,
                             ULONG milliseconds)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return receive_from(far_side_of(device, true), 0, frame, room, length, milliseconds);
}

NTSTATUS pinion_serial_send(PDEVICE_OBJECT device, ULONG port, const void *bytes, size_t length)
{
    KERNEL_CALL(HIGH_LEVEL);
    return send_to(far_side_of(device, false), port - 1, bytes, length);
}

NTSTATUS pinion_serial_receive(PDEVICE_OBJECT device, ULONG port, void *bytes, size_t wanted,
                               size_t *length, ULONG milliseconds)
{
    KERNEL_CALL(PASSIVE_LEVEL);
    return receive_from(far_side_of(device, false), port - 1, bytes, wanted, length, milliseconds);
}
