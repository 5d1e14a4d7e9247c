#include "rdma_rig.h"

#include "bench.h"

static WSK_REGISTRATION registration;
static WSK_PROVIDER_NPI wsk;
static WSK_PROVIDER_NDK_DISPATCH ndk;

static VOID never_created(PVOID context, NTSTATUS status, NDK_OBJECT_HEADER *object)
{
    (void)context;
    BENCH_REQUIRE(!NT_SUCCESS(status) && !object);
}

static VOID require_success(PVOID context, NTSTATUS status)
{
    (void)context;
    BENCH_REQUIRE(status == STATUS_SUCCESS);
}

static VOID keep_connector(PVOID place, NDK_CONNECTOR *connector)
{
    *(NDK_CONNECTOR **)place = connector;
}

#define CALL(object, slot, ...) ((object)->Dispatch->slot(object, __VA_ARGS__))
#define CREATE(output, parent, slot, ...)                                                          \
    BENCH_REQUIRE(CALL(parent, slot, ##__VA_ARGS__, never_created, NULL, output) == STATUS_SUCCESS)

void rig_boot(const char *machine)
{
    static const WSK_CLIENT_DISPATCH client = {MAKE_WSK_VERSION(1, 0)};

    BENCH_REQUIRE(pinion_boot(machine) == STATUS_SUCCESS);
    BENCH_REQUIRE(NT_SUCCESS(WskRegister(&(WSK_CLIENT_NPI){NULL, &client}, &registration)));
    BENCH_REQUIRE(NT_SUCCESS(WskCaptureProviderNPI(&registration, WSK_NO_WAIT, &wsk)));
    BENCH_REQUIRE(NT_SUCCESS(wsk.Dispatch->WskControlClient(
        wsk.Client, WSKNDK_GET_WSK_PROVIDER_NDK_DISPATCH, 0, NULL, sizeof ndk, &ndk, NULL, NULL)));
}

struct rig rig_open(ULONG interface)
{
    struct rig rig;

    BENCH_REQUIRE(NT_SUCCESS(
        ndk.WskOpenNdkAdapter(wsk.Client, (NDK_VERSION){2, 1}, interface, &rig.adapter)));
    CREATE(&rig.pd, rig.adapter, NdkCreatePd);
    CREATE(&rig.cq, rig.adapter, NdkCreateCq, 1024, require_success, NULL, NULL);
    return rig;
}

void rig_shut_down(void)
{
    BENCH_REQUIRE(pinion_take_findings(NULL) == 0);
    pinion_shutdown();
}

PMDL rig_lock(void *bytes, ULONG length)
{
    PMDL mdl = bytes ? IoAllocateMdl(bytes, length, FALSE, FALSE, NULL) : NULL;

    BENCH_REQUIRE(mdl);
    MmProbeAndLockPages(mdl, KernelMode, IoWriteAccess);
    return mdl;
}

PMDL rig_user_buffer(ULONG length)
{
    return rig_lock(pinion_user_alloc(length), length);
}

NDK_MR *rig_mr(const struct rig *rig)
{
    NDK_MR *mr;

    CREATE(&mr, rig->pd, NdkCreateMr, FALSE);
    return mr;
}

UINT32 rig_register(NDK_MR *mr, PMDL mdl, size_t length)
{
    BENCH_REQUIRE(CALL(mr, NdkRegisterMr, mdl, length, RIG_RIGHTS, require_success, NULL) ==
                  STATUS_SUCCESS);
    return mr->Dispatch->NdkGetRemoteTokenFromMr(mr);
}

void rig_deregister(NDK_MR *mr)
{
    BENCH_REQUIRE(CALL(mr, NdkDeregisterMr, require_success, NULL) == STATUS_SUCCESS);
}

struct area rig_area(const struct rig *rig, PMDL mdl)
{
    return (struct area){MmGetMdlVirtualAddress(mdl), mdl,
                         rig_register(rig_mr(rig), mdl, MmGetMdlByteCount(mdl))};
}

NDK_QP *rig_connect(const struct rig *rig)
{
    const SOCKADDR_IN any = {AF_INET};
    SOCKADDR_IN address = any;
    NDK_CONNECTOR *active;
    NDK_CONNECTOR *passive = NULL;
    NDK_LISTENER *listener;
    NDK_QP *qps[2];

    for (size_t i = 0; i < 2; i++)
        CREATE(&qps[i], rig->pd, NdkCreateQp, rig->cq, rig->cq, NULL, 4096, 4096, 4, 4, 0);
    CREATE(&active, rig->adapter, NdkCreateConnector);
    CREATE(&listener, rig->adapter, NdkCreateListener, keep_connector, &passive);
    BENCH_REQUIRE(CALL(listener, NdkListen, (const SOCKADDR *)&any, sizeof any, require_success,
                       NULL) == STATUS_SUCCESS);
    BENCH_REQUIRE(NT_SUCCESS(
        CALL(listener, NdkGetLocalAddress, (PSOCKADDR)&address, &(ULONG){sizeof address})));
    address.sin_addr.s_addr = RtlUlongByteSwap(INADDR_LOOPBACK);
    BENCH_REQUIRE(NT_SUCCESS(CALL(active, NdkConnect, qps[0], (const SOCKADDR *)&any, sizeof any,
                                  (PSOCKADDR)&address, sizeof address, 1, 1, NULL, 0,
                                  require_success, NULL)));
    pinion_drain();
    BENCH_REQUIRE(passive);
    BENCH_REQUIRE(NT_SUCCESS(
        CALL(passive, NdkAccept, qps[1], 1, 1, NULL, 0, NULL, NULL, require_success, NULL)));
    pinion_drain();
    BENCH_REQUIRE(NT_SUCCESS(CALL(active, NdkCompleteConnect, NULL, NULL, require_success, NULL)));
    pinion_drain();
    return qps[0];
}

static inline void take_result(const struct rig *rig)
{
    NDK_RESULT result;

    BENCH_REQUIRE(CALL(rig->cq, NdkGetCqResults, &result, 1) == 1 &&
                  result.Status == STATUS_SUCCESS);
}

void rig_read(const struct rig *rig, NDK_QP *qp, const struct area *to, const struct area *from,
              ULONG length)
{
    const NDK_SGE sink = {{to->bytes}, length, to->token};

    BENCH_REQUIRE(CALL(qp, NdkRead, NULL, &sink, 1, (UINT64)from->bytes, from->token, 0) ==
                  STATUS_SUCCESS);
    take_result(rig);
}

void rig_write(const struct rig *rig, NDK_QP *qp, const struct area *to, const struct area *from,
               ULONG length)
{
    const NDK_SGE source = {{from->bytes}, length, from->token};

    BENCH_REQUIRE(CALL(qp, NdkWrite, NULL, &source, 1, (UINT64)to->bytes, to->token, 0) ==
                  STATUS_SUCCESS);
    take_result(rig);
}
