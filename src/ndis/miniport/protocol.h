/* What a protocol asks of an adapter. Hold no lock. */
#pragma once

#include "ndis/adapter.h"

NDIS_STATUS queue_allocate(struct ndis_adapter *adapter, const NDIS_RECEIVE_QUEUE_PARAMETERS *given,
                           NDIS_RECEIVE_QUEUE_ID *queue);
NDIS_STATUS vport_create(struct ndis_adapter *adapter, NDIS_NIC_SWITCH_VPORT_ID *vport);
NDIS_STATUS vport_activate(struct ndis_adapter *adapter, NDIS_NIC_SWITCH_VPORT_ID vport);
NDIS_STATUS filter_set(struct ndis_adapter *adapter, struct ndis_owner_id owner,
                       const UCHAR *address);
