/* Telling drivers of the plug-and-play events that they have registered for. */
#pragma once

#include <wdmguid.h>

#include "io/pnp/pnp.h"

/* Calls those who watch the node, now, and returns the first failure that one of them gives. */
NTSTATUS notify_target(const struct pnp_node *node, const GUID *event);

/* A worker makes these calls, in order. It may be called under the I/O lock. */
void notify_interface(const GUID *event, const GUID *interface_class, const char *name);

void notifications_start(void);
