/* Random bytes, from the cryptography API. It has no providers, so no hashes and no ciphers. */
#pragma once

#include <wdk/types.h>

PINION_BEGIN_DECLS

typedef PVOID BCRYPT_HANDLE, BCRYPT_ALG_HANDLE;

#define BCRYPT_SUCCESS(status)          ((NTSTATUS)(status) >= 0)
#define BCRYPT_USE_SYSTEM_PREFERRED_RNG 0x2

/* Needs that flag, and no handle. The bytes follow from the machine's seed, so they are no secret.
 */
NTSTATUS BCryptGenRandom(BCRYPT_ALG_HANDLE hAlgorithm, PUCHAR pbBuffer, ULONG cbBuffer,
                         ULONG dwFlags);

PINION_END_DECLS
