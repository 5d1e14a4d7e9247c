/*
 * An application that changes its memory between two of the driver's fetches: just after the driver
 * has compared one of the words, on the thread that sends the request.
 */
#pragma once

#include <stdbool.h>
#include <wdm.h>

/* The driver sees the buffer itself, and no copy. Each call needs one of refetch_end. */
void refetch_begin(const char *request_name, const void *buffer, ULONG length);

/* Puts back what was changed, and says whether there was anything. */
bool refetch_end(void);
