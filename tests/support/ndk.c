#include "support/ndk.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_OBJECTS = 1 << 16,
    PATIENCE_SECONDS = 20
};

WSK_PROVIDER_NPI wsk;
WSK_PROVIDER_NDK_DISPATCH wsk_ndk;
NDK_ADAPTER *adapter;
struct side client, server;

static const char *const modes[] = {"inline", "late", "early"};
static size_t modes_begun;
static WSK_REGISTRATION registration;

/* What the test has made, in that order. */
static struct list {
    void *items[MOST_OBJECTS];
    size_t count;
} memory, objects, buffers, adapters;

/* Callbacks add to the lists too. */
static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;

static void *append(struct list *list, void *item)
{
    assert_non_null(item);
    pthread_mutex_lock(&lists_lock);

    bool has_room = list->count < MOST_OBJECTS;
    if (has_room)
        list->items[list->count++] = item;
    pthread_mutex_unlock(&lists_lock);
    assert_true(has_room);
    return item;
}

static void *take_newest(struct list *list)
{
    pthread_mutex_lock(&lists_lock);

    void *item = list->count ? list->items[--list->count] : NULL;
    pthread_mutex_unlock(&lists_lock);
    return item;
}

bool next_completion_mode(void)
{
    /* The modes lie above the link, so one emulated card is enough for them. */
    if (modes_begun == (card_is("siw") ? 1 : ARRAYSIZE(modes)))
        return false;
    print_message("completion = %s\n", modes[modes_begun++]);
    return true;
}

bool completes(const char *mode)
{
    return strcmp(modes[modes_begun - 1], mode) == 0;
}

VOID on_create(PVOID context, NTSTATUS status, NDK_OBJECT_HEADER *object)
{
    struct calls *calls = context;

    calls->status = status;
    calls->object = object;
    calls->irql = KeGetCurrentIrql();
    calls->count++;
}

VOID on_request(PVOID calls, NTSTATUS status)
{
    on_create(calls, status, NULL);
}

VOID on_close(PVOID calls)
{
    on_create(calls, STATUS_SUCCESS, NULL);
}

VOID on_connect(PVOID calls, NDK_CONNECTOR *connector)
{
    on_create(calls, STATUS_SUCCESS, adopt(connector));
}

VOID on_disconnect_ex(PVOID calls, ULONG reason)
{
    on_create(calls, (NTSTATUS)reason, NULL);
}

struct calls *new_calls(void)
{
    return append(&memory, calloc(1, sizeof(struct calls)));
}

void pause_ms(unsigned milliseconds)
{
    usleep(milliseconds * 1000);
}

static void wait_a_little(time_t began)
{
    pinion_drain();
    usleep(20);
    if (time(NULL) - began > PATIENCE_SECONDS)
        fail_msg("nothing came in %d s", PATIENCE_SECONDS);
}

NTSTATUS await_calls(struct calls *calls, int count)
{
    for (time_t began = time(NULL); calls->count < count;)
        wait_a_little(began);
    assert_int_equal(calls->irql, DISPATCH_LEVEL);
    return calls->status;
}

int settled_count(struct calls *calls)
{
    pinion_drain();
    return calls->count;
}

static atomic_bool is_holding;

static VOID stay_in_callback(PVOID calls, NTSTATUS status)
{
    on_request(calls, status);
    while (is_holding)
        usleep(100);
}

void hold_callbacks(void)
{
    struct calls *calls = new_calls();
    NDK_CQ *cq = NULL;

    assert_success(CREATE(&cq, adapter, NdkCreateCq, 1, stay_in_callback, calls, NULL));
    pinion_drain();
    is_holding = true;
    CALL(cq, NdkArmCq, NDK_CQ_NOTIFY_ERRORS);
    assert_success(pinion_ndk_break(cq));
    while (calls->count == 0)
        usleep(100);
}

void release_callbacks(void)
{
    is_holding = false;
}

NTSTATUS outcome(NTSTATUS status, struct calls *calls)
{
    return status == STATUS_PENDING ? await_calls(calls, 1) : status;
}

void *adopt(void *object)
{
    return append(&objects, object);
}

