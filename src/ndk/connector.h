/* Connectors, between their life as objects and the handshake. */
#pragma once

#include "ndk/kinds.h"

struct ndk_connector {
    struct ndk_object object;
    struct rdma_connection connection;
    struct rdma_endpoint own_endpoint;

    bool was_answered; /* active: the connect has succeeded, and the consumer has not gone on */
    bool was_offered;  /* passive: the consumer has neither accepted nor rejected */
    bool is_connected; /* as far as the consumer has been told */

    struct ndk_notice offer;
    struct ndk_notice set_up;
    struct ndk_notice disconnected;
    struct ndk_notice peer_left;
    NDK_FN_DISCONNECT_EVENT_CALLBACK on_disconnect;
    NDK_FN_DISCONNECT_EVENT_CALLBACK_EX on_disconnect_ex;
};

/* Where the outcome of a request goes, once the peer has had its part. */
static inline struct ndk_notice completion_notice(const struct ndk_operation *operation)
{
    return (struct ndk_notice){operation->object, "NDK request completion", operation->routine,
                               operation->context, .is_completion = true};
}

/* STATUS_PENDING in the operation means that a notice will complete it. Hold no lock. */
static inline NTSTATUS complete_unless_pending(struct ndk_operation *operation)
{
    return operation->status == STATUS_PENDING ? STATUS_PENDING
                                               : operation_complete(operation, sizeof *operation);
}

SLOT(NDK_FN_CONNECT, NdkConnect);
SLOT(NDK_FN_CONNECT_WITH_SHARED_ENDPOINT, NdkConnectWithSharedEndpoint);
SLOT(NDK_FN_COMPLETE_CONNECT, NdkCompleteConnect);
SLOT(NDK_FN_COMPLETE_CONNECT_EX, NdkCompleteConnectEx);
SLOT(NDK_FN_ACCEPT, NdkAccept);
SLOT(NDK_FN_ACCEPT_EX, NdkAcceptEx);
SLOT(NDK_FN_REJECT, NdkReject);
