/* VFIO's answers of varying length: a fixed part that opens with `argsz`, then capabilities. */
#pragma once

#include <linux/vfio.h>
#include <stdint.h>

/* The whole answer, which the caller frees; or NULL, with errno set. */
void *info_query(int file, unsigned long request, const void *question);

/* The capability `id` in the chain that starts at offset `first`, or NULL. */
const void *info_capability(const void *answer, uint32_t first, uint16_t id);
