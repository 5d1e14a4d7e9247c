#include "request.h"

REQUEST *RequestBegin(REQUEST *Request)
{
    KeInitializeEvent(&Request->Done, NotificationEvent, FALSE);
    Request->Object = NULL;
    return Request;
}

VOID OnCompleted(PVOID Context, NTSTATUS Status)
{
    REQUEST *request = Context;

    request->Status = Status;
    KeSetEvent(&request->Done, IO_NO_INCREMENT, FALSE);
}

VOID OnCreated(PVOID Context, NTSTATUS Status, NDK_OBJECT_HEADER *Object)
{
    ((REQUEST *)Context)->Object = Object;
    OnCompleted(Context, Status);
}

static VOID OnClosed(PVOID Context)
{
    OnCompleted(Context, STATUS_SUCCESS);
}

NTSTATUS RequestWait(REQUEST *Request, NTSTATUS Status)
{
    if (Status != STATUS_PENDING)
        return Status;
    KeWaitForSingleObject(&Request->Done, Executive, KernelMode, FALSE, NULL);
    return Request->Status;
}

NTSTATUS RequestWaitForObject(REQUEST *Request, NTSTATUS Status, PVOID Object)
{
    NTSTATUS outcome = RequestWait(Request, Status);

    if (Status == STATUS_PENDING && NT_SUCCESS(outcome))
        *(NDK_OBJECT_HEADER **)Object = Request->Object;
    return outcome;
}

VOID CloseObject(NDK_OBJECT_HEADER *Object, NDK_FN_CLOSE_OBJECT Close)
{
    REQUEST request;

    RequestWait(&request, Close(Object, OnClosed, RequestBegin(&request)));
}
