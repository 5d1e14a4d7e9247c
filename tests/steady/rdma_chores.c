/* Connecting two queue pairs, then registering memory and moving it between them. */
#include "steady/chores.h"
#include "support/ndk.h"

enum {
    TRANSFERS = 3,
    MOST_LENGTH = 96 * KIB,
    DEPTH = 4
};

/* A call that may pend. */
struct call {
    KEVENT done;
    NTSTATUS status;
    void *object;
};

struct end {
    NDK_CQ *cq;
    NDK_QP *qp;
    NDK_CONNECTOR *connector;
    struct call handshake;
    KEVENT has_result;
    _Atomic NTSTATUS cq_status;
};

struct session {
    NDK_ADAPTER *adapter;
    NDK_PD *pd;
    NDK_LISTENER *listener;
    KEVENT has_caller;
    struct end active, passive;
};

static VOID call_created(PVOID context, NTSTATUS status, NDK_OBJECT_HEADER *object)
{
    struct call *call = context;

    call->status = status;
    call->object = object;
    KeSetEvent(&call->done, IO_NO_INCREMENT, FALSE);
}

static VOID call_ended(PVOID call, NTSTATUS status)
{
    call_created(call, status, NULL);
}

static VOID call_closed(PVOID call)
{
    call_created(call, STATUS_SUCCESS, NULL);
}

static struct call *prepare(struct call *call)
{
    KeInitializeEvent(&call->done, NotificationEvent, FALSE);
    return call;
}

/* `output`, unless it is NULL, gets the object that the call creates. */
static NTSTATUS finish(NTSTATUS status, struct call *call, void *output)
{
    if (status != STATUS_PENDING)
        return status;
    await(&call->done);
    if (output && NT_SUCCESS(call->status))
        *(void **)output = call->object;
    return call->status;
}

