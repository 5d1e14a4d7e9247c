/* The transfer context of a version 3 request, by which the driver can cancel it. */
#pragma once

#include "dma/adapter.h"

/* Whether a new request may use it: STATUS_CANCELLED, or STATUS_INVALID_PARAMETER and a finding. */
NTSTATUS context_check(const struct dma_adapter *adapter, const void *context);

void context_mark_used(void *context);

/* Reports a request whose context did not last for as long as it waited. */
void context_check_kept(const struct dma_request *request);
