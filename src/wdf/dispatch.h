/* Where every IRP for a framework driver comes in. */
#pragma once

#include <wdm.h>

DRIVER_DISPATCH wdf_dispatch;
