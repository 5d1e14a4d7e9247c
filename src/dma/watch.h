/*
 * Seeing that the processor leaves a buffer alone while the device has it. One that the device
 * reads must have the same checksum at the end. One that it writes is poisoned for the sanitizer.
 */
#pragma once

#include "dma/transfer.h"

void watch_begin(struct dma_transfer *transfer);
void watch_end(struct dma_transfer *transfer);
