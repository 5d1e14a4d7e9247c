/* The proxy driver, through its IOCTLs, with no provider above it. */
#include <sys/mman.h>

#include "../../src/san/ioctl.h"
#include "san/rig.h"

#define READ_WRITE (SAN_ACCESS_READ | SAN_ACCESS_WRITE)
#define CALL(code, input, output)                                                                  \
    pinion_ioctl(file, code, input, sizeof *(input), output, sizeof *(output), NULL)
#define TELL(code, input) pinion_ioctl(file, code, input, sizeof *(input), NULL, 0, NULL)

static PFILE_OBJECT file;

static void open_session(void)
{
    assert_success(pinion_open(SAN_DEVICE_NAME, &file));
    assert_success(CALL(IOCTL_SAN_OPEN, (&(SAN_OPEN){SAN_VERSION, 1}), &(SAN_LIMITS){0}));
}

static void start(const char *layers)
{
    boot_for_san(layers);
    assert_success(pinion_san_install(NULL));
    open_session();
}

static NTSTATUS try_lock(const void *address, ULONG length, ULONG access, SAN_HANDLE *buffer)
{
    return CALL(IOCTL_SAN_LOCK, (&(SAN_LOCK){(uintptr_t)address, length, access}), buffer);
}

static SAN_HANDLE lock(const void *address, ULONG length, ULONG access)
{
    SAN_HANDLE buffer;

    assert_success(try_lock(address, length, access, &buffer));
    return buffer;
}

static NTSTATUS release(SAN_HANDLE handle)
{
    return TELL(IOCTL_SAN_RELEASE, &handle);
}

static NTSTATUS allocate_low(ULONG length, ULONG route, SAN_LOW_MEMORY *low)
{
    return CALL(IOCTL_SAN_ALLOCATE_LOW, (&(SAN_ALLOCATE_LOW){length, route}), low);
}

static NTSTATUS try_register(SAN_HANDLE connection, SAN_HANDLE buffer, ULONG access,
                             SAN_REGISTERED *reply)
{
    return CALL(IOCTL_SAN_REGISTER, (&(SAN_REGISTER){connection, buffer, access}), reply);
}

static struct pinion_request *begin_wait(void)
{
    return pinion_begin_ioctl(file, IOCTL_SAN_WAIT, NULL, 0, NULL, 0);
}

/* With room for one at a time, so that what is left over must come again. */
static SAN_EVENT next_event(void)
{
    for (;;) {
        SAN_EVENT event;
        size_t size;

        assert_success(pinion_wait(begin_wait(), NULL));
        assert_success(pinion_ioctl(file, IOCTL_SAN_GET_EVENTS, &(SAN_HANDLE){0},
                                    sizeof(SAN_HANDLE), &event, sizeof event, &size));
        if (size)
            return event;
    }
}

static void connect_to_self(SAN_HANDLE *active, SAN_HANDLE *passive)
{
    SAN_LISTEN listen = {1, .Local.Ipv4 = {AF_INET, .sin_addr.S_un.S_un_b = {127, 0, 0, 1}}, 1};
    SAN_ENDPOINT listening, connecting, offer;

    assert_success(CALL(IOCTL_SAN_LISTEN, &listen, &listening));
    assert_success(
        CALL(IOCTL_SAN_CONNECT, (&(SAN_CONNECT){2, listen.Local, listening.Local}), &connecting));
    assert_int_equal(next_event().Kind, SanEventOffered);
    assert_success(CALL(IOCTL_SAN_TAKE_OFFER, (&(SAN_TAKE_OFFER){3, listening.Handle}), &offer));
    assert_status(try_register(offer.Handle, lock(pinion_user_alloc(1), 1, SAN_ACCESS_READ),
                               SAN_ACCESS_READ, &(SAN_REGISTERED){0}),
                  STATUS_CONNECTION_INVALID);
    assert_success(TELL(IOCTL_SAN_ACCEPT, &offer.Handle));
    assert_status(TELL(IOCTL_SAN_ACCEPT, &offer.Handle), STATUS_INVALID_DEVICE_STATE);
    for (ULONG64 context = 2; context <= 3; context++) {
        SAN_EVENT event = next_event();

        assert_true(event.Kind == SanEventConnected && event.Source == context);
        assert_success(event.Status);
    }
    *active = connecting.Handle;
    *passive = offer.Handle;
}

