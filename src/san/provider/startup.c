/* Installing the provider, starting it and cleaning up. */
#include "provider.h"

#define VERSION MAKEWORD(2, 2)

struct san_provider provider = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

DRIVER_INITIALIZE DriverEntry;

NTSTATUS pinion_san_install(const struct pinion_san_options *options)
{
    struct pinion_san_options chosen = options ? *options : (struct pinion_san_options){0};
    PDEVICE_OBJECT device = pinion_device(chosen.device);
    PDRIVER_OBJECT driver;
    NTSTATUS status =
        device ? pinion_load_driver("PinionSan", DriverEntry, &driver) : STATUS_NO_SUCH_DEVICE;

    if (!NT_SUCCESS(status))
        return status;
    status = pinion_add_device(driver, device);
    if (NT_SUCCESS(status))
        status = pinion_start_device(device);
    if (!NT_SUCCESS(status)) {
        pinion_unload_driver(driver);
        return status;
    }

    LOCK_PROVIDER();
    chosen.device = NULL;
    chosen.interface_index = max(chosen.interface_index, 1);
    provider.options = chosen;
    return STATUS_SUCCESS;
}

static int open_proxy(void)
{
    const SAN_OPEN request = {SAN_VERSION, provider.options.interface_index};
    PFILE_OBJECT file;

    /* It is still open while the last cleanup waits for the pump. */
    if (provider.proxy || !NT_SUCCESS(pinion_open(SAN_DEVICE_NAME, &file)))
        return WSASYSNOTREADY;
    /* The proxy hands back pointers that the provider gave it, and those must be right. */
    pinion_trust_file(file);
    provider.proxy = file;
    if (PROXY_CALL(IOCTL_SAN_OPEN, &request, &provider.limits) == 0 && pump_start() == 0)
        return 0;
    pinion_close(provider.proxy);
    provider.proxy = NULL;
    return WSASYSNOTREADY;
}

static int WSPCleanup(LPINT lpErrno)
{
    LOCK_PROVIDER();
    if (!provider.startups)
        return conclude(WSANOTINITIALISED, lpErrno);
    if (is_on_pump())
        return conclude(WSAEINVAL, lpErrno); /* an upcall cannot wait for its own thread to end */
    if (--provider.startups)
        return 0;

    while (provider.sockets)
        socket_close(provider.sockets);
    pump_stop();
    low_memory_forget();
    pinion_close(provider.proxy);
    provider.proxy = NULL;
    return 0;
}

static bool is_complete(const WSPUPCALLTABLEEX *upcalls)
{
    return upcalls->lpWPUCreateSocketHandle && upcalls->lpWPUCloseSocketHandle &&
           upcalls->lpWPUCompleteOverlappedRequest && upcalls->lpWPUSetEvent &&
           upcalls->lpWPUResetEvent;
}

static const WSPPROC_TABLE procedures = {
    .lpWSPAccept = WSPAccept,
    .lpWSPBind = WSPBind,
    .lpWSPCleanup = WSPCleanup,
    .lpWSPCloseSocket = WSPCloseSocket,
    .lpWSPConnect = WSPConnect,
    .lpWSPEnumNetworkEvents = WSPEnumNetworkEvents,
    .lpWSPEventSelect = WSPEventSelect,
    .lpWSPGetOverlappedResult = WSPGetOverlappedResult,
    .lpWSPGetSockName = WSPGetSockName,
    .lpWSPGetSockOpt = WSPGetSockOpt,
    .lpWSPIoctl = WSPIoctl,
    .lpWSPListen = WSPListen,
    .lpWSPRecv = WSPRecv,
    .lpWSPSend = WSPSend,
    .lpWSPSocket = WSPSocket,
};

int WSPStartupEx(WORD wVersionRequested, LPWSPDATA lpWSPData, LPWSAPROTOCOL_INFOW lpProtocolInfo,
                 LPWSPUPCALLTABLEEX lpUpcallTable, LPWSPPROC_TABLE lpProcTable)
{
    (void)lpProtocolInfo;
    if (!lpWSPData || !lpUpcallTable || !lpProcTable || !is_complete(lpUpcallTable))
        return WSAEFAULT;
    /* The major version is in the low byte. */
    if (RtlUshortByteSwap(wVersionRequested) < VERSION)
        return WSAVERNOTSUPPORTED;

    LOCK_PROVIDER();
    int error = provider.startups ? 0 : open_proxy();
    if (error)
        return error;
    provider.startups++;
    provider.upcalls = *lpUpcallTable;
    *lpWSPData = (WSPDATA){VERSION, VERSION, u"Pinion SAN provider"};
    *lpProcTable = procedures;
    return 0;
}
