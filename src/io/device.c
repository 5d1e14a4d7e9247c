#include "io/device.h"

#include "ke/call.h"

static DEVICE_OBJECT pdos[SETTINGS_MAX_DEVICES];

void pdos_start(void)
{
    for (size_t i = 0; i < machine_settings->device_count; i++)
        pdos[i] = (DEVICE_OBJECT){
            .Type = IO_TYPE_DEVICE,
            .Size = sizeof(DEVICE_OBJECT),
            .Flags = DO_BUS_ENUMERATED_DEVICE,
            .DeviceType = FILE_DEVICE_UNKNOWN,
            .StackSize = 1,
        };
}

PDEVICE_OBJECT pdo_of(const struct device *device)
{
    return &pdos[device->index];
}

struct device *device_of(const DEVICE_OBJECT *pdo)
{
    uintptr_t offset = (uintptr_t)pdo - (uintptr_t)pdos;

    return offset % sizeof *pdo ? NULL : device_at(offset / sizeof *pdo);
}

struct device *device_require(const DEVICE_OBJECT *pdo)
{
    struct device *device = device_of(pdo);

    if (!device)
        report(RULE_BAD_POINTER, "%s needs a physical device object, but got %s", current_routine(),
               pdo ? "something else" : "NULL");
    return device;
}

NTSTATUS IoGetDeviceNumaNode(PDEVICE_OBJECT Pdo, PUSHORT NodeNumber)
{
    KERNEL_CALL(APC_LEVEL);
    const struct device *device = device_require(Pdo);

    if (!device || !REQUIRE_POINTER(NodeNumber))
        return STATUS_INVALID_PARAMETER;
    *NodeNumber = (USHORT)device->settings->node;
    return STATUS_SUCCESS;
}
