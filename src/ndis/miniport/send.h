/* Frames that a protocol sends. */
#pragma once

#include "ndis/adapter.h"

/* Hands the miniport copies, in one call. `count` is not 0. Expects the turn `changing`, and no
 * lock. */
NDIS_STATUS send_frames(struct ndis_adapter *adapter, const struct pinion_send *frames,
                        size_t count);

/* Hands it a protocol driver's own list. Unless that fails, the sender hears of its completion. */
NDIS_STATUS send_for(struct ndis_binding *sender, PNET_BUFFER_LIST list);

/* Hold no lock. */
void sends_cancel(struct ndis_adapter *adapter, PVOID id);

/* Waits for each send, and gives the first failure since it was last called. Hold no lock. */
NDIS_STATUS sends_await(struct ndis_adapter *adapter);

/* Reports those that a pause has left, which ended at `where`. Expects the memory lock. */
void sends_check_none(struct ndis_adapter *adapter, const struct stack *where);
