/* Waiting for NDK calls, any of which may finish at once or through its completion routine. */
#pragma once

#include <ndkpi.h>

typedef struct _REQUEST {
    KEVENT Done;
    NTSTATUS Status;
    NDK_OBJECT_HEADER *Object;
} REQUEST;

/* Makes a request ready to be the context of one call, and returns it. */
REQUEST *RequestBegin(_Out_ REQUEST *Request);

VOID OnCreated(_In_ PVOID Context, _In_ NTSTATUS Status, _In_ NDK_OBJECT_HEADER *Object);
VOID OnCompleted(_In_ PVOID Context, _In_ NTSTATUS Status);

/* These take what the call returned, and give its outcome. `Object` is a create's output. */
NTSTATUS RequestWait(_Inout_ REQUEST *Request, _In_ NTSTATUS Status);
NTSTATUS RequestWaitForObject(_Inout_ REQUEST *Request, _In_ NTSTATUS Status, _Inout_ PVOID Object);

VOID CloseObject(_In_ NDK_OBJECT_HEADER *Object, _In_ NDK_FN_CLOSE_OBJECT Close);
