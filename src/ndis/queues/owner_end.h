/* The end of a queue or VPort. These expect the memory lock. */
#pragma once

#include "ndis/owner.h"

/* Checks all that a miniport must have done when, at `where`, it says that the owner is gone. */
void owner_check_closed(struct ndis_adapter *adapter, struct ndis_memory_owner *owner,
                        const struct stack *where);

/* Reports its leftovers, and frees it. */
void owner_end(struct ndis_adapter *adapter, struct ndis_memory_owner *owner);
