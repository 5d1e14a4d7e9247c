/* A device's properties. Each is a value in the registry, below the key of its instance. */
#pragma once

#include "io/pnp/pnp.h"

NTSTATUS property_set(const struct pnp_node *node, const DEVPROPKEY *key, DEVPROPTYPE type,
                      const void *data, size_t size);
bool properties_set_bus(const struct pnp_node *node, const PNP_BUS_INFORMATION *bus);
