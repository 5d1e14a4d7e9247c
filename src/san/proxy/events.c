/* How news gets from NDK's callbacks to the provider: a list of ready sources, and one wait. */
#include "proxy.h"

PVOID SanNewSource(SAN_SESSION *Session, SAN_KIND Kind, SIZE_T Size, ULONG64 Context)
{
    SAN_SOURCE *source = SanNewObject(Session, Kind, Size);

    if (source != NULL) {
        source->Context = Context;
        InitializeListHead(&source->ReadyLink);
    }
    return source;
}

/* Under the lock. NULL if there is no wait, or if its cancel routine is about to complete it. */
static PIRP TakeWait(SAN_SESSION *Session)
{
    PIRP irp = Session->Wait;

    if (irp == NULL || IoSetCancelRoutine(irp, NULL) == NULL)
        return NULL;
    Session->Wait = NULL;
    return irp;
}

VOID SanEndWait(SAN_SESSION *Session, NTSTATUS Status)
{
    KIRQL irql;

    KeAcquireSpinLock(&Session->Lock, &irql);
    PIRP irp = TakeWait(Session);
    Session->IsWoken = irp == NULL;
    KeReleaseSpinLock(&Session->Lock, irql);
    if (irp != NULL)
        SanComplete(irp, Status, 0);
}

VOID SanSignal(SAN_SOURCE *Source, ULONG Signals)
{
    SAN_SESSION *session = Source->Object.Session;
    PIRP irp = NULL;
    KIRQL irql;

    KeAcquireSpinLock(&session->Lock, &irql);
    Source->Signals |= Signals;
    if (!Source->IsClosing && IsListEmpty(&Source->ReadyLink)) {
        InsertTailList(&session->Ready, &Source->ReadyLink);
        irp = TakeWait(session);
    }
    KeReleaseSpinLock(&session->Lock, irql);
    if (irp != NULL)
        SanComplete(irp, STATUS_SUCCESS, 0);
}

/* Takes the source off the list, for good if it is closing, and returns its signals. */
static ULONG Unlist(SAN_SOURCE *Source, BOOLEAN IsClosing)
{
    SAN_SESSION *session = Source->Object.Session;
    KIRQL irql;

    KeAcquireSpinLock(&session->Lock, &irql);
    ULONG signals = Source->Signals;
    Source->IsClosing = IsClosing;
    if (!IsListEmpty(&Source->ReadyLink))
        RemoveEntryList(&Source->ReadyLink);
    InitializeListHead(&Source->ReadyLink);
    KeReleaseSpinLock(&session->Lock, irql);
    return signals;
}

VOID SanSilence(SAN_SOURCE *Source)
{
    Unlist(Source, TRUE);
}

static VOID CancelWait(PDEVICE_OBJECT DeviceObject, PIRP Irp)
{
    SAN_SESSION *session = IoGetCurrentIrpStackLocation(Irp)->FileObject->FsContext;
    KIRQL irql;

    UNREFERENCED_PARAMETER(DeviceObject);
    IoReleaseCancelSpinLock(Irp->CancelIrql);
    KeAcquireSpinLock(&session->Lock, &irql);
    session->Wait = NULL;
    KeReleaseSpinLock(&session->Lock, irql);
    SanComplete(Irp, STATUS_CANCELLED, 0);
}

/* Under the lock. */
static NTSTATUS BeginWait(SAN_SESSION *Session, PIRP Irp)
{
    if (Session->Wait != NULL)
        return STATUS_DEVICE_BUSY;
    if (Session->IsWoken || !IsListEmpty(&Session->Ready)) {
        Session->IsWoken = FALSE;
        return STATUS_SUCCESS;
    }
    IoSetCancelRoutine(Irp, CancelWait);
    if (Irp->Cancel && IoSetCancelRoutine(Irp, NULL) != NULL)
        return STATUS_CANCELLED;
    IoMarkIrpPending(Irp);
    Session->Wait = Irp;
    return STATUS_PENDING;
}

NTSTATUS SanWait(SAN_CALL *Call)
{
    KIRQL irql;

    KeAcquireSpinLock(&Call->Session->Lock, &irql);
    NTSTATUS status = BeginWait(Call->Session, Call->Irp);
    KeReleaseSpinLock(&Call->Session->Lock, irql);
    return status;
}

NTSTATUS SanWake(SAN_CALL *Call)
{
    SanEndWait(Call->Session, STATUS_SUCCESS);
    return STATUS_SUCCESS;
}

BOOLEAN SanHasRoom(const SAN_CALL *Call)
{
    return Call->Room - Call->Written >= sizeof(SAN_EVENT);
}

SAN_EVENT *SanAddEvent(SAN_CALL *Call, const SAN_SOURCE *Source, SAN_EVENT_KIND Kind)
{
    SAN_EVENT *event = (SAN_EVENT *)((PUCHAR)Call->Output + Call->Written);

    NT_ASSERT(SanHasRoom(Call));
    Call->Written += sizeof *event;
    RtlZeroMemory(event, sizeof *event);
    event->Source = Source->Context;
    event->Kind = Kind;
    return event;
}

static VOID Collect(SAN_CALL *Call, SAN_SOURCE *Source)
{
    ULONG signals = Unlist(Source, FALSE);

    if (Source->Object.Kind == SanKindListener)
        SanAddEvent(Call, Source, SanEventOffered);
    else
        SanCollectConnection(Call, (SAN_CONNECTION *)Source, signals);
}

static SAN_SOURCE *FirstReady(SAN_SESSION *Session)
{
    KIRQL irql;

    KeAcquireSpinLock(&Session->Lock, &irql);
    PLIST_ENTRY first = Session->Ready.Flink;
    KeReleaseSpinLock(&Session->Lock, irql);
    return first != &Session->Ready ? CONTAINING_RECORD(first, SAN_SOURCE, ReadyLink) : NULL;
}

NTSTATUS SanGetEvents(SAN_CALL *Call)
{
    SAN_HANDLE only = *(const SAN_HANDLE *)Call->Input;
    SAN_SOURCE *source;

    Call->Written = 0;
    if (only == 0) {
        while (SanHasRoom(Call) && (source = FirstReady(Call->Session)) != NULL)
            Collect(Call, source);
        return STATUS_SUCCESS;
    }
    source = SanFindObject(Call->Session, only, SanKindConnection);
    if (source == NULL)
        return STATUS_INVALID_HANDLE;
    Collect(Call, source);
    return STATUS_SUCCESS;
}
