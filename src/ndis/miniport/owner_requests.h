/* The OID requests that make, change and end queues, VPorts and filters. */
#pragma once

#include "ndis/queues/owner_end.h"

/* These send requests, so hold no lock. The last clears every filter, and ends every owner. */
NDIS_STATUS owner_close(struct ndis_adapter *adapter, struct ndis_owner_id id);
void owners_close(struct ndis_adapter *adapter);

/* If `request` ends an owner, clears that owner's filters. Hold no lock. */
void filters_clear_before(struct ndis_adapter *adapter, const NDIS_OID_REQUEST *request);

/* The owner that the request is to end. False if it is no such request. */
bool request_closes(const NDIS_OID_REQUEST *request, struct ndis_owner_id *id);

/* What a request does to the owners. NDIS numbers what is new before the miniport sees it. */
struct ndis_owner_change {
    bool is_about_owners;
    struct ndis_memory_owner *created, *activated, *closing;
    struct ndis_receive_filter *set, *cleared, *moved;
    struct ndis_owner_id destination; /* of the filter that is moved */
};

/* If it succeeds, the change must be ended. Both take the memory lock. */
NDIS_STATUS owner_change_begin(struct ndis_owner_change *change, struct ndis_adapter *adapter,
                               PNDIS_OID_REQUEST request);
void owner_change_end(const struct ndis_owner_change *change, struct ndis_adapter *adapter,
                      bool succeeded);
