/* With a real device, a node of the machine is the host's node of that number. */
#pragma once

#include "machine/page.h"
#include "settings/settings.h"

/* Gives the machine at least the host's nodes. False, with `error` set, without libnuma. */
bool host_nodes_start(struct settings *settings, struct settings_error *error);
void host_nodes_stop(void);

/* Has a new span's memory come from the nodes of its frames, while the host has room there. */
void host_nodes_place(const struct page_span *span);