NTSTATUS created(NTSTATUS status, struct calls *calls, void *output)
{
    if (status == STATUS_PENDING && NT_SUCCESS(status = await_calls(calls, 1)))
        *(void **)output = calls->object;
    if (NT_SUCCESS(status))
        adopt(*(void **)output);
    return status;
}

NTSTATUS begin_close(void *object, struct calls *calls)
{
    NDK_MW *any = object; /* the close is the first slot of each table */

    pthread_mutex_lock(&lists_lock);
    for (size_t i = objects.count; i-- > 0;) {
        if (objects.items[i] == object) {
            objects.items[i] = objects.items[--objects.count];
            break;
        }
    }
    pthread_mutex_unlock(&lists_lock);
    return any->Dispatch->NdkCloseMw(&any->Header, on_close, calls);
}

void close_object(void *object)
{
    struct calls *calls = new_calls();

    assert_success(outcome(begin_close(object, calls), calls));
}

NDK_ADAPTER *open_adapter(ULONG interface)
{
    NDK_ADAPTER *opened = NULL;

    assert_success(wsk_ndk.WskOpenNdkAdapter(wsk.Client, (NDK_VERSION){2, 0}, interface, &opened));
    return append(&adapters, opened);
}

NDK_ADAPTER_INFO adapter_info(void)
{
    NDK_ADAPTER_INFO info;

    assert_success(CALL(adapter, NdkQueryAdapterInfo, &info, &(ULONG){sizeof info}));
    return info;
}

void start_ndk(const char *layers)
{
    static const WSK_CLIENT_DISPATCH dispatch = {MAKE_WSK_VERSION(1, 0)};
    const char *extra = getenv("PINION_TEST_LAYERS");
    char machine[1024];

    assert_int_equal(stop_ndk(NULL), 0);
    /* As a later layer, `default` would undo the mode. */
    snprintf(machine, sizeof machine, "completion=%s,%s%s%s", modes[modes_begun - 1],
             strcmp(layers, "default") == 0 ? "seed=1" : layers, extra ? "," : "",
             extra ? extra : "");
    boot(machine);
    assert_success(WskRegister(&(WSK_CLIENT_NPI){NULL, &dispatch}, &registration));
    assert_success(WskCaptureProviderNPI(&registration, WSK_NO_WAIT, &wsk));
    assert_success(wsk.Dispatch->WskControlClient(wsk.Client, WSKNDK_GET_WSK_PROVIDER_NDK_DISPATCH,
                                                  0, NULL, sizeof wsk_ndk, &wsk_ndk, NULL, NULL));
    adapter = open_adapter(1);
}

void start_connected(const char *layers)
{
    start_ndk(layers);
    connect_sides(&client, adapter, &server, listen_on(adapter, own_ipv4()));
}

static void close_all_but(NDK_OBJECT_TYPE spared)
{
    for (size_t i = objects.count; i-- > 0;) {
        if (((NDK_OBJECT_HEADER *)objects.items[i])->ObjectType != spared)
            begin_close(objects.items[i], new_calls());
    }
    pinion_drain();
}

static void close_everything(void)
{
    pinion_fail_next(PINION_FAULT_NONE);
    release_callbacks();
    pinion_drain();
    close_all_but(NdkObjectTypeMr);
    for (size_t i = 0; i < buffers.count; i++) {
        struct buffer *buffer = buffers.items[i];

        if (buffer->token)
            deregister(buffer);
        if (buffer->lam)
            release_lam(buffer);
    }
    close_all_but(NdkObjectTypeUndefined);
    for (struct buffer *buffer; (buffer = take_newest(&buffers));) {
        if (buffer->mdl)
            unlock_buffer(buffer->mdl);
    }
    for (NDK_ADAPTER *opened; (opened = take_newest(&adapters));)
        wsk_ndk.WskCloseNdkAdapter(wsk.Client, opened);
    WskReleaseProviderNPI(&registration);
    WskDeregister(&registration);
}

int stop_ndk(void **state)
{
    if (adapter) {
        adapter = NULL;
        close_everything();
    }

    int result = shut_down_clean(state);
    while (memory.count)
        free(take_newest(&memory));
    objects.count = buffers.count = adapters.count = 0;
    memset(&client, 0, sizeof client);
    memset(&server, 0, sizeof server);
    return result;
}

