/* The four extensions that register memory and deregister it. */
#include "provider.h"

C_ASSERT(MEM_READ == SAN_ACCESS_READ && MEM_WRITE == SAN_ACCESS_WRITE);

static unsigned hash_of(const SAN_LOCK *range)
{
    return (unsigned)((range->Address ^ (ULONG64)range->Length << 32) * 0x9E3779B97F4A7C15 >> 32);
}

static struct san_registration *find_range(const struct san_socket *socket, const SAN_LOCK *range)
{
    struct san_registration *found;

    HASH_FIND_BYHASHVALUE(range_hh, socket->by_range, range, sizeof *range, hash_of(range), found);
    return found;
}

struct san_registration *registration_find(const struct san_socket *socket, HANDLE handle)
{
    struct san_registration *found;

    HASH_FIND(handle_hh, socket->by_handle, &handle, sizeof handle, found);
    return found && found->users && !(found->range.Access & SAN_ACCESS_REMOTE) ? found : NULL;
}

void registration_delete(struct san_registration *registration)
{
    struct san_socket *socket = registration->socket;

    cache_remove(registration);
    proxy_release(registration->region);
    proxy_release(registration->buffer);
    if (registration->range_hh.tbl)
        HASH_DELETE(range_hh, socket->by_range, registration);
    if (registration->handle_hh.tbl)
        HASH_DELETE(handle_hh, socket->by_handle, registration);
    free(registration);
}

/* Their regions have gone with the connection. */
void registrations_end(struct san_socket *socket)
{
    struct san_registration *registration, *following;

    HASH_ITER (range_hh, socket->by_range, registration, following) {
        registration->region = 0;
        registration_delete(registration);
    }
}

static int lock_range(struct san_socket *socket, const SAN_LOCK *range,
                      struct san_registration **made)
{
    const SAN_LOCK request = {range->Address, range->Length, range->Access & MEM_READWRITE};
    struct san_registration *registration = calloc(1, sizeof *registration);

    if (!registration)
        return WSAENOBUFS;
    registration->range = *range;
    registration->handle = (HANDLE)++provider.last_id;
    registration->socket = socket;
    HASH_ADD_BYHASHVALUE(range_hh, socket->by_range, range, sizeof *range, hash_of(range),
                         registration);
    HASH_ADD(handle_hh, socket->by_handle, handle, sizeof(HANDLE), registration);

    int error = registration->range_hh.tbl && registration->handle_hh.tbl
                    ? PROXY_CALL(IOCTL_SAN_LOCK, &request, &registration->buffer)
                    : WSAENOBUFS;
    if (error)
        registration_delete(registration);
    else
        *made = registration;
    return error;
}

static int show_to_nic(struct san_registration *registration)
{
    const SAN_REGISTER request = {registration->socket->proxy_handle, registration->buffer,
                                  registration->range.Access};
    SAN_REGISTERED reply;
    int error = PROXY_CALL(IOCTL_SAN_REGISTER, &request, &reply);

    if (error) {
        registration_delete(registration);
        return error;
    }
    registration->region = reply.Region;
    registration->token = reply.RemoteToken;
    return 0;
}

/* Does whatever the range still lacks, which for a cached local buffer is nothing. */
static int acquire(SOCKET s, PVOID buffer, DWORD length, DWORD flags, ULONG side,
                   struct san_registration **acquired)
{
    const SAN_LOCK range = {(uintptr_t)buffer, length, flags | side};
    struct san_socket *socket;
    int error = socket_find(s, &socket);

    if (error)
        return error;
    if (flags == 0 || flags & ~MEM_READWRITE)
        return WSAEINVAL;
    if (socket->state != SOCKET_CONNECTED)
        return WSAENOTCONN;

    struct san_registration *registration = find_range(socket, &range);
    if (!registration)
        error = lock_range(socket, &range, &registration);
    if (!error && !registration->region)
        error = show_to_nic(registration);
    if (error)
        return error;
    cache_remove(registration);
    registration->users++;
    *acquired = registration;
    return 0;
}

static int release(struct san_registration *registration)
{
    if (!registration || (registration->users == 1 && registration->transfers))
        return WSAEINVAL;
    if (--registration->users)
        return 0;
    if (registration->range.Access & SAN_ACCESS_REMOTE) {
        proxy_release(registration->region);
        registration->region = 0;
    }
    cache_offer(registration);
    return 0;
}

HANDLE WSPRegisterMemory(SOCKET s, PVOID lpBuffer, DWORD dwBufferLength, DWORD dwFlags,
                         LPINT lpErrno)
{
    struct san_registration *registration = NULL;

    LOCK_PROVIDER();
    conclude(acquire(s, lpBuffer, dwBufferLength, dwFlags, 0, &registration), lpErrno);
    return registration ? registration->handle : NULL;
}

int WSPDeregisterMemory(SOCKET s, HANDLE handle, LPINT lpErrno)
{
    struct san_socket *socket;

    LOCK_PROVIDER();
    return conclude(socket_find(s, &socket) ?: release(registration_find(socket, handle)), lpErrno);
}

int WSPRegisterRdmaMemory(SOCKET s, PVOID lpBuffer, DWORD dwBufferLength, DWORD dwFlags,
                          LPVOID lpRdmaBufferDescriptor, LPDWORD lpdwDescriptorLength,
                          LPINT lpErrno)
{
    struct san_registration *registration;

    if (!lpdwDescriptorLength)
        return conclude(WSAEFAULT, lpErrno);

    DWORD room = lpRdmaBufferDescriptor ? *lpdwDescriptorLength : 0;
    *lpdwDescriptorLength = sizeof(struct san_descriptor);
    if (room < sizeof(struct san_descriptor))
        return conclude(WSAEFAULT, lpErrno);

    LOCK_PROVIDER();
    int error = acquire(s, lpBuffer, dwBufferLength, dwFlags, SAN_ACCESS_REMOTE, &registration);
    if (error)
        return conclude(error, lpErrno);

    const struct san_descriptor descriptor = {SAN_VERSION, (USHORT)dwFlags, registration->token,
                                              (uintptr_t)lpBuffer, dwBufferLength};
    memcpy(lpRdmaBufferDescriptor, &descriptor, sizeof descriptor);
    return 0;
}

bool descriptor_in(const void *bytes, DWORD length, struct san_descriptor *descriptor)
{
    if (!bytes || length != sizeof *descriptor)
        return false;
    memcpy(descriptor, bytes, sizeof *descriptor);
    return descriptor->version == SAN_VERSION && descriptor->length <= SAN_MAX_LENGTH;
}

static struct san_registration *find_described(const struct san_socket *socket, const void *bytes,
                                               DWORD length)
{
    struct san_descriptor descriptor;

    if (!descriptor_in(bytes, length, &descriptor))
        return NULL;

    const SAN_LOCK range = {descriptor.address, (ULONG)descriptor.length,
                            descriptor.access | SAN_ACCESS_REMOTE};
    struct san_registration *found = find_range(socket, &range);
    return found && found->users && found->token == descriptor.token ? found : NULL;
}

int WSPDeregisterRdmaMemory(SOCKET s, LPVOID lpRdmaBufferDescriptor, DWORD dwDescriptorLength,
                            LPINT lpErrno)
{
    struct san_socket *socket;

    LOCK_PROVIDER();
    int error = socket_find(s, &socket);
    if (!error)
        error = release(find_described(socket, lpRdmaBufferDescriptor, dwDescriptorLength));
    return conclude(error, lpErrno);
}
