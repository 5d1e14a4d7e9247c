/* CRC32C by AVX-512's carry-less multiply, for crc.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Comes first. False if the processor lacks the instructions, and the others may not be called. */
bool crc_avx512_start(void);
uint32_t crc_avx512_add(uint32_t crc, const void *bytes, size_t length);
uint32_t crc_avx512_copy(uint32_t crc, void *to, const void *from, size_t length);