void make_side(struct side *side, NDK_ADAPTER *owner)
{
    if (!side->pd)
        assert_success(CREATE(&side->pd, owner, NdkCreatePd));
    if (!side->cq)
        assert_success(
            CREATE(&side->cq, owner, NdkCreateCq, CQ_DEPTH, on_request, &side->notified, NULL));
    if (!side->receive_cq)
        assert_success(CREATE(&side->receive_cq, owner, NdkCreateCq, CQ_DEPTH, on_request,
                              &side->receive_notified, NULL));
    if (!side->qp)
        assert_success(CREATE(&side->qp, side->pd, NdkCreateQp, side->receive_cq, side->cq, side,
                              QUEUE_DEPTH, QUEUE_DEPTH, MAX_SGE, MAX_SGE, MAX_INLINE));
}

SOCKADDR_INET socket_address(const char *ip, USHORT port)
{
    SOCKADDR_INET address = {
        .Ipv6 = {strchr(ip, ':') ? AF_INET6 : AF_INET, RtlUshortByteSwap(port)}};

    if (address.si_family == AF_INET)
        assert_success(RtlIpv4StringToAddressExA(ip, TRUE, &address.Ipv4.sin_addr, &port));
    else
        assert_success(RtlIpv6StringToAddressExA(ip, &address.Ipv6.sin6_addr,
                                                 &address.Ipv6.sin6_scope_id, &port));
    return address;
}

USHORT port_of(const SOCKADDR_INET *address)
{
    return RtlUshortByteSwap(address->Ipv4.sin_port);
}

struct listener *listen_on(NDK_ADAPTER *owner, const char *ip)
{
    struct listener *listener = append(&memory, calloc(1, sizeof *listener));
    PSOCKADDR address = (PSOCKADDR)&listener->address;
    ULONG size = sizeof listener->address;

    listener->address = socket_address(ip, 0);
    assert_success(
        CREATE(&listener->object, owner, NdkCreateListener, on_connect, &listener->events));
    assert_success(REQUEST(listener->object, NdkListen, address, size));
    assert_success(CALL(listener->object, NdkGetLocalAddress, address, &size));
    return listener;
}

NDK_CONNECTOR *next_connector(struct listener *listener)
{
    await_calls(&listener->events, ++listener->taken);
    return listener->events.object;
}

NTSTATUS begin_connect(struct side *side, NDK_ADAPTER *owner, const SOCKADDR_INET *to,
                       struct calls *calls)
{
    const SOCKADDR_INET from = {.Ipv6 = {to->si_family}};

    make_side(side, owner);
    assert_success(CREATE(&side->connector, owner, NdkCreateConnector));
    return CALL(side->connector, NdkConnect, side->qp, (const SOCKADDR *)&from, sizeof from,
                (const SOCKADDR *)to, sizeof *to, READ_LIMIT, READ_LIMIT, NULL, 0, on_request,
                calls);
}

NTSTATUS begin_accept(struct side *side, struct calls *calls)
{
    make_side(side, adapter);
    return CALL(side->connector, NdkAcceptEx, side->qp, READ_LIMIT, READ_LIMIT, NULL, 0,
                on_disconnect_ex, &side->disconnected, on_request, calls);
}

NTSTATUS complete_connect(struct side *side)
{
    return REQUEST(side->connector, NdkCompleteConnectEx, on_disconnect_ex, &side->disconnected);
}

void connect_sides(struct side *active, NDK_ADAPTER *owner, struct side *passive,
                   struct listener *listener)
{
    struct calls *connected = new_calls();
    struct calls *accepted = new_calls();

    assert_status(begin_connect(active, owner, &listener->address, connected), STATUS_PENDING);
    passive->connector = next_connector(listener);
    assert_status(begin_accept(passive, accepted), STATUS_PENDING);
    assert_success(await_calls(connected, 1));
    assert_success(complete_connect(active));
    assert_success(await_calls(accepted, 1));
}

NDK_MR *new_mr(NDK_PD *pd)
{
    NDK_MR *mr = NULL;

    assert_success(CREATE(&mr, pd, NdkCreateMr, FALSE));
    return mr;
}

NDK_MR *new_fast_mr(NDK_PD *pd, ULONG pages, BOOLEAN remote)
{
    NDK_MR *mr = NULL;

    if (remote)
        require(WINDOWS);
    assert_success(CREATE(&mr, pd, NdkCreateMr, TRUE));
    assert_success(REQUEST(mr, NdkInitializeFastRegisterMr, pages, remote));
    return mr;
}

