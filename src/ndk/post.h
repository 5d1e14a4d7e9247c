/* What all posts to the initiator queue share. Each routine expects the engine's lock. */
#pragma once

#include "ndk/kinds.h"

enum {
    COMMON_POST_FLAGS = NDK_OP_FLAG_SILENT_SUCCESS | NDK_OP_FLAG_READ_FENCE | NDK_OP_FLAG_DEFER
};

/* Whether the QP can take a request with these flags, of which `allowed` are the call's own. */
NTSTATUS post_check(const struct ndk_qp *qp, ULONG flags, ULONG allowed);

/*
 * Ends each post. With success it queues the request, which is NULL if memory ran out; otherwise it
 * lets go what was held back. Returns what the call is to return.
 */
NTSTATUS post_end(struct ndk_qp *qp, NTSTATUS status, struct rdma_request *request, PVOID context,
                  ULONG flags);