/* SAN-1 */
TEST(its_device_does_direct_io_on_the_nics_stack)
{
    start("default");
    assert_ptr_equal(IoGetAttachedDevice(pinion_device(NULL)), file->DeviceObject);
    assert_int_equal(file->DeviceObject->Flags & (DO_DIRECT_IO | DO_BUFFERED_IO), DO_DIRECT_IO);
}

/* SAN-2, SAN-3, SAN-4, SAN-5, SAN-41, SAN-42 */
TEST(low_memory_is_contiguous_zeroed_and_mapped_by_both_routes)
{
    static char seen[40000];
    SAN_LOW_MEMORY low, rest;

    for (ULONG route = SanRouteContiguous; route <= SanRouteCommonBuffer; route++) {
        start("nolowmem,low_reserve=1M");
        assert_success(allocate_low(sizeof seen, route, &low));

        char *bytes = (char *)low.Address;
        assert_true(is_filled_with(bytes, ROUND_TO_PAGES(sizeof seen), 0));
        assert_true(low.BusAddress.QuadPart + sizeof seen <= 4 * GIB);
        for (size_t at = 0; at < sizeof seen; at += PAGE_SIZE)
            assert_int_equal(MmGetPhysicalAddress(bytes + at).QuadPart,
                             low.BusAddress.QuadPart + at);
        fill_pattern(bytes, sizeof seen, 1);
        assert_success(pinion_dma_read(pinion_device(NULL), low.BusAddress, seen, sizeof seen));
        assert_true(has_pattern(seen, sizeof seen, 1));

        assert_status(allocate_low(MIB, route, &rest), STATUS_INSUFFICIENT_RESOURCES);
        SAN_HANDLE buffer = lock(bytes + sizeof seen, 1, READ_WRITE);
        assert_status(release(low.Block), STATUS_DEVICE_BUSY);
        assert_success(release(buffer));
        assert_success(release(low.Block));
        assert_success(allocate_low(MIB, route, &rest));
        assert_true(is_filled_with((char *)rest.Address, MIB, 0));
    }
}

/* SAN-5 */
TEST(a_common_buffer_has_a_logical_address_from_the_nics_adapter)
{
    SAN_LOW_MEMORY low;

    start("iommu,legacy");
    assert_success(allocate_low(1, SanRouteCommonBuffer, &low));
    assert_true(low.BusAddress.QuadPart < (LONGLONG)(4 * GIB));
    assert_int_not_equal(low.BusAddress.QuadPart,
                         MmGetPhysicalAddress((void *)low.Address).QuadPart);
    assert_success(pinion_dma_write(pinion_device(NULL), low.BusAddress, "low", 4));
    assert_string_equal((char *)low.Address, "low");
}

