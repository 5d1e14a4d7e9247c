/* Starting and stopping the I/O manager. */
#pragma once

#include <stdbool.h>

/* False if the host is out of memory. io_stop follows ledger_clear, after a failed start too. */
bool io_start(void);
void io_stop(void);

/* Keeps each device from memory, before a shutdown ends the mappings that are left. */
void io_stop_devices(void);
