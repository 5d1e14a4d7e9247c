/* The steps of the default `main` that the fuzzer takes too. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

/* Loads the driver, or else sets `driver` to NULL; and starts it on the first device, if it can. */
bool driver_bring_up(PDRIVER_INITIALIZE entry, PDRIVER_OBJECT *driver);

/* The driver may refuse each of these. */
void sleep_and_wake(PDEVICE_OBJECT device);
void stop_and_restart(PDEVICE_OBJECT device);
