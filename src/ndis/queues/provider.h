/* Providers of shared memory: which one serves a request, and calling it. */
#pragma once

#include "ndis/adapter.h"

struct ndis_memory_provider {
    NDIS_SHARED_MEMORY_PROVIDER_CHARACTERISTICS handlers; /* zero for NDIS itself */
};

/* Expects the memory lock. */
struct ndis_memory_provider provider_for(const struct ndis_adapter *adapter,
                                         struct ndis_owner_id owner);

/* Whether this thread is inside a provider, which then gets its own memory from NDIS. */
bool provider_is_running(void);

/* Hold no lock. A result that cannot be used is a finding, and NDIS_STATUS_FAILURE. */
NDIS_STATUS provider_allocate(const struct ndis_memory_provider *provider,
                              PNDIS_SHARED_MEMORY_PARAMETERS parameters, PNDIS_HANDLE context);
void provider_free(const struct ndis_memory_provider *provider, NDIS_HANDLE context);
