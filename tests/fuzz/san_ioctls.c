/*
 * Fuzzes the SAN proxy's IOCTLs. An input is a series of requests on one file, which
 * starts out connected to itself. Any finding, leak or buffer left secured is a failure.
 */
#include <pinion.h>
#include <string.h>

#include "../../src/san/ioctl.h"
#include "script.h"

/* `local` opens no socket, whatever address comes up. The rules are those for a peer's mistakes. */
#define MACHINE                                                                                    \
    "nolowmem,low_reserve=256K,nic0.link=local,rules.ndk-remote-access=off,"                       \
    "rules.ndk-stale-token=off,rules.ndk-receive-too-small=off,rules.ndk-no-receive=off"

enum {
    CONTROLS = 13,
    USER_SIZE = 3 * PAGE_SIZE
};

union request {
    SAN_HANDLE handle;
    SAN_OPEN open;
    SAN_LOCK lock;
    SAN_REGISTER region;
    SAN_ALLOCATE_LOW low;
    SAN_LISTEN listen;
    SAN_TAKE_OFFER take;
    SAN_CONNECT connect;
    SAN_POST post;
};

union reply {
    SAN_HANDLE handle;
    SAN_REGISTERED region;
    SAN_LOW_MEMORY low;
    SAN_ENDPOINT endpoint;
    SAN_EVENT events[4];
};

DRIVER_INITIALIZE DriverEntry;

static PFILE_OBJECT file;
static char *user, *kernel;
static ULONG64 low;
static ULONG token;
static SAN_HANDLE newest;
static size_t accepted[CONTROLS], refused[CONTROLS];

static ULONG byte(void)
{
    return script_number(1);
}

/* Mostly below `usual`, as it must be to get past the first check; otherwise at some edge. */
static ULONG64 number(ULONG usual)
{
    static const ULONG64 edges[] = {16,      17,       PAGE_SIZE, USER_SIZE,  USER_SIZE + 1,
                                    1 << 20, MAXULONG, MAXLONG,   MAXULONG64, SAN_MAX_OBJECTS + 2};
    ULONG choice = byte();

    return choice < 224 ? choice % usual : edges[choice % ARRAYSIZE(edges)];
}

/* One from the set-up, or one of the latest. */
static SAN_HANDLE handle(void)
{
    return byte() % 2 ? number(8) : newest - byte() % 3;
}

/* Never the fuzzer's own memory, which a correct proxy would lock and write to if it were asked. */
static ULONG64 address(void)
{
    const ULONG64 starts[] = {(ULONG64)user, (ULONG64)user, low, (ULONG64)kernel, 0, -PAGE_SIZE};

    return starts[byte() % ARRAYSIZE(starts)] + byte() % 4 * (PAGE_SIZE - 1);
}

static SOCKADDR_INET socket_address(void)
{
    SOCKADDR_INET made = {.Ipv4 = {AF_INET, byte() % 3, .sin_addr.S_un.S_un_b = {127, 0, 0, 1}}};

    if (byte() % 8 == 7)
        made = (SOCKADDR_INET){.Ipv6 = {number(32), byte(), number(2), .sin6_addr.u.Byte[15] = 1}};
    return made;
}

static SAN_POST post(void)
{
    SAN_POST made = {byte(), number(4), address(), token + number(1), number(4), number(3)};

    for (ULONG i = 0; i < min(made.Count, SAN_MAX_PIECES); i++)
        made.Pieces[i] = (SAN_PIECE){handle(), address(), number(200)};
    return made;
}

#define MAKE(member, ...) (request->member = (__VA_ARGS__), sizeof request->member)

/* Returns the request's proper size. */
static size_t make_request(ULONG code, union request *request)
{
    switch (code) {
    case IOCTL_SAN_OPEN:
        return MAKE(open, (SAN_OPEN){number(2), number(2)});
    case IOCTL_SAN_LOCK:
        return MAKE(lock, (SAN_LOCK){address(), number(200), number(5)});
    case IOCTL_SAN_REGISTER:
        return MAKE(region, (SAN_REGISTER){number(4), handle(), number(9)});
    case IOCTL_SAN_ALLOCATE_LOW:
        return MAKE(low, (SAN_ALLOCATE_LOW){number(200), number(3)});
    case IOCTL_SAN_LISTEN:
        return MAKE(listen, (SAN_LISTEN){byte(), socket_address(), number(3)});
    case IOCTL_SAN_TAKE_OFFER:
        return MAKE(take, (SAN_TAKE_OFFER){byte(), number(3)});
    case IOCTL_SAN_CONNECT:
        return MAKE(connect, (SAN_CONNECT){byte(), socket_address(), socket_address()});
    case IOCTL_SAN_POST:
        return MAKE(post, post());
    case IOCTL_SAN_WAIT:
    case IOCTL_SAN_WAKE:
        return 0;
    default:
        return MAKE(handle, handle());
    }
}

