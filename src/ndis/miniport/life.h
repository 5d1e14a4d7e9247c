/* An adapter's changes of state. Each expects the turn `changing`, and no lock. */
#pragma once

#include "ndis/adapter.h"

/* From halted to running, with the protocol bound; or to paused, if only the restart fails. */
NDIS_STATUS adapter_start(struct ndis_adapter *adapter);

/* From any state to halted. */
void adapter_stop(struct ndis_adapter *adapter, NDIS_HALT_ACTION action);

/* These give NDIS_STATUS_INVALID_STATE if the adapter is in no state for it. */
NDIS_STATUS adapter_pause(struct ndis_adapter *adapter, ULONG reason);
NDIS_STATUS adapter_restart(struct ndis_adapter *adapter);
NDIS_STATUS adapter_reset(struct ndis_adapter *adapter);

bool adapter_is_hung(struct ndis_adapter *adapter);
void adapter_notify(struct ndis_adapter *adapter, NDIS_DEVICE_PNP_EVENT event, void *buffer,
                    ULONG length);

/* To a state of sleep, back to work, or off for good. */
void adapter_set_power(struct ndis_adapter *adapter, SYSTEM_POWER_STATE state);
