#include "harness/main/framework.h"

#include "harness/main/kmdf.h"
#include "harness/main/miniport.h"

static bool is_any_driver(PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo)
{
    (void)driver, (void)pdo;
    return true;
}

/* The first that recognises a driver has it, so WDM, which the others are built on, comes last. */
static const struct driver_framework frameworks[] = {
    {miniport_is_driving, miniport_exercise},
    {kmdf_is_driving, kmdf_exercise},
    {is_any_driver},
};

const struct driver_framework *framework_of(PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo)
{
    const struct driver_framework *framework = frameworks;

    while (!framework->recognises(driver, pdo))
        framework++;
    return framework;
}