/* SAN-6, SAN-39 */
TEST(each_request_is_checked_and_its_status_returned)
{
    SAN_OPEN open = {SAN_VERSION + 1, 1};
    SAN_LIMITS limits;
    SAN_ENDPOINT endpoint;
    SAN_LOW_MEMORY low;
    SAN_HANDLE buffer;

    start("default");
    assert_status(CALL(IOCTL_SAN_OPEN, &open, &limits), STATUS_INVALID_DEVICE_STATE);
    assert_status(CALL(SAN_IOCTL(99), &open, &limits), STATUS_INVALID_DEVICE_REQUEST);
    assert_status(CALL(IOCTL_SAN_LOCK, &open, &buffer), STATUS_INFO_LENGTH_MISMATCH);
    assert_status(CALL(IOCTL_SAN_LOCK, &(SAN_LOCK){0}, &(ULONG){0}), STATUS_BUFFER_TOO_SMALL);
    assert_status(try_lock(&open, 1, SAN_ACCESS_REMOTE, &buffer), STATUS_INVALID_PARAMETER);
    assert_status(allocate_low(1, 2, &low), STATUS_INVALID_PARAMETER);
    assert_status(allocate_low(MAXULONG, 0, &low), STATUS_QUOTA_EXCEEDED);
    assert_status(CALL(IOCTL_SAN_LISTEN, &(SAN_LISTEN){.Backlog = SAN_MAX_BACKLOG + 1}, &endpoint),
                  STATUS_INVALID_PARAMETER);
    assert_status(CALL(IOCTL_SAN_LISTEN, &(SAN_LISTEN){.Backlog = 1}, &endpoint),
                  STATUS_INVALID_ADDRESS);
    assert_status(CALL(IOCTL_SAN_CONNECT, &(SAN_CONNECT){0}, &endpoint), STATUS_INVALID_ADDRESS);

    /* A handle of the wrong kind, one that is spent, and one of another file. */
    buffer = lock(&open, 1, SAN_ACCESS_READ);
    assert_status(TELL(IOCTL_SAN_ACCEPT, &buffer), STATUS_INVALID_HANDLE);
    assert_status(TELL(IOCTL_SAN_POST, &(SAN_POST){.Connection = buffer}), STATUS_INVALID_HANDLE);
    assert_status(CALL(IOCTL_SAN_GET_EVENTS, &buffer, &(SAN_EVENT){0}), STATUS_INVALID_HANDLE);
    assert_status(CALL(IOCTL_SAN_TAKE_OFFER, (&(SAN_TAKE_OFFER){0, buffer}), &endpoint),
                  STATUS_INVALID_HANDLE);
    assert_status(try_register(buffer, buffer, 1, &(SAN_REGISTERED){0}), STATUS_INVALID_HANDLE);
    assert_status(release(buffer + SAN_MAX_OBJECTS), STATUS_INVALID_HANDLE);
    assert_success(release(buffer));
    assert_status(release(buffer), STATUS_INVALID_HANDLE);
    buffer = lock(pinion_user_alloc(1), 1, SAN_ACCESS_READ);

    assert_success(pinion_open(SAN_DEVICE_NAME, &file));
    assert_status(release(buffer), STATUS_INVALID_DEVICE_STATE);
    assert_status(CALL(IOCTL_SAN_OPEN, &open, &limits), STATUS_REVISION_MISMATCH);
    open_session();
    assert_status(release(buffer), STATUS_INVALID_HANDLE);
}

TEST(a_request_from_a_driver_that_has_no_file_is_refused)
{
    IO_STATUS_BLOCK result;
    KEVENT done;

    start("default");
    KeInitializeEvent(&done, NotificationEvent, FALSE);
    PIRP irp = IoBuildDeviceIoControlRequest(IOCTL_SAN_WAKE, file->DeviceObject, NULL, 0, NULL, 0,
                                             FALSE, &done, &result);
    assert_status(IoCallDriver(file->DeviceObject, irp), STATUS_INVALID_DEVICE_REQUEST);
}

