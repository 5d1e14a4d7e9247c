/* A session begins with an open, and ends when its handle closes or its process exits. */
#include "proxy.h"

static KMUTEX SessionsMutex; /* taken before any session's */
static LIST_ENTRY Sessions;

static VOID Acquire(PKMUTEX Mutex)
{
    KeWaitForSingleObject(Mutex, Executive, KernelMode, FALSE, NULL);
}

static VOID EndSession(SAN_SESSION *Session)
{
    Acquire(&Session->Mutex);
    Session->Process = NULL;
    SanEndWait(Session, STATUS_CANCELLED);
    SanReleaseAll(Session);
    SanCloseNic(&Session->Nic);
    KeReleaseMutex(&Session->Mutex, FALSE);
}

/*
 * A copy of the handle can outlive the process, but its locks, mappings and secured ranges must
 * not. This runs in the process that is exiting, which is the last chance to undo them.
 */
static VOID OnProcess(HANDLE ParentId, HANDLE ProcessId, BOOLEAN Create)
{
    UNREFERENCED_PARAMETER(ParentId);
    if (Create)
        return;

    Acquire(&SessionsMutex);
    for (PLIST_ENTRY link = Sessions.Flink; link != &Sessions; link = link->Flink) {
        SAN_SESSION *session = CONTAINING_RECORD(link, SAN_SESSION, Link);

        if (session->Process != NULL && PsGetProcessId(session->Process) == ProcessId)
            EndSession(session);
    }
    KeReleaseMutex(&SessionsMutex, FALSE);
}

NTSTATUS SanStartSessions(VOID)
{
    KeInitializeMutex(&SessionsMutex, 0);
    InitializeListHead(&Sessions);
    return PsSetCreateProcessNotifyRoutine(OnProcess, FALSE);
}

VOID SanStopSessions(VOID)
{
    PsSetCreateProcessNotifyRoutine(OnProcess, TRUE);
}

NTSTATUS SanCreate(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    SAN_DEVICE *device = DeviceObject->DeviceExtension;

    if (!InterlockedOr(&device->IsPresent, 0))
        return SanComplete(Irp, STATUS_DEVICE_NOT_READY, 0);

    SAN_SESSION *session = ExAllocatePool2(POOL_FLAG_NON_PAGED, sizeof *session, SAN_TAG);
    if (session == NULL)
        return SanComplete(Irp, STATUS_INSUFFICIENT_RESOURCES, 0);
    session->Device = device;
    session->Process = IoGetCurrentProcess();
    KeInitializeMutex(&session->Mutex, 0);
    KeInitializeSpinLock(&session->Lock);
    InitializeListHead(&session->Ready);
    IoGetCurrentIrpStackLocation(Irp)->FileObject->FsContext = session;

    Acquire(&SessionsMutex);
    InsertTailList(&Sessions, &session->Link);
    KeReleaseMutex(&SessionsMutex, FALSE);
    return SanComplete(Irp, STATUS_SUCCESS, 0);
}

NTSTATUS SanCleanup(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    SAN_SESSION *session = IoGetCurrentIrpStackLocation(Irp)->FileObject->FsContext;

    UNREFERENCED_PARAMETER(DeviceObject);
    Acquire(&SessionsMutex);
    RemoveEntryList(&session->Link);
    EndSession(session);
    KeReleaseMutex(&SessionsMutex, FALSE);
    return SanComplete(Irp, STATUS_SUCCESS, 0);
}

NTSTATUS SanClose(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    UNREFERENCED_PARAMETER(DeviceObject);
    ExFreePoolWithTag(IoGetCurrentIrpStackLocation(Irp)->FileObject->FsContext, SAN_TAG);
    return SanComplete(Irp, STATUS_SUCCESS, 0);
}
