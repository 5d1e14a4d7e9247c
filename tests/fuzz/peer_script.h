/* What the iwarp link's targets share. Their script is for a raw peer and a consumer. */
#pragma once

#include "script.h"
#include "support/iwarp.h"

/*
 * Makes `data` the script. True if it has booted anew, as it does now and then to check for leaks
 * and to keep the test's own lists short. All objects are then gone.
 */
bool script_begin(const uint8_t *data, size_t size);

/* Mostly in one part, and otherwise in two that the link reads one by one. */
void script_send(const struct peer *peer, const uint8_t *bytes, size_t size);

/* Sends some of the script as it is. */
void script_send_itself(const struct peer *peer);
