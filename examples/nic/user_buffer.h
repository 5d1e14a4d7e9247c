/* Locking a caller's buffer for reading and writing. */
#pragma once

#include <wdm.h>

NTSTATUS LockUserBuffer(_In_ PVOID UserBuffer, _In_ ULONG Length, _Out_ PMDL *Mdl);
VOID UnlockUserBuffer(_In_ PMDL Mdl);
