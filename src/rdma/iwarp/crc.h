/* CRC32C, by AVX-512 where the processor has it, and otherwise by ISA-L. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CRC_START UINT32_MAX

/* Comes first. False, with a message, if the host lacks the library. */
bool crc_load(void);

/* A frame carries the complement of the result, low byte first. */
uint32_t crc_add(uint32_t crc, const void *bytes, size_t length);

/* Copies the bytes too. The CRC is of the copy, even if the source changes meanwhile. */
uint32_t crc_copy(uint32_t crc, void *to, const void *from, size_t length);
