/* Requests to the proxy, and its statuses as Winsock's errors. */
#include "provider.h"

NTSTATUS proxy_call(ULONG code, const void *input, ULONG input_size, void *output,
                    ULONG output_size)
{
    return pinion_ioctl(provider.proxy, code, input, input_size, output, output_size, NULL);
}

void proxy_release(SAN_HANDLE handle)
{
    if (handle && provider.proxy)
        proxy_call(IOCTL_SAN_RELEASE, &handle, sizeof handle, NULL, 0);
}

int error_of(NTSTATUS status)
{
    static const struct {
        NTSTATUS status;
        int error;
    } errors[] = {
        {STATUS_SUCCESS, 0},
        {STATUS_ACCESS_VIOLATION, WSAEFAULT},
        {STATUS_DEVICE_BUSY, WSAEFAULT},
        {STATUS_INVALID_PARAMETER, WSAEINVAL},
        {STATUS_INVALID_BUFFER_SIZE, WSAEMSGSIZE},
        {STATUS_NO_MORE_ENTRIES, WSAEWOULDBLOCK},
        {STATUS_INSUFFICIENT_RESOURCES, WSAENOBUFS},
        {STATUS_IMPLEMENTATION_LIMIT, WSAENOBUFS},
        {STATUS_QUOTA_EXCEEDED, WSAENOBUFS},
        {STATUS_WORKING_SET_QUOTA, WSAENOBUFS},
        {STATUS_TOO_MANY_ADDRESSES, WSAENOBUFS},
        {STATUS_INVALID_ADDRESS, WSAEADDRNOTAVAIL},
        {STATUS_SHARING_VIOLATION, WSAEADDRINUSE},
        {STATUS_ADDRESS_ALREADY_EXISTS, WSAEADDRINUSE},
        {STATUS_NETWORK_UNREACHABLE, WSAENETUNREACH},
        {STATUS_HOST_UNREACHABLE, WSAEHOSTUNREACH},
        {STATUS_IO_TIMEOUT, WSAETIMEDOUT},
        {STATUS_CONNECTION_REFUSED, WSAECONNREFUSED},
        {STATUS_CONNECTION_ABORTED, WSAECONNABORTED},
        {STATUS_CONNECTION_RESET, WSAECONNRESET},
        {STATUS_CONNECTION_INVALID, WSAENOTCONN},
    };

    for (size_t i = 0; i < ARRAYSIZE(errors); i++) {
        if (errors[i].status == status)
            return errors[i].error;
    }
    return WSAENETDOWN;
}
