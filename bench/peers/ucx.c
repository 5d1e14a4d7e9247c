#include <ucp/api/ucp.h>

#include "peers.h"

static ucp_worker_h worker;
static ucp_ep_h endpoint;
static ucp_rkey_h key;
static uint64_t target;

static ucp_context_h open_context(void)
{
    const ucp_params_t params = {.field_mask = UCP_PARAM_FIELD_FEATURES,
                                 .features = UCP_FEATURE_RMA};
    ucp_config_t *config;
    ucp_context_h context;

    BENCH_REQUIRE(ucp_config_read(NULL, NULL, &config) == UCS_OK);
    BENCH_REQUIRE(ucp_config_modify(config, "TLS", "self") == UCS_OK);
    BENCH_REQUIRE(ucp_init(&params, config, &context) == UCS_OK);
    ucp_config_release(config);
    return context;
}

static void connect_to_self(void *unused)
{
    /* As in NDK, any thread may call. */
    const ucp_worker_params_t threads = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                         .thread_mode = UCS_THREAD_MODE_MULTI};
    const ucp_mem_map_params_t range = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
        .address = &target,
        .length = sizeof target,
    };
    ucp_ep_params_t peer = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS};
    ucp_context_h context = open_context();
    ucp_address_t *address;
    ucp_mem_h memory;
    void *packed_key;
    size_t size;

    (void)unused;
    BENCH_REQUIRE(ucp_worker_create(context, &threads, &worker) == UCS_OK);
    BENCH_REQUIRE(ucp_worker_get_address(worker, &address, &size) == UCS_OK);
    peer.address = address;
    BENCH_REQUIRE(ucp_ep_create(worker, &peer, &endpoint) == UCS_OK);
    BENCH_REQUIRE(ucp_mem_map(context, &range, &memory) == UCS_OK);
    BENCH_REQUIRE(ucp_rkey_pack(context, memory, &packed_key, &size) == UCS_OK);
    BENCH_REQUIRE(ucp_ep_rkey_unpack(endpoint, packed_key, &key) == UCS_OK);
}

static void await(ucs_status_ptr_t request)
{
    BENCH_REQUIRE(!UCS_PTR_IS_ERR(request));
    if (!request)
        return;
    while (ucp_request_check_status(request) == UCS_INPROGRESS)
        ucp_worker_progress(worker);
    ucp_request_free(request);
}

static void put_and_flush(void *unused, size_t count)
{
    static const ucp_request_param_t plain;

    (void)unused;
    for (uint64_t value = 1; value <= count; value++) {
        await(ucp_put_nbx(endpoint, &value, sizeof value, (uintptr_t)&target, key, &plain));
        await(ucp_ep_flush_nbx(endpoint, &plain));
    }
    BENCH_REQUIRE(target == count);
}

const struct contender ucx_put = {put_and_flush, .count = 50000, .prepare = connect_to_self};