/* SAN-7 */
TEST(the_nic_gets_only_what_is_locked_and_registered)
{
    SAN_HANDLE active, passive;
    SAN_REGISTERED local, remote;

    start("default");
    connect_to_self(&active, &passive);
    char *bytes = pinion_user_alloc(8);
    SAN_HANDLE buffer = lock(bytes, 8, SAN_ACCESS_WRITE);
    SAN_POST post = {7, passive, .Operation = SanReceive, 1, {{buffer, (uintptr_t)bytes, 8}}};

    assert_status(TELL(IOCTL_SAN_POST, &post), STATUS_ACCESS_VIOLATION);
    assert_status(try_register(passive, buffer, READ_WRITE, &local), STATUS_ACCESS_VIOLATION);
    assert_status(try_register(passive, buffer, SAN_ACCESS_REMOTE, &local),
                  STATUS_INVALID_PARAMETER);
    assert_success(try_register(passive, buffer, SAN_ACCESS_WRITE | SAN_ACCESS_REMOTE, &remote));
    assert_success(try_register(passive, buffer, SAN_ACCESS_WRITE, &local));
    assert_true(remote.RemoteToken != 0 && local.RemoteToken == 0);
    post.Pieces[0].Region = remote.Region;
    assert_status(TELL(IOCTL_SAN_POST, &post), STATUS_ACCESS_VIOLATION);
    post.Pieces[0].Region = local.Region;
    post.Connection = active;
    assert_status(TELL(IOCTL_SAN_POST, &post), STATUS_ACCESS_VIOLATION);
    post.Connection = passive;
    post.Count = SAN_MAX_PIECES + 1;
    assert_status(TELL(IOCTL_SAN_POST, &post), STATUS_INVALID_PARAMETER);
    post.Count = 1;
    assert_success(TELL(IOCTL_SAN_POST, &post));
    assert_status(release(local.Region), STATUS_DEVICE_BUSY);
    assert_status(release(buffer), STATUS_DEVICE_BUSY);

    assert_success(release(active));
    SAN_EVENT event = next_event();
    assert_true(event.Kind == SanEventCompleted && event.Transfer == 7 && event.Status < 0);
    assert_int_equal(next_event().Kind, SanEventDisconnected);
    assert_status(TELL(IOCTL_SAN_POST, &post), STATUS_CONNECTION_INVALID);
    assert_success(release(local.Region));
    assert_success(release(passive));
    assert_status(release(remote.Region), STATUS_INVALID_HANDLE);
    assert_success(release(buffer));
}

