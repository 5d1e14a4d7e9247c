#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <stdlib.h>
#include <string.h>

#include "peers.h"

#define RIGHTS (FI_READ | FI_WRITE | FI_REMOTE_READ | FI_REMOTE_WRITE)

static struct fid_domain *domain;
static _Alignas(4096) char buffer[4096];

static void open_domain(void *unused)
{
    struct fi_info *hints = fi_allocinfo();
    struct fi_info *info;
    struct fid_fabric *fabric;

    (void)unused;
    BENCH_REQUIRE(hints);
    hints->caps = FI_MSG | FI_RMA;
    hints->ep_attr->type = FI_EP_MSG;
    hints->fabric_attr->prov_name = strdup("tcp");
    /* As in NDK, the provider chooses the key, and any thread may call. */
    hints->domain_attr->mr_mode = FI_MR_BASIC;
    hints->domain_attr->threading = FI_THREAD_SAFE;
    BENCH_REQUIRE(setenv("FI_PROVIDER", "tcp", 1) == 0);
    BENCH_REQUIRE(fi_getinfo(FI_VERSION(1, 9), "127.0.0.1", NULL, FI_SOURCE, hints, &info) == 0);
    BENCH_REQUIRE(fi_fabric(info->fabric_attr, &fabric, NULL) == 0);
    BENCH_REQUIRE(fi_domain(fabric, info, &domain, NULL) == 0);
    fi_freeinfo(hints);
}

static void register_and_deregister(void *unused, size_t count)
{
    struct fid_mr *mr;

    (void)unused;
    while (count--) {
        BENCH_REQUIRE(fi_mr_reg(domain, buffer, sizeof buffer, RIGHTS, 0, 0, 0, &mr, NULL) == 0);
        BENCH_REQUIRE(fi_mr_key(mr) != FI_KEY_NOTAVAIL && fi_close(&mr->fid) == 0);
    }
}

const struct contender libfabric_registration = {register_and_deregister, .count = 20000,
                                                 .prepare = open_domain};
