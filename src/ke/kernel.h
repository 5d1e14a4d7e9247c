/* Starting and stopping this floor. */
#pragma once

#include <stdbool.h>

/* False if the host is out of memory. The floor must be stopped either way. */
bool kernel_start(void);

/* Ends the driver's threads and the kernel's. It comes after a drain, and before leaks are told. */
void kernel_halt(void);

/* It comes after the ledger has been cleared. */
void kernel_stop(void);
