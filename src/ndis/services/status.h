/* Status indications, which are kept for the test. These take the memory lock. */
#pragma once

#include "ndis/adapter.h"

void status_record(struct ndis_adapter *adapter, NDIS_STATUS code, const void *buffer, ULONG size);

/* Removes the oldest with this code, and copies as much of its buffer as fits. */
bool status_take(struct ndis_adapter *adapter, NDIS_STATUS code, void *buffer, size_t size);
