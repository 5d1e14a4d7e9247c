/* A listener keeps the connections that peers offer, until the provider takes them. */
#include "proxy.h"

typedef struct _LISTENER {
    SAN_SOURCE Source;
    NDK_LISTENER *Ndk;
    ULONG Backlog;
    ULONG Count; /* this and the offers, oldest first, are under the session's lock */
    NDK_CONNECTOR *Offers[SAN_MAX_BACKLOG];
} LISTENER;

static VOID OnOfferClosed(PVOID Context)
{
    UNREFERENCED_PARAMETER(Context);
}

static VOID Refuse(NDK_CONNECTOR *Offer)
{
    Offer->Dispatch->NdkReject(Offer, NULL, 0);
    Offer->Dispatch->NdkCloseConnector(&Offer->Header, OnOfferClosed, NULL);
}

static VOID OnOffer(PVOID Context, NDK_CONNECTOR *Offer)
{
    LISTENER *listener = Context;
    SAN_SESSION *session = listener->Source.Object.Session;
    KIRQL irql;

    KeAcquireSpinLock(&session->Lock, &irql);
    BOOLEAN is_kept = !listener->Source.IsClosing && listener->Count < listener->Backlog;
    if (is_kept)
        listener->Offers[listener->Count++] = Offer;
    KeReleaseSpinLock(&session->Lock, irql);
    if (is_kept)
        SanSignal(&listener->Source, 0);
    else
        Refuse(Offer);
}

/* The oldest offer, or NULL. Any that remain are announced again. */
static NDK_CONNECTOR *NextOffer(LISTENER *Listener)
{
    SAN_SESSION *session = Listener->Source.Object.Session;
    NDK_CONNECTOR *offer = NULL;
    KIRQL irql;

    KeAcquireSpinLock(&session->Lock, &irql);
    if (Listener->Count != 0) {
        offer = Listener->Offers[0];
        RtlMoveMemory(Listener->Offers, Listener->Offers + 1, --Listener->Count * sizeof offer);
    }
    BOOLEAN has_more = Listener->Count != 0;
    KeReleaseSpinLock(&session->Lock, irql);
    if (has_more)
        SanSignal(&Listener->Source, 0);
    return offer;
}

static NTSTATUS StartListening(LISTENER *Listener, const SOCKADDR_INET *Address,
                               SOCKADDR_INET *Bound)
{
    NDK_ADAPTER *adapter = Listener->Source.Object.Session->Nic.Adapter;
    ULONG size = SanAddressSize(Address->si_family);
    SAN_OUTCOME outcome;
    NTSTATUS status =
        adapter->Dispatch->NdkCreateListener(adapter, OnOffer, Listener, SanOnCreated,
                                             SanExpect(&outcome, &Listener->Ndk), &Listener->Ndk);

    status = SanAwait(&outcome, status);
    if (!NT_SUCCESS(status))
        return status;

    NDK_LISTENER *ndk = Listener->Ndk;
    status = SanAwait(&outcome, ndk->Dispatch->NdkListen(ndk, (const SOCKADDR *)Address, size,
                                                         SanOnDone, SanExpect(&outcome, NULL)));
    return NT_SUCCESS(status) ? ndk->Dispatch->NdkGetLocalAddress(ndk, (PSOCKADDR)Bound, &size)
                              : status;
}

NTSTATUS SanListen(SAN_CALL *Call)
{
    const SAN_LISTEN *request = Call->Input;
    SAN_ENDPOINT *reply = Call->Output;

    if (request->Backlog == 0 || request->Backlog > SAN_MAX_BACKLOG)
        return STATUS_INVALID_PARAMETER;
    if (SanAddressSize(request->Local.si_family) == 0)
        return STATUS_INVALID_ADDRESS;

    LISTENER *listener =
        SanNewSource(Call->Session, SanKindListener, sizeof *listener, request->Context);
    if (listener == NULL)
        return STATUS_INSUFFICIENT_RESOURCES;
    listener->Backlog = request->Backlog;
    reply->Handle = listener->Source.Object.Handle;

    NTSTATUS status = StartListening(listener, &request->Local, &reply->Local);
    if (!NT_SUCCESS(status))
        SanReleaseListener(&listener->Source.Object);
    return status;
}

NTSTATUS SanTakeOffer(SAN_CALL *Call)
{
    const SAN_TAKE_OFFER *request = Call->Input;
    LISTENER *listener = SanFindObject(Call->Session, request->Listener, SanKindListener);

    if (listener == NULL)
        return STATUS_INVALID_HANDLE;

    NDK_CONNECTOR *offer = NextOffer(listener);
    if (offer == NULL)
        return STATUS_NO_MORE_ENTRIES;

    SAN_CONNECTION *connection = SanNewConnection(Call->Session, request->Context);
    if (connection == NULL) {
        Refuse(offer);
        return STATUS_INSUFFICIENT_RESOURCES;
    }
    connection->Connector = offer;
    connection->State = SanStateOffered;
    SanDescribeConnection(connection, Call->Output);
    return STATUS_SUCCESS;
}

static VOID FreeListener(PVOID Listener)
{
    ExFreePoolWithTag(Listener, SAN_TAG);
}

/* The close lasts as long as any connection that it accepted, so nothing here waits for it. */
NTSTATUS SanReleaseListener(SAN_OBJECT *Object)
{
    LISTENER *listener = (LISTENER *)Object;
    NDK_LISTENER *ndk = listener->Ndk;

    SanSilence(&listener->Source);
    for (NDK_CONNECTOR *offer; (offer = NextOffer(listener)) != NULL;)
        Refuse(offer);
    SanForgetObject(Object);
    if (ndk == NULL ||
        ndk->Dispatch->NdkCloseListener(&ndk->Header, FreeListener, listener) != STATUS_PENDING)
        FreeListener(listener);
    return STATUS_SUCCESS;
}
