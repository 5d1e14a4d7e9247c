#include "io/device.h"

#include "io/device_object.h"
#include "ke/irql_limit.h"

static PDEVICE_OBJECT pdos[SETTINGS_MAX_DEVICES];

static struct assignment {
    bool is_made;
    struct io_assigned_interrupts interrupts;
} assignments[SETTINGS_MAX_DEVICES];

void pdo_set(const struct machine_device *device, PDEVICE_OBJECT pdo)
{
    pdos[device->index] = pdo;
    assignments[device->index] = (struct assignment){0};
}

PDEVICE_OBJECT pdo_of(const struct machine_device *device)
{
    return pdos[device->index];
}

struct machine_device *device_of(const DEVICE_OBJECT *pdo)
{
    for (size_t i = 0; device_at(i); i++) {
        if (pdos[i] == pdo)
            return device_at(i);
    }
    return NULL;
}

static void report_no_pdo(const DEVICE_OBJECT *object)
{
    const struct io_device_object *own = device_object_find(object);

    if (own)
        report_about(RULE_BAD_POINTER, &own->row,
                     "%s needs the physical device object that AddDevice got, but got one that a "
                     "driver created, and no bus reports",
                     current_routine());
    else
        report(RULE_BAD_POINTER, "%s needs a physical device object, but got %s", current_routine(),
               object ? "something else" : "NULL");
}

struct machine_device *device_require(const DEVICE_OBJECT *pdo)
{
    struct machine_device *device = device_of(pdo);
    const struct io_device_object *child = device ? NULL : device_object_find(pdo);

    if (child && child->node)
        return child->function;
    if (!device)
        report_no_pdo(pdo);
    return device;
}

void device_assign_interrupts(const struct machine_device *device,
                              const struct io_assigned_interrupts *interrupts)
{
    assignments[device->index] = (struct assignment){true, *interrupts};
}

struct bus_resources device_resources(const struct machine_device *device)
{
    const struct assignment *given = &assignments[device->index];
    struct bus_resources has = bus_of(device)->resources(device);

    if (given->is_made) {
        has.has_line = given->interrupts.has_line;
        has.messages = given->interrupts.messages;
    }
    return has;
}

KAFFINITY device_message_affinity(const struct machine_device *device, unsigned message)
{
    KAFFINITY given = assignments[device->index].interrupts.affinity[message];

    return given ? given : KeQueryActiveProcessors();
}

NTSTATUS IoGetDeviceNumaNode(PDEVICE_OBJECT Pdo, PUSHORT NodeNumber)
{
    KERNEL_CALL_ADVISED(PASSIVE_LEVEL, APC_LEVEL);
    const struct machine_device *device = device_require(Pdo);

    if (!device || !REQUIRE_POINTER(NodeNumber))
        return STATUS_INVALID_PARAMETER;
    *NodeNumber = (USHORT)device->settings->node;
    return STATUS_SUCCESS;
}
