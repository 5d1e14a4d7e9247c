/* The kinds of driver that the default `main` knows, and what it does with each. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

struct driver_framework {
    /* Whether the driver is of this kind. It has loaded; and has started on `pdo`, if it can. */
    bool (*recognises)(PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo);

    /* Optional. Uses the running driver as the system would, short of removing it. */
    void (*exercise)(PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo);
};

/* Never NULL: a driver that no other framework recognises is a WDM driver. */
const struct driver_framework *framework_of(PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo);
