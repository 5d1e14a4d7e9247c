/* What the default `main` does with a KMDF driver: members of its struct driver_framework. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

bool kmdf_is_driving(PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo);
void kmdf_exercise(PDRIVER_OBJECT driver, PDEVICE_OBJECT pdo);
