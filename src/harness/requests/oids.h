/* OID requests as the sweep and the default `main` make them. */
#pragma once

#include "ndis/miniport/request.h"

/* NDIS makes or checks these itself, so a miniport may trust them. */
bool oid_is_from_ndis(NDIS_OID oid);

/* As request_send, but the request may be varied. */
NDIS_STATUS oid_send_varied(struct ndis_adapter *adapter, PNDIS_OID_REQUEST request,
                            enum pinion_request_path path);

/* Queries each OID that the miniport advertises, and sets it to the answer. */
void oids_explore(struct ndis_adapter *adapter);
