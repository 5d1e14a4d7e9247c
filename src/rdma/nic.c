#include "rdma/nic.h"

#include <stdlib.h>

#include "base/scope.h"
#include "rdma/link.h"
#include "rdma/request.h"

static const struct rdma_link *const links[] = {
    [LINK_LOCAL] = &local_link,
    [LINK_IWARP] = &iwarp_link,
    [LINK_VERBS] = &verbs_link,
};

static pthread_mutex_t nics_lock = PTHREAD_MUTEX_INITIALIZER;
static struct rdma_nic *nics[SETTINGS_MAX_DEVICES];

static struct rdma_nic *nic_start(struct machine_device *device)
{
    const struct rdma_link *link = links[device->settings->link];
    struct rdma_nic *nic = malloc(sizeof *nic);

    if (!nic)
        return NULL;
    *nic = (struct rdma_nic){
        .device = device,
        .settings = device->settings,
        .link = link,
        .offload = link->offload,
        .technology = link->technology,
    };
    if (nic->link->start(nic))
        return nic;
    free(nic);
    return NULL;
}

struct rdma_nic *nic_of(struct machine_device *device)
{
    LOCKED(&nics_lock);
    if (!nics[device->index])
        nics[device->index] = nic_start(device);
    return nics[device->index];
}

uint64_t nics_settle(void)
{
    uint64_t arrivals = 0;

    LOCKED(&nics_lock);
    for (size_t i = 0; i < SETTINGS_MAX_DEVICES; i++) {
        if (nics[i] && nics[i]->link->settle) {
            LOCKED(nics[i]->lock);
            arrivals += nics[i]->link->settle(nics[i]);
        }
    }
    return arrivals;
}

void nics_halt(void)
{
    LOCKED(&nics_lock);
    for (size_t i = 0; i < SETTINGS_MAX_DEVICES; i++) {
        if (nics[i] && nics[i]->link->halt)
            nics[i]->link->halt(nics[i]);
    }
}

void nics_stop(void)
{
    LOCKED(&nics_lock);
    for (size_t i = 0; i < SETTINGS_MAX_DEVICES; i++) {
        struct rdma_nic *nic = nics[i];

        if (!nic)
            continue;
        nic->link->stop(nic);
        tokens_stop(&nic->tokens);
        requests_stop(nic);
        free(nic);
        nics[i] = NULL;
    }
}
