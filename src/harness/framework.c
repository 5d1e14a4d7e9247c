#include "harness/framework.h"

#include "io/device.h"
#include "ndis/miniport/protocol.h"

static bool is_miniport(PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo)
{
    const struct ndis_adapter *adapter = ndis_adapter_on(device_of(pdo));

    return adapter && driver_object_of(adapter) == driver;
}

static void exercise_miniport(PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo)
{
    (void)driver;
    protocol_exercise(ndis_adapter_on(device_of(pdo)));
}

static bool is_any_driver(PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo)
{
    (void)driver, (void)pdo;
    return true;
}

/* The first that recognises a driver has it, so WDM, which the others are built on, comes last. */
static const struct driver_framework frameworks[] = {
    {is_miniport, exercise_miniport},
    {is_any_driver},
};

const struct driver_framework *framework_of(PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo)
{
    const struct driver_framework *framework = frameworks;

    while (!framework->recognises(driver, pdo))
        framework++;
    return framework;
}
