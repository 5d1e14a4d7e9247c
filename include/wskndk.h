/* A consumer's way to an NDK adapter. */
#pragma once

#include <ndkpi.h>
#include <wsk.h>

PINION_BEGIN_DECLS

/* WskControlClient fills a WSK_PROVIDER_NDK_DISPATCH for this code, 'NDKD'. */
#define WSKNDK_GET_WSK_PROVIDER_NDK_DISPATCH ((ULONG)0x4E444B44)

/* Takes versions 1.0 to 1.2, 2.0 and 2.1. STATUS_NOT_FOUND if no device has the interface index. */
typedef NTSTATUS (*PFN_WSK_NDK_OPEN_ADAPTER)(PWSK_CLIENT Client, NDK_VERSION NdkVersion,
                                             NET_IFINDEX IfIndex, NDK_ADAPTER **ppNdkAdapter);

/* Waits until the adapter's objects are closed and their callbacks have returned. */
typedef VOID (*PFN_WSK_NDK_CLOSE_ADAPTER)(PWSK_CLIENT Client, NDK_ADAPTER *pNdkAdapter);

typedef struct _WSK_PROVIDER_NDK_DISPATCH {
    PFN_WSK_NDK_OPEN_ADAPTER WskOpenNdkAdapter;
    PFN_WSK_NDK_CLOSE_ADAPTER WskCloseNdkAdapter;
} WSK_PROVIDER_NDK_DISPATCH, *PWSK_PROVIDER_NDK_DISPATCH;

PINION_END_DECLS
