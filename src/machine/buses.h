/* The list of buses, and which of them each device is on. */
#pragma once

#include "settings/settings.h"

/* Opens every device, before the machine starts. On failure it holds none, and `error` says why. */
bool buses_open(struct settings *settings, struct settings_error *error);

/* After the machine has stopped. */
void buses_close(void);
