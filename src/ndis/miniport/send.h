/* Frames that the test's protocol sends. */
#pragma once

#include "ndis/adapter.h"

/* Hands the miniport a copy of the frame. Expects the turn `changing`, and no lock. */
NDIS_STATUS send_frame(struct ndis_adapter *adapter, const void *bytes, ULONG length);

/* Waits for each send, and gives the first failure since it was last called. Hold no lock. */
NDIS_STATUS sends_await(struct ndis_adapter *adapter);

/* Reports those that a pause has left, which ended at `where`. Expects the memory lock. */
void sends_check_none(struct ndis_adapter *adapter, const struct stack *where);
