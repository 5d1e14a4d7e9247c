/* Starting and stopping the machine, and the lock over its memory. */
#pragma once

#include <stdbool.h>

#include "base/scope.h"

/*
 * Guards frames, pages, spans, holds, views and domains, and the memory manager above them. Every
 * routine of this floor expects it held, unless it says otherwise. It is recursive. Never call a
 * driver, wait or raise an exception under it.
 */
extern struct recursive_lock memory_lock;

/* Builds the machine that machine_settings describe. False, with errno set, if the host cannot. */
bool machine_start(void);
void machine_stop(void);

/* Zeroed host memory that costs nothing until it is touched, or NULL. */
void *sparse_array(size_t size);
