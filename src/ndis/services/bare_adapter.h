/* An adapter with no miniport, for code that needs only an NDIS handle. */
#pragma once

#include "ndis/adapter.h"

/* As ndis_adapter_on, but it makes the bare adapter. NULL if the host is out of memory. */
struct ndis_adapter *ndis_adapter_for(struct machine_device *device);
