#include "switch.h"

struct san san;

/* This switch keeps nothing for a socket, so the provider's own name for it will do. */
static SOCKET create_handle(DWORD catalog_entry, DWORD_PTR context, LPINT error)
{
    (void)catalog_entry, (void)error;
    return context;
}

static int close_handle(SOCKET handle, LPINT error)
{
    (void)handle, (void)error;
    return 0;
}

/* It polls for each result and selects no event, so these two have nothing to tell it. */
static int complete(SOCKET handle, LPWSAOVERLAPPED overlapped, DWORD cause, DWORD length,
                    LPINT error)
{
    (void)handle, (void)overlapped, (void)cause, (void)length;
    *error = WSAEINVAL;
    return SOCKET_ERROR;
}

static BOOL change_event(WSAEVENT event, LPINT error)
{
    (void)event;
    *error = WSAEINVAL;
    return FALSE;
}

static void before_free(void *buffer, size_t length)
{
    int error;

    san.evict(buffer, length, &error);
}

static void *extension(GUID id)
{
    void *routine = NULL;
    DWORD size;
    int error;

    san.wsp.lpWSPIoctl(INVALID_SOCKET, SIO_GET_EXTENSION_FUNCTION_POINTER, &id, sizeof id, &routine,
                       sizeof routine, &size, NULL, NULL, NULL, &error);
    return routine;
}

int switch_start(const struct pinion_san_options *options)
{
    WSPUPCALLTABLEEX upcalls = {
        .lpWPUCreateSocketHandle = create_handle,
        .lpWPUCloseSocketHandle = close_handle,
        .lpWPUCompleteOverlappedRequest = complete,
        .lpWPUSetEvent = change_event,
        .lpWPUResetEvent = change_event,
    };
    WSPDATA data;
    int error = NT_SUCCESS(pinion_san_install(options))
                    ? WSPStartupEx(MAKEWORD(2, 2), &data, NULL, &upcalls, &san.wsp)
                    : WSASYSNOTREADY;

    if (error)
        return error;
    san.register_memory = extension((GUID)WSAID_REGISTERMEMORY);
    san.deregister_memory = extension((GUID)WSAID_DEREGISTERMEMORY);
    san.expose = extension((GUID)WSAID_REGISTERRDMAMEMORY);
    san.withdraw = extension((GUID)WSAID_DEREGISTERRDMAMEMORY);
    san.write = extension((GUID)WSAID_RDMAWRITE);
    san.read = extension((GUID)WSAID_RDMAREAD);
    san.evict = extension((GUID)WSAID_MEMORYREGISTRATIONCACHECALLBACK);
    if (san.evict)
        pinion_on_secured_free(before_free);
    return 0;
}

void switch_stop(void)
{
    int error;

    san.wsp.lpWSPCleanup(&error);
}

static SOCKET new_socket(int *error)
{
    return san.wsp.lpWSPSocket(AF_INET, SOCK_STREAM, IPPROTO_TCP, NULL, 0, WSA_FLAG_OVERLAPPED,
                               error);
}

void switch_close(SOCKET socket)
{
    int error;

    san.wsp.lpWSPCloseSocket(socket, &error);
}

int switch_listen(SOCKADDR_IN *address, SOCKET *listener)
{
    int size = sizeof *address, error = 0;

    if ((*listener = new_socket(&error)) == INVALID_SOCKET)
        return error;
    if (san.wsp.lpWSPBind(*listener, (SOCKADDR *)address, size, &error) ||
        san.wsp.lpWSPListen(*listener, 1, &error) ||
        san.wsp.lpWSPGetSockName(*listener, (SOCKADDR *)address, &size, &error))
        switch_close(*listener);
    return error;
}

int switch_accept(SOCKET listener, SOCKET *socket)
{
    int error = 0;

    *socket = san.wsp.lpWSPAccept(listener, NULL, NULL, NULL, 0, &error);
    switch_close(listener);
    return error;
}

int switch_connect(const SOCKADDR_IN *address, SOCKET *socket)
{
    int error = 0;

    if ((*socket = new_socket(&error)) != INVALID_SOCKET &&
        san.wsp.lpWSPConnect(*socket, (const SOCKADDR *)address, sizeof *address, NULL, NULL, NULL,
                             NULL, &error))
        switch_close(*socket);
    return error;
}

int buffer_allocate(struct buffer *buffer, size_t length, enum pinion_san_route route)
{
    int error;

    buffer->bytes = pinion_san_alloc_low(length, route, &buffer->bus_address, &error);
    buffer->is_low = buffer->bytes != NULL;
    if (!buffer->is_low)
        buffer->bytes = pinion_user_alloc(length);
    return buffer->bytes ? 0 : WSAENOBUFS;
}

void buffer_free(struct buffer *buffer)
{
    if (buffer->is_low)
        pinion_san_free_low(buffer->bytes);
    else if (buffer->bytes)
        pinion_user_free(buffer->bytes);
}

const char *error_text(int error)
{
    switch (error) {
    case WSASYSNOTREADY:
        return "the SAN provider could not be started (WSASYSNOTREADY)";
    case WSAENOBUFS:
        return "memory could not be allocated or registered (WSAENOBUFS)";
    case WSAEADDRINUSE:
        return "the address is in use (WSAEADDRINUSE)";
    case WSAEADDRNOTAVAIL:
        return "the NIC does not have that address (WSAEADDRNOTAVAIL)";
    case WSAECONNREFUSED:
        return "the connection was refused (WSAECONNREFUSED)";
    case WSAENETUNREACH:
    case WSAEHOSTUNREACH:
    case WSAETIMEDOUT:
        return "the peer cannot be reached";
    case WSAECONNABORTED:
    case WSAECONNRESET:
    case WSAENOTCONN:
    case WSAENOTSOCK:
        return "the peer has gone, or has stopped answering";
    case WSAEMSGSIZE:
        return "a message or piece is too long (WSAEMSGSIZE)";
    case WSAEPROTONOSUPPORT:
        return "the peer does not keep to the protocol";
    default:
        return "the SAN provider failed";
    }
}
