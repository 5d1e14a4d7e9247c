/* Connectors, between their life as objects and the handshake. */
#pragma once

#include "ndk/kinds.h"

struct ndk_connector {
    struct object object;
    struct connection connection;
    struct endpoint own_endpoint;

    bool was_answered; /* active: the connect has succeeded, and the consumer has not gone on */
    bool was_offered;  /* passive: the consumer has neither accepted nor rejected */
    bool is_connected; /* as far as the consumer has been told */

    struct notice offer;
    struct notice set_up;
    struct notice disconnected;
    struct notice peer_left;
    NDK_FN_DISCONNECT_EVENT_CALLBACK on_disconnect;
    NDK_FN_DISCONNECT_EVENT_CALLBACK_EX on_disconnect_ex;
};

/* Where the outcome of a request goes, once the peer has had its part. */
static inline struct notice completion_notice(const struct operation *operation)
{
    return (struct notice){operation->object, "NDK request completion", operation->routine,
                           operation->context, .is_completion = true};
}

/* STATUS_PENDING in the operation means that a notice will complete it. Hold no lock. */
static inline NTSTATUS complete_unless_pending(struct operation *operation)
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