#define ASK(object, slot, ...)                                                                     \
    ({                                                                                             \
        struct call call;                                                                          \
        finish(CALL(object, slot, ##__VA_ARGS__, call_ended, prepare(&call)), &call, NULL);        \
    })

#define MAKE(output, parent, slot, ...)                                                            \
    ({                                                                                             \
        struct call call;                                                                          \
        finish(CALL(parent, slot, ##__VA_ARGS__, call_created, prepare(&call), output), &call,     \
               output);                                                                            \
    })

static void close_if_made(void *object)
{
    NDK_MW *any = object; /* the close is the first slot of each table */
    struct call call;

    if (any)
        EXPECT(NT_SUCCESS(finish(
            any->Dispatch->NdkCloseMw(&any->Header, call_closed, prepare(&call)), &call, NULL)));
}

static VOID note_result(PVOID context, NTSTATUS status)
{
    struct end *end = context;

    end->cq_status = status;
    KeSetEvent(&end->has_result, IO_NO_INCREMENT, FALSE);
}

static VOID note_caller(PVOID context, NDK_CONNECTOR *connector)
{
    struct session *session = context;

    session->passive.connector = connector;
    KeSetEvent(&session->has_caller, IO_NO_INCREMENT, FALSE);
}

static NTSTATUS make_end(struct session *session, struct end *end)
{
    KeInitializeEvent(&end->has_result, SynchronizationEvent, FALSE);
    RETURN_IF_FAILED(
        MAKE(&end->cq, session->adapter, NdkCreateCq, 2 * DEPTH, note_result, end, NULL));
    return MAKE(&end->qp, session->pd, NdkCreateQp, end->cq, end->cq, end, DEPTH, DEPTH, 1, 1, 0);
}

static NTSTATUS make_listener(struct session *session, SOCKADDR_IN *address)
{
    KeInitializeEvent(&session->has_caller, NotificationEvent, FALSE);
    RETURN_IF_FAILED(
        MAKE(&session->listener, session->adapter, NdkCreateListener, note_caller, session));
    RETURN_IF_FAILED(ASK(session->listener, NdkListen, (PSOCKADDR)address, sizeof *address));
    return CALL(session->listener, NdkGetLocalAddress, (PSOCKADDR)address,
                &(ULONG){sizeof *address});
}

static NTSTATUS shake_hands(struct session *session, const SOCKADDR_IN *to)
{
    struct end *active = &session->active, *passive = &session->passive;
    const SOCKADDR_IN from = {AF_INET};
    PVOID caller_or_failure[] = {&session->has_caller, &active->handshake.done};

    RETURN_IF_FAILED(MAKE(&active->connector, session->adapter, NdkCreateConnector));
    RETURN_IF_FAILED(CALL(active->connector, NdkConnect, active->qp, (PSOCKADDR)&from, sizeof from,
                          (PSOCKADDR)to, sizeof *to, 1, 1, "startup", 5, call_ended,
                          prepare(&active->handshake)));
    if (KeWaitForMultipleObjects(2, caller_or_failure, WaitAny, Executive, KernelMode, FALSE, NULL,
                                 NULL) != STATUS_WAIT_0)
        return active->handshake.status;
    RETURN_IF_FAILED(CALL(passive->connector, NdkAccept, passive->qp, 1, 1, NULL, 0, NULL, NULL,
                          call_ended, prepare(&passive->handshake)));
    RETURN_IF_FAILED(finish(STATUS_PENDING, &active->handshake, NULL));
    RETURN_IF_FAILED(ASK(active->connector, NdkCompleteConnect, NULL, NULL));
    return finish(STATUS_PENDING, &passive->handshake, NULL);
}

/* The fate of the end's one request, whose posting gave `posted`. */
static NTSTATUS result_of(struct end *end, NTSTATUS posted)
{
    NDK_RESULT result;

    RETURN_IF_FAILED(posted);
    while (!CALL(end->cq, NdkGetCqResults, &result, 1)) {
        CALL(end->cq, NdkArmCq, NDK_CQ_NOTIFY_ANY);
        await(&end->has_result);
        RETURN_IF_FAILED(end->cq_status);
    }
    return result.Status;
}

/* The region has four parts. The first is written to the second, and so on by a read and a send. */
static NTSTATUS pass_along(struct session *session, NDK_MR *mr, UCHAR *bytes, ULONG length)
{
    struct end *active = &session->active, *passive = &session->passive;
    UINT32 remote = CALL(mr, NdkGetRemoteTokenFromMr);
    UINT64 second = (UINT64)(bytes + length);
    NDK_SGE parts[4];

    for (size_t i = 0; i < ARRAYSIZE(parts); i++)
        parts[i] = (NDK_SGE){
            {.VirtualAddress = bytes + i * length}, length, CALL(mr, NdkGetLocalTokenFromMr)};
    RETURN_IF_FAILED(
        result_of(active, CALL(active->qp, NdkWrite, NULL, &parts[0], 1, second, remote, 0)));
    RETURN_IF_FAILED(
        result_of(active, CALL(active->qp, NdkRead, NULL, &parts[2], 1, second, remote, 0)));
    RETURN_IF_FAILED(CALL(passive->qp, NdkReceive, NULL, &parts[3], 1));
    RETURN_IF_FAILED(result_of(active, CALL(active->qp, NdkSend, NULL, &parts[2], 1, 0)));
    return result_of(passive, STATUS_SUCCESS);
}

static void disconnect(struct session *session)
{
    void **const objects[] = {(void **)&session->active.connector,
                              (void **)&session->passive.connector, (void **)&session->active.qp,
                              (void **)&session->passive.qp};

    for (size_t i = 0; i < ARRAYSIZE(objects); i++) {
        close_if_made(*objects[i]);
        *objects[i] = NULL;
    }
}

static NTSTATUS register_and_move(struct session *session, NDK_MR *mr, PMDL mdl, unsigned seed)
{
    UCHAR *bytes = MmGetMdlVirtualAddress(mdl);
    ULONG length = mdl->ByteCount / 4;

    stamp(bytes, length, seed);
    RETURN_IF_FAILED(ASK(mr, NdkRegisterMr, mdl, mdl->ByteCount, ALL_RIGHTS));

    NTSTATUS status = pass_along(session, mr, bytes, length);
    if (NT_SUCCESS(status))
        EXPECT(has_stamp(bytes + 3 * length, length, seed));
    else
        disconnect(session); /* no request may outlast the region */
    EXPECT(NT_SUCCESS(ASK(mr, NdkDeregisterMr)));
    return status;
}

static NTSTATUS transfer(struct session *session, unsigned seed)
{
    NDK_MR *mr = NULL;

    RETURN_IF_FAILED(MAKE(&mr, session->pd, NdkCreateMr, FALSE));

    PMDL mdl = lock_user_memory(4 * length_for(seed, MOST_LENGTH));
    NTSTATUS status = mdl ? register_and_move(session, mr, mdl, seed) : NO_RESOURCES;
    close_if_made(mr);
    if (mdl)
        free_user_memory(mdl);
    return status;
}

static NTSTATUS connect_and_transfer(struct session *session, unsigned seed)
{
    SOCKADDR_IN address = {AF_INET, .sin_addr.S_un.S_un_b = {127, 0, 0, 1}};

    RETURN_IF_FAILED(MAKE(&session->pd, session->adapter, NdkCreatePd));
    RETURN_IF_FAILED(make_end(session, &session->active));
    RETURN_IF_FAILED(make_end(session, &session->passive));
    RETURN_IF_FAILED(make_listener(session, &address));
    RETURN_IF_FAILED(shake_hands(session, &address));
    for (unsigned i = 0; i < TRANSFERS; i++)
        RETURN_IF_FAILED(transfer(session, seed * TRANSFERS + i));
    return STATUS_SUCCESS;
}

static NTSTATUS run_session(const WSK_PROVIDER_NPI *provider, ULONG interface, unsigned seed)
{
    WSK_PROVIDER_NDK_DISPATCH ndk;
    struct session session = {0};

    RETURN_IF_FAILED(provider->Dispatch->WskControlClient(provider->Client,
                                                          WSKNDK_GET_WSK_PROVIDER_NDK_DISPATCH, 0,
                                                          NULL, sizeof ndk, &ndk, NULL, NULL));
    RETURN_IF_FAILED(
        ndk.WskOpenNdkAdapter(provider->Client, (NDK_VERSION){2, 0}, interface, &session.adapter));

    NTSTATUS status = connect_and_transfer(&session, seed);
    disconnect(&session);
    close_if_made(session.listener);
    close_if_made(session.active.cq);
    close_if_made(session.passive.cq);
    close_if_made(session.pd);
    ndk.WskCloseNdkAdapter(provider->Client, session.adapter);
    return status;
}

static NTSTATUS transfer_over(ULONG interface, unsigned seed)
{
    static const WSK_CLIENT_DISPATCH dispatch = {MAKE_WSK_VERSION(1, 0)};
    WSK_REGISTRATION registration;
    WSK_PROVIDER_NPI provider;

    RETURN_IF_FAILED(WskRegister(&(WSK_CLIENT_NPI){NULL, &dispatch}, &registration));

    NTSTATUS status = WskCaptureProviderNPI(&registration, WSK_NO_WAIT, &provider);
    if (NT_SUCCESS(status)) {
        status = run_session(&provider, interface, seed);
        WskReleaseProviderNPI(&registration);
    }
    WskDeregister(&registration);
    return status;
}

NTSTATUS transfer_over_local(unsigned seed)
{
    return transfer_over(1, seed);
}

NTSTATUS transfer_over_iwarp(unsigned seed)
{
    return transfer_over(2, seed);
}
