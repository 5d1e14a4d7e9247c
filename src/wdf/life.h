/* A framework driver's life, from WdfDriverCreate to its unloading. */
#pragma once

#include <stdbool.h>
#include <wdm.h>

bool wdf_hosts(const DRIVER_OBJECT *driver);
