/* Frames that a miniport indicates: the test gets copies, and the lists go back or are held. */
#pragma once

#include <pinion/ndis.h>

#include "ndis/adapter.h"

/* Takes the oldest copy. It takes the memory lock, as does the next. */
bool received_take(struct ndis_adapter *adapter, struct pinion_frame *frame, void *bytes,
                   size_t size);

/* Returns the held lists once some thread waits, since that may be for them; or after a while. */
void received_return_later(struct ndis_adapter *adapter);

/* Hold no lock. */
void received_return_now(struct ndis_adapter *adapter);

/*
 * These expect the memory lock. Each reports the held lists that stand in the way: of a pause that
 * ended at `where`, of an owner that did, or of memory that the caller frees.
 */
void received_check_none(struct ndis_adapter *adapter, const struct stack *where);
void received_check_owner(struct ndis_adapter *adapter, const struct ndis_memory_owner *owner,
                          const struct stack *where);
void received_check_memory(struct ndis_adapter *adapter, const char *start, size_t length);

/* False, and a finding, unless the buffer's SharedMemoryInfo says where its data lies. */
bool require_memory_info(struct ndis_adapter *adapter, const struct ndis_memory_owner *owner,
                         const NET_BUFFER *buffer);
