/* From a DEVICE_DESCRIPTION to an adapter. */
#pragma once

#include "io/device.h"

/* IoGetDmaAdapter without its IRQL limit, which the bus interface's GetDmaAdapter does not have. */
dma_adapter_source dma_adapter_for;
