/*
 * The patterns in memory that nobody has written, and finding them in what leaves the driver.
 *
 * Data may happen to look like a pattern. So a plain run only notes a place, whose subject says
 * which bytes match. The run that varies that place fills memory with a second pattern from the
 * start, and reaches the place again only if the same bytes have changed with it.
 */
#pragma once

#include <stddef.h>

/* What fresh pool and pages hold in this run. */
unsigned char fill_byte(void);

/* An application gets `bytes`, which the driver knew at the address `written`. */
void fill_check_reply(const unsigned char *bytes, size_t length, const void *written);
