/*
 * What all NDK objects share. A completion routine runs if, and only if, its call returned
 * STATUS_PENDING. It runs at DISPATCH_LEVEL, perhaps before that call has returned.
 */
#pragma once

#include <ndkinfo.h>
#include <wdm.h>

PINION_BEGIN_DECLS

typedef enum _NDK_OBJECT_TYPE {
    NdkObjectTypeUndefined,
    NdkObjectTypeAdapter,
    NdkObjectTypeQp,
    NdkObjectTypeCq,
    NdkObjectTypeMr,
    NdkObjectTypeMw,
    NdkObjectTypePd,
    NdkObjectTypeSharedEndpoint,
    NdkObjectTypeConnector,
    NdkObjectTypeListener,
    NdkObjectTypeSrq,
    NdkObjectTypeMax
} NDK_OBJECT_TYPE;

typedef struct _NDK_OBJECT_HEADER_RESERVED_BLOCK {
    PVOID rf[4];
} NDK_OBJECT_HEADER_RESERVED_BLOCK;

typedef struct _NDK_OBJECT_HEADER {
    NDK_VERSION Version;
    NDK_OBJECT_TYPE ObjectType;
    NDK_OBJECT_HEADER_RESERVED_BLOCK NdkReserved;
} NDK_OBJECT_HEADER;

typedef struct _NDK_ADAPTER NDK_ADAPTER;
typedef struct _NDK_PD NDK_PD;
typedef struct _NDK_MR NDK_MR;
typedef struct _NDK_MW NDK_MW;
typedef struct _NDK_CQ NDK_CQ;
typedef struct _NDK_SRQ NDK_SRQ;
typedef struct _NDK_QP NDK_QP;
typedef struct _NDK_CONNECTOR NDK_CONNECTOR;
typedef struct _NDK_LISTENER NDK_LISTENER;
typedef struct _NDK_SHARED_ENDPOINT NDK_SHARED_ENDPOINT;

/* A create that pends delivers its object here, and leaves its output parameter alone. */
typedef VOID (*NDK_FN_CREATE_COMPLETION)(PVOID Context, NTSTATUS Status,
                                         NDK_OBJECT_HEADER *pNdkObject);
typedef VOID (*NDK_FN_REQUEST_COMPLETION)(PVOID Context, NTSTATUS Status);
typedef VOID (*NDK_FN_CLOSE_COMPLETION)(PVOID Context);

/* Never fails. It pends until the object's dependants are closed and its callbacks return. */
typedef NTSTATUS (*NDK_FN_CLOSE_OBJECT)(NDK_OBJECT_HEADER *pNdkObject,
                                        NDK_FN_CLOSE_COMPLETION CloseCompletion,
                                        PVOID RequestContext);

typedef struct _NDK_EXTENSION_INTERFACE {
    const VOID *Dispatch;
} NDK_EXTENSION_INTERFACE;

/* There are no extensions: STATUS_NOT_SUPPORTED. */
typedef NTSTATUS (*NDK_FN_QUERY_EXTENSION_INTERFACE)(NDK_OBJECT_HEADER *pNdkObject,
                                                     GUID *ExtensionInterfaceID,
                                                     NDK_VERSION ExtensionInterfaceVersion,
                                                     NDK_EXTENSION_INTERFACE *pExtensionInterface);

PINION_END_DECLS