static NTSTATUS call(ULONG code, const void *request, size_t size, union reply *reply, size_t room)
{
    struct pinion_request *pending = pinion_begin_ioctl(file, code, request, size, reply, room);
    size_t written;

    pinion_cancel(pending);
    NTSTATUS status = pinion_wait(pending, &written);
    if (NT_SUCCESS(status) && (code == IOCTL_SAN_CONNECT || code == IOCTL_SAN_GET_EVENTS))
        pinion_drain(); /* a set-up moves on through callbacks */
    if (NT_SUCCESS(status) && written && code != IOCTL_SAN_OPEN && code != IOCTL_SAN_GET_EVENTS)
        newest = reply->handle; /* each other reply starts with one */
    if (NT_SUCCESS(status) && code == IOCTL_SAN_ALLOCATE_LOW)
        low = reply->low.Address;
    if (NT_SUCCESS(status) && code == IOCTL_SAN_REGISTER && reply->region.RemoteToken)
        token = reply->region.RemoteToken;
    return status;
}

#define SET_UP(code, ...)                                                                          \
    REQUIRE(NT_SUCCESS(call(code, &(__VA_ARGS__), sizeof(__VA_ARGS__), &reply, sizeof reply)))

/* Handles 1 to 7: a listener, both ends, a buffer, a region for each end, and one for the peer. */
static void connect_to_self(void)
{
    const SOCKADDR_INET any_port = {.Ipv4 = {AF_INET, 0, .sin_addr.S_un.S_un_b = {127, 0, 0, 1}}};
    SOCKADDR_INET port = any_port;
    union reply reply;

    port.Ipv4.sin_port = 1;
    SET_UP(IOCTL_SAN_OPEN, (SAN_OPEN){SAN_VERSION, 1});
    SET_UP(IOCTL_SAN_LISTEN, (SAN_LISTEN){1, port, 2});
    SET_UP(IOCTL_SAN_CONNECT, (SAN_CONNECT){2, any_port, port});
    SET_UP(IOCTL_SAN_TAKE_OFFER, (SAN_TAKE_OFFER){3, 1});
    SET_UP(IOCTL_SAN_ACCEPT, (SAN_HANDLE){3});
    pinion_drain();
    SET_UP(IOCTL_SAN_GET_EVENTS, (SAN_HANDLE){2});
    SET_UP(IOCTL_SAN_GET_EVENTS, (SAN_HANDLE){3});
    SET_UP(IOCTL_SAN_LOCK, (SAN_LOCK){(ULONG64)user, USER_SIZE, 3});
    SET_UP(IOCTL_SAN_REGISTER, (SAN_REGISTER){2, 4, 3});
    SET_UP(IOCTL_SAN_REGISTER, (SAN_REGISTER){3, 4, 3});
    SET_UP(IOCTL_SAN_REGISTER, (SAN_REGISTER){3, 4, 3 | SAN_ACCESS_REMOTE});
}

static void make_one_call(void)
{
    static const enum pinion_fault faults[] = {PINION_FAULT_FAIL, PINION_FAULT_LATE,
                                               PINION_FAULT_CUT};
    ULONG control = byte() % (CONTROLS + 1), twist = byte() % 32;
    union request request = {0};
    union reply reply;
    size_t size = make_request(SAN_IOCTL(control), &request);

    pinion_fail_next(twist < ARRAYSIZE(faults) ? faults[twist] : PINION_FAULT_NONE);
    NTSTATUS status = call(SAN_IOCTL(control), &request, twist == 3 ? byte() : size, &reply,
                           twist == 4 ? byte() % sizeof reply : sizeof reply);
    if (control < CONTROLS)
        (NT_SUCCESS(status) ? accepted : refused)[control]++;
}

/* So that a run which got nowhere does not look like a pass. */
__attribute__((destructor)) static void print_counts(void)
{
    for (int i = 0; i < CONTROLS; i++)
        fprintf(stderr, "control %d: %zu accepted, %zu refused\n", i, accepted[i], refused[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    PDRIVER_OBJECT driver;

    script_use(data, size);
    REQUIRE(NT_SUCCESS(pinion_boot(byte() % 2 ? MACHINE ",late" : MACHINE)));
    REQUIRE(NT_SUCCESS(pinion_load_driver("PinionSan", DriverEntry, &driver)));
    REQUIRE(NT_SUCCESS(pinion_add_device(driver, pinion_device(NULL))));
    REQUIRE(NT_SUCCESS(pinion_start_device(pinion_device(NULL))));
    REQUIRE(NT_SUCCESS(pinion_open(SAN_DEVICE_NAME, &file)));
    user = pinion_user_alloc(USER_SIZE);
    kernel = ExAllocatePool2(POOL_FLAG_NON_PAGED, USER_SIZE, 'zzuF');
    low = newest = token = 0;
    if (byte() % 8)
        connect_to_self();
    while (script_has_more())
        make_one_call();

    pinion_close(file);
    REQUIRE(pinion_user_free(user));
    ExFreePool(kernel);
    pinion_shutdown();
    REQUIRE(pinion_take_findings(NULL) == 0);
    return 0;
}
