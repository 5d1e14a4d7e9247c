/* Winsock Kernel, as far as it leads to NDK (wskndk.h). There are no sockets. */
#pragma once

#include <ifdef.h>
#include <ip2string.h>
#include <wdm.h>
#include <ws2ipdef.h>

PINION_BEGIN_DECLS

#define WSKAPI

#define MAKE_WSK_VERSION(major, minor) ((USHORT)((major) << 8 | (0xFF & (minor))))
#define WSK_MAJOR_VERSION(version)     ((UCHAR)((version) >> 8))
#define WSK_MINOR_VERSION(version)     ((UCHAR)(version))

#define WSK_NO_WAIT       0
#define WSK_INFINITE_WAIT 0xFFFFFFFFU

typedef VOID WSK_CLIENT, *PWSK_CLIENT;

typedef NTSTATUS (*PFN_WSK_CLIENT_EVENT)(PVOID ClientContext, ULONG EventType, PVOID Information,
                                         SIZE_T InformationLength);

typedef struct _WSK_CLIENT_DISPATCH {
    USHORT Version;
    USHORT Reserved;
    PFN_WSK_CLIENT_EVENT WskClientEvent;
} WSK_CLIENT_DISPATCH, *PWSK_CLIENT_DISPATCH;

typedef struct _WSK_CLIENT_NPI {
    PVOID ClientContext;
    const WSK_CLIENT_DISPATCH *Dispatch;
} WSK_CLIENT_NPI, *PWSK_CLIENT_NPI;

/* Every code but WSKNDK_GET_WSK_PROVIDER_NDK_DISPATCH gives STATUS_NOT_SUPPORTED. */
typedef NTSTATUS (*PFN_WSK_CONTROL_CLIENT)(PWSK_CLIENT Client, ULONG ControlCode, SIZE_T InputSize,
                                           PVOID InputBuffer, SIZE_T OutputSize, PVOID OutputBuffer,
                                           SIZE_T *OutputSizeReturned, PIRP Irp);

/* The slots for sockets and names keep their places but are unnamed, so a use fails to build. */
typedef struct _WSK_PROVIDER_DISPATCH {
    USHORT Version;
    USHORT Reserved;
    PVOID SocketsNotImplemented[2];
    PFN_WSK_CONTROL_CLIENT WskControlClient;
    PVOID NamesNotImplemented[3];
} WSK_PROVIDER_DISPATCH, *PWSK_PROVIDER_DISPATCH;

typedef struct _WSK_PROVIDER_NPI {
    PWSK_CLIENT Client;
    const WSK_PROVIDER_DISPATCH *Dispatch;
} WSK_PROVIDER_NPI, *PWSK_PROVIDER_NPI;

typedef struct _WSK_PROVIDER_CHARACTERISTICS {
    USHORT HighestVersion;
    USHORT LowestVersion;
} WSK_PROVIDER_CHARACTERISTICS, *PWSK_PROVIDER_CHARACTERISTICS;

/* It stays at one address until WskDeregister. */
typedef struct _WSK_REGISTRATION {
    ULONGLONG ReservedRegistrationState;
    PVOID ReservedRegistrationContext;
    KSPIN_LOCK ReservedRegistrationLock;
} WSK_REGISTRATION, *PWSK_REGISTRATION;

NTSTATUS WskRegister(PWSK_CLIENT_NPI WskClientNpi, PWSK_REGISTRATION WskRegistration);

/* STATUS_NOINTERFACE unless the client asked for version 1.0. Each success needs one release. */
NTSTATUS WskCaptureProviderNPI(PWSK_REGISTRATION WskRegistration, ULONG WaitTimeout,
                               PWSK_PROVIDER_NPI WskProviderNpi);
VOID WskReleaseProviderNPI(PWSK_REGISTRATION WskRegistration);

NTSTATUS WskQueryProviderCharacteristics(PWSK_REGISTRATION WskRegistration,
                                         PWSK_PROVIDER_CHARACTERISTICS WskProviderCharacteristics);

/* Waits until every capture has been released. */
VOID WskDeregister(PWSK_REGISTRATION WskRegistration);

PINION_END_DECLS