/* SAN-8, SAN-9 */
TEST(a_locked_buffer_is_secured_until_its_release)
{
    start("default");
    char *bytes = pinion_user_alloc(2 * PAGE_SIZE);
    char *read_only = mmap(NULL, PAGE_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SAN_HANDLE first = lock(bytes, 1, SAN_ACCESS_READ), second = lock(bytes + 5000, 1, READ_WRITE);

    assert_success(release(first));
    assert_false(pinion_user_free(bytes));
    assert_success(release(second));
    assert_true(pinion_user_free(bytes));

    assert_null(MmSecureVirtualMemory(read_only, 1, PAGE_READWRITE));
    assert_success(release(lock(read_only, 1, SAN_ACCESS_READ)));
    munmap(read_only, PAGE_SIZE);
}

/* SAN-10 */
TEST(a_process_that_exits_leaves_nothing_behind_its_handle)
{
    SAN_LOW_MEMORY low;

    start("default");
    char *bytes = pinion_user_alloc(1);
    SAN_HANDLE buffer = lock(bytes, 1, READ_WRITE);

    assert_success(allocate_low(1, SanRouteContiguous, &low));
    assert_success(pinion_restart_process());
    assert_int_equal(pinion_page_protection((void *)low.Address) & PAGE_READWRITE, 0);
    assert_true(pinion_user_free(bytes));
    assert_status(release(buffer), STATUS_ACCESS_DENIED);
    pinion_close(file); /* unsecuring or unmapping now would be a finding */
}

/* SAN-11 */
TEST(a_range_that_is_secured_can_still_fault)
{
    char *bytes = mmap(NULL, PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SAN_HANDLE buffer;

    start("default");
    HANDLE secured = MmSecureVirtualMemory(bytes, 1, PAGE_READWRITE);
    assert_ok(mprotect(bytes, PAGE_SIZE, PROT_NONE));
    assert_status(try_lock(bytes, 1, SAN_ACCESS_READ, &buffer), STATUS_ACCESS_VIOLATION);
    MmUnsecureVirtualMemory(secured);
    munmap(bytes, PAGE_SIZE);
}

TEST(closing_the_handle_releases_everything)
{
    SAN_HANDLE active, passive;
    SAN_REGISTERED region;
    SAN_LOW_MEMORY low;

    start("late");
    connect_to_self(&active, &passive);
    char *bytes = pinion_user_alloc(8);
    assert_success(allocate_low(1, SanRouteCommonBuffer, &low));
    assert_success(try_register(active, lock((void *)low.Address, 1, READ_WRITE), 7, &region));
    assert_success(try_register(passive, lock(bytes, 8, READ_WRITE), READ_WRITE, &region));

    SAN_POST post = {
        7, passive, .Operation = SanReceive, 1, {{region.Region, (uintptr_t)bytes, 8}}};
    assert_success(TELL(IOCTL_SAN_POST, &post));
    PDRIVER_OBJECT driver = file->DeviceObject->DriverObject;
    pinion_close(file);
    assert_true(pinion_user_free(bytes));
    assert_success(pinion_unload_driver(driver));
    assert_no_findings();
}

TEST(a_file_has_a_bounded_number_of_objects)
{
    static char byte;
    SAN_HANDLE buffer;

    start("verify=off");
    SAN_HANDLE first = lock(&byte, 1, SAN_ACCESS_READ), second = lock(&byte, 1, SAN_ACCESS_READ);
    for (int i = 2; i < SAN_MAX_OBJECTS; i++)
        lock(&byte, 1, SAN_ACCESS_READ);
    assert_status(try_lock(&byte, 1, SAN_ACCESS_READ, &buffer), STATUS_INSUFFICIENT_RESOURCES);
    assert_success(release(second));
    lock(&byte, 1, SAN_ACCESS_READ);
    assert_status(release(second), STATUS_INVALID_HANDLE);
    assert_success(release(first));
}

TEST(a_wait_ends_by_a_wake_a_cancel_or_a_close)
{
    start("default");
    struct pinion_request *wait = begin_wait();

    assert_true(pinion_is_pending(wait));
    assert_status(pinion_wait(begin_wait(), NULL), STATUS_DEVICE_BUSY);
    assert_true(pinion_cancel(wait));
    assert_status(pinion_wait(wait, NULL), STATUS_CANCELLED);

    assert_success(pinion_ioctl(file, IOCTL_SAN_WAKE, NULL, 0, NULL, 0, NULL));
    assert_success(pinion_wait(begin_wait(), NULL));
    wait = begin_wait();
    assert_true(pinion_is_pending(wait));
    pinion_close(file);
    assert_status(pinion_wait(wait, NULL), STATUS_CANCELLED);
}

TEST(it_lives_through_a_stop_and_only_releases_once_unplugged)
{
    PFILE_OBJECT other;
    SAN_LOW_MEMORY low, more;

    start("default");
    PDEVICE_OBJECT nic = pinion_device(NULL);
    assert_success(allocate_low(1, SanRouteCommonBuffer, &low));
    assert_status(pinion_remove_device(nic), STATUS_DEVICE_BUSY);
    assert_success(pinion_set_power(nic, PowerSystemWorking));
    assert_success(pinion_stop_device(nic));
    assert_success(pinion_start_device(nic));
    assert_success(allocate_low(1, SanRouteCommonBuffer, &more));

    assert_success(pinion_unplug_device(nic));
    assert_status(allocate_low(1, SanRouteCommonBuffer, &more), STATUS_DEVICE_REMOVED);
    assert_false(NT_SUCCESS(pinion_open(SAN_DEVICE_NAME, &other)));
    assert_success(release(low.Block));
    pinion_close(file);
    assert_success(pinion_remove_device(nic));
}

RUN_TESTS(CASE(its_device_does_direct_io_on_the_nics_stack),
          CASE(low_memory_is_contiguous_zeroed_and_mapped_by_both_routes),
          CASE(a_common_buffer_has_a_logical_address_from_the_nics_adapter),
          CASE(each_request_is_checked_and_its_status_returned),
          CASE(a_request_from_a_driver_that_has_no_file_is_refused),
          CASE(the_nic_gets_only_what_is_locked_and_registered),
          CASE(a_locked_buffer_is_secured_until_its_release),
          CASE(a_process_that_exits_leaves_nothing_behind_its_handle),
          CASE(a_range_that_is_secured_can_still_fault),
          CASE(closing_the_handle_releases_everything),
          CASE(a_file_has_a_bounded_number_of_objects),
          CASE(a_wait_ends_by_a_wake_a_cancel_or_a_close),
          CASE(it_lives_through_a_stop_and_only_releases_once_unplugged))
