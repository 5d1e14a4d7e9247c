/* The way from a device's requirements to IRP_MN_START_DEVICE. */
#pragma once

#include "io/pnp/request.h"

/* Has the node's requirements filtered, assigns them, and returns the status of the start. */
NTSTATUS resources_start(struct pnp_node *node);

/* Its last two steps, for requirements whose counts have been checked against their size. */
NTSTATUS assign_and_start(const struct pnp_answer *requirements);
