/* The test plays the hardware. */
#include <pinion.h>

#include "io/device.h"
#include "ke/call.h"

PDEVICE_OBJECT pinion_device(const char *name)
{
    KERNEL_CALL(HIGH_LEVEL);
    const struct device *device = name ? device_named(name) : device_at(0);

    return device ? pdo_of(device) : NULL;
}

static NTSTATUS transfer(PDEVICE_OBJECT pdo, enum device_access access, PHYSICAL_ADDRESS logical,
                         void *buffer, size_t length)
{
    const struct device *device = device_require(pdo);

    if (!device || (length && !require_pointer(buffer, length, "the buffer")))
        return STATUS_INVALID_PARAMETER;
    return device_transfer(device, access, (uint64_t)logical.QuadPart, buffer, length)
               ? STATUS_SUCCESS
               : STATUS_ACCESS_VIOLATION;
}

NTSTATUS pinion_dma_read(PDEVICE_OBJECT device, PHYSICAL_ADDRESS logical, void *to, size_t length)
{
    KERNEL_CALL(HIGH_LEVEL);
    return transfer(device, DEVICE_READS, logical, to, length);
}

NTSTATUS pinion_dma_write(PDEVICE_OBJECT device, PHYSICAL_ADDRESS logical, const void *from,
                          size_t length)
{
    KERNEL_CALL(HIGH_LEVEL);
    return transfer(device, DEVICE_WRITES, logical, (void *)from, length);
}
