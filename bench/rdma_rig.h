/* Connected queue pairs on the `local` link, for a machine whose calls complete inline. */
#pragma once

#include <pinion.h>
#include <wskndk.h>

struct rig {
    NDK_ADAPTER *adapter;
    NDK_PD *pd;
    NDK_CQ *cq;
};

/* Registered user memory. */
struct area {
    char *bytes;
    PMDL mdl;
    UINT32 token;
};

#define RIG_RIGHTS                                                                                 \
    (NDK_MR_FLAG_ALLOW_REMOTE_WRITE | NDK_MR_FLAG_ALLOW_REMOTE_READ | NDK_MR_FLAG_RDMA_READ_SINK)

/* The rig leaves its objects to the shutdown. */
#define RIG_MACHINE    "rules.leak=off,rules.pool-leak=off,rules.locked-pages-leak=off"
#define RIG_UNVERIFIED "verify=off"

/* Each open is another adapter, on a device of the running machine. */
void rig_boot(const char *machine);
struct rig rig_open(ULONG interface);

/* Leaves the freeing of all that was made to the shutdown. */
void rig_shut_down(void);

/* A locked MDL: over given bytes, or over new user memory, whose frames are scattered. */
PMDL rig_lock(void *bytes, ULONG length);
PMDL rig_user_buffer(ULONG length);

NDK_MR *rig_mr(const struct rig *rig);
UINT32 rig_register(NDK_MR *mr, PMDL mdl, size_t length);
void rig_deregister(NDK_MR *mr);
struct area rig_area(const struct rig *rig, PMDL mdl);

/* Makes two queue pairs, connects them, and returns one. */
NDK_QP *rig_connect(const struct rig *rig);

/* A write or a read, with its completion. */
void rig_read(const struct rig *rig, NDK_QP *qp, const struct area *to, const struct area *from,
              ULONG length);
void rig_write(const struct rig *rig, NDK_QP *qp, const struct area *to, const struct area *from,
               ULONG length);