struct buffer *new_buffer(NDK_PD *pd, size_t length, ULONG rights)
{
    struct buffer *buffer = append(&buffers, append(&memory, calloc(1, sizeof *buffer)));

    buffer->bytes = pinion_user_alloc(length);
    buffer->length = length;
    buffer->mdl = lock_buffer(buffer->bytes, length);
    if (pd) {
        buffer->mr = new_mr(pd);
        assert_success(REQUEST(buffer->mr, NdkRegisterMr, buffer->mdl, length, rights));
        buffer->token = CALL(buffer->mr, NdkGetLocalTokenFromMr);
    }
    return buffer;
}

void deregister(struct buffer *buffer)
{
    assert_success(REQUEST(buffer->mr, NdkDeregisterMr));
    buffer->token = 0;
}

void build_lam(struct buffer *buffer)
{
    ULONG size = sizeof *buffer->lam + BYTES_TO_PAGES(buffer->length) * sizeof(NDK_LOGICAL_ADDRESS);
    NDK_LOGICAL_ADDRESS_MAPPING *lam = append(&memory, malloc(size));
    struct calls *calls = new_calls();
    ULONG offset;

    assert_success(outcome(CALL(adapter, NdkBuildLAM, buffer->mdl, buffer->length, on_request,
                                calls, lam, &size, &offset),
                           calls));
    buffer->lam = lam;
}

void release_lam(struct buffer *buffer)
{
    NDK_ADAPTER *owner = adapters.items[0];

    CALL(owner, NdkReleaseLAM, buffer->lam);
    buffer->lam = NULL;
}

UINT32 privileged_token(NDK_PD *pd)
{
    UINT32 token = 0;

    CALL(pd, NdkGetPrivilegedMemoryRegionToken, &token);
    return token;
}

UINT32 fast_register(struct side *side, NDK_MR *mr, const struct buffer *buffer, ULONG flags)
{
    assert_success(CALL(side->qp, NdkFastRegister, NULL, mr, buffer->lam->AdapterPageCount,
                        buffer->lam->AdapterPageArray, 0, buffer->length, buffer->bytes, flags));

    UINT32 token = CALL(mr, NdkGetRemoteTokenFromMr);
    NDK_RESULT_EX result = next_result(side->cq);
    assert_success(result.Status);
    assert_int_equal(result.Type, NdkOperationTypeFastRegister);
    return token;
}

NDK_RESULT_EX next_result(NDK_CQ *cq)
{
    NDK_RESULT_EX result;

    for (time_t began = time(NULL); CALL(cq, NdkGetCqResultsEx, &result, 1) == 0;)
        wait_a_little(began);
    return result;
}

void assert_no_result(NDK_CQ *cq)
{
    NDK_RESULT result;

    pinion_drain();
    assert_int_equal(CALL(cq, NdkGetCqResults, &result, 1), 0);
}

void assert_aborted(struct side *side)
{
    NTSTATUS reason = await_calls(&side->disconnected, 1);

    if (link_has(ABORT_SIGNAL))
        assert_false(NT_SUCCESS(reason));
}

NTSTATUS next_fate(struct side *side)
{
    NTSTATUS status = next_result(side->cq).Status;

    if (!NT_SUCCESS(status) || !completes_on_leaving())
        return status;
    return settled_count(&side->disconnected) ? side->disconnected.status : status;
}

NTSTATUS write_to(const NDK_SGE *source, const void *address, UINT32 token)
{
    assert_success(CALL(client.qp, NdkWrite, NULL, source, 1, (UINT64)address, token, 0));
    return next_fate(&client);
}

NTSTATUS read_from(const NDK_SGE *sink, const void *address, UINT32 token)
{
    assert_success(CALL(client.qp, NdkRead, NULL, sink, 1, (UINT64)address, token, 0));
    return next_result(client.cq).Status;
}

void send_empty(ULONG flags)
{
    assert_success(CALL(server.qp, NdkReceive, NULL, NULL, 0));
    assert_success(CALL(client.qp, NdkSend, NULL, NULL, 0, flags));
    pinion_drain();
}
