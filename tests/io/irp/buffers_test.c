/* Buffered, direct and neither I/O. The driver holds each IRP, and the test then plays its part. */
#include <sys/mman.h>

#include "support/io.h"

enum {
    LENGTH = PAGE_SIZE + 300,
    INPUT_LENGTH = 40
};

static PFILE_OBJECT file;
static char *input, *output;

static void set_up(ULONG flags)
{
    file = boot_and_open("default", hold, flags);
    input = (char *)required(pinion_user_alloc(3 * PAGE_SIZE)) + PAGE_SIZE - 9;
    output = (char *)required(pinion_user_alloc(3 * PAGE_SIZE)) + PAGE_SIZE - 5;
    fill_pattern(input, LENGTH, 1);
    held_irp = NULL;
}

static struct pinion_request *begin_control(ULONG method)
{
    struct pinion_request *request =
        pinion_begin_ioctl(file, TEST_IOCTL(method), input, INPUT_LENGTH, output, LENGTH);
    const IO_STACK_LOCATION *location = IoGetCurrentIrpStackLocation(held_irp);

    assert_int_equal(location->Parameters.DeviceIoControl.IoControlCode, TEST_IOCTL(method));
    assert_int_equal(location->Parameters.DeviceIoControl.InputBufferLength, INPUT_LENGTH);
    assert_int_equal(location->Parameters.DeviceIoControl.OutputBufferLength, LENGTH);
    assert_ptr_equal(location->FileObject, file);
    assert_int_equal(held_irp->RequestorMode, UserMode);
    assert_ptr_equal(held_irp->Tail.Overlay.Thread, PsGetCurrentThread());
    return request;
}

static size_t finish(struct pinion_request *request, NTSTATUS status, size_t information)
{
    size_t transferred;

    complete_irp(held_irp, status, information);
    assert_status(pinion_wait(request, &transferred), status);
    return transferred;
}

static void *system_buffer(void)
{
    return required(held_irp->AssociatedIrp.SystemBuffer);
}

static void *mapped_buffer(void)
{
    return required(MmGetSystemAddressForMdlSafe(held_irp->MdlAddress, NormalPagePriority));
}

TEST(buffered_transfers_are_copies)
{
    set_up(DO_BUFFERED_IO);

    struct pinion_request *request = pinion_begin_write(file, input, LENGTH, 0x100000007);
    const IO_STACK_LOCATION *location = IoGetCurrentIrpStackLocation(held_irp);
    assert_int_equal(location->Parameters.Write.ByteOffset.QuadPart, 0x100000007);
    assert_int_equal(location->Parameters.Write.Length, LENGTH);
    assert_null(held_irp->MdlAddress);
    input[0] ^= 1;
    assert_true(has_pattern(system_buffer(), LENGTH, 1));
    assert_int_equal(finish(request, STATUS_SUCCESS, LENGTH), LENGTH);

    request = pinion_begin_read(file, output, LENGTH, 0);
    fill_pattern(system_buffer(), LENGTH, 2);
    assert_true(is_filled_with(output, LENGTH, 0));
    assert_int_equal(finish(request, STATUS_SUCCESS, 100), 100);
    assert_true(has_pattern(output, 100, 2) && is_filled_with(output + 100, LENGTH - 100, 0));
}

/* MM-99 */
TEST(a_buffered_ioctl_returns_bytes_unless_it_fails)
{
    set_up(DO_DIRECT_IO);

    struct pinion_request *request = begin_control(METHOD_BUFFERED);
    assert_null(held_irp->MdlAddress);
    assert_true(has_pattern(system_buffer(), INPUT_LENGTH, 1));
    assert_int_equal(finish(request, STATUS_BUFFER_TOO_SMALL, LENGTH + 1), 0);
    assert_true(is_filled_with(output, LENGTH, 0));

    request = begin_control(METHOD_BUFFERED);
    fill_pattern(system_buffer(), LENGTH, 2);
    assert_int_equal(finish(request, STATUS_BUFFER_OVERFLOW, LENGTH), LENGTH);
    assert_true(has_pattern(output, LENGTH, 2));

    assert_reports("irp-information-overrun",
                   finish(begin_control(METHOD_BUFFERED), STATUS_SUCCESS, LENGTH + 1));
    assert_int_equal(output[LENGTH], 0);
}

TEST(an_output_buffer_that_has_gone_fails_the_request)
{
    set_up(0);

    struct pinion_request *request = begin_control(METHOD_BUFFERED);
    assert_true(pinion_user_free(PAGE_ALIGN(output)));
    complete_irp(held_irp, STATUS_SUCCESS, 8);
    assert_status(pinion_wait(request, NULL), STATUS_ACCESS_VIOLATION);
}

/* MM-98, MM-102, MM-105, MM-106 */
TEST(direct_transfers_share_the_callers_locked_pages)
{
    set_up(DO_DIRECT_IO);

    struct pinion_request *request = pinion_begin_read(file, output, LENGTH, 0);
    PMDL mdl = held_irp->MdlAddress;
    assert_null(held_irp->AssociatedIrp.SystemBuffer);
    assert_ptr_equal(MmGetMdlVirtualAddress(mdl), output);
    assert_int_equal(MmGetMdlByteCount(mdl), LENGTH);
    assert_true(mdl->MdlFlags & MDL_PAGES_LOCKED);
    assert_reports("probe-wrong-mdl", MmProbeAndLockPages(mdl, UserMode, IoWriteAccess));
    assert_ptr_not_equal(mapped_buffer(), output);
    fill_pattern(mapped_buffer(), LENGTH, 2);
    assert_true(has_pattern(output, LENGTH, 2));
    finish(request, STATUS_SUCCESS, LENGTH);

    request = pinion_begin_write(file, input, LENGTH, 0);
    assert_true(has_pattern(mapped_buffer(), LENGTH, 1));
    finish(request, STATUS_SUCCESS, LENGTH);

    request = pinion_begin_read(file, output, 0, 0);
    assert_null(held_irp->MdlAddress);
    finish(request, STATUS_SUCCESS, 0);
}

/* MM-99, MM-100 */
TEST(a_direct_ioctl_buffers_the_first_and_locks_the_second)
{
    set_up(DO_BUFFERED_IO);
    for (ULONG method = METHOD_IN_DIRECT; method <= METHOD_OUT_DIRECT; method++) {
        struct pinion_request *request = begin_control(method);

        assert_true(has_pattern(system_buffer(), INPUT_LENGTH, 1));
        fill_pattern(output, LENGTH, method);
        assert_true(has_pattern(mapped_buffer(), LENGTH, method));
        assert_int_equal(finish(request, STATUS_SUCCESS, LENGTH), LENGTH);
        assert_true(has_pattern(output, LENGTH, method));
    }
}

TEST(neither_passes_the_callers_own_pointers)
{
    set_up(0);

    struct pinion_request *request = begin_control(METHOD_NEITHER);
    assert_ptr_equal(
        IoGetCurrentIrpStackLocation(held_irp)->Parameters.DeviceIoControl.Type3InputBuffer, input);
    assert_ptr_equal(held_irp->UserBuffer, output);
    assert_true(!held_irp->MdlAddress && !held_irp->AssociatedIrp.SystemBuffer);
    finish(request, STATUS_SUCCESS, 0);

    request = pinion_begin_read(file, (void *)PAGE_SIZE, 1, 0);
    assert_ptr_equal(held_irp->UserBuffer, PAGE_SIZE);
    finish(request, STATUS_SUCCESS, 0);
}

static NTSTATUS control_with(ULONG method, void *first, void *second)
{
    return pinion_ioctl(file, TEST_IOCTL(method), first, 8, second, 8, NULL);
}

/* MM-101, MM-G22 */
TEST(a_buffer_needs_the_rights_for_its_direction)
{
    void *constant = mmap(NULL, PAGE_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    file = boot_and_open("default", succeed, DO_DIRECT_IO);
    assert_success(pinion_write(file, constant, 8, 0, NULL));
    assert_status(pinion_read(file, constant, 8, 0, NULL), STATUS_ACCESS_VIOLATION);
    assert_success(control_with(METHOD_IN_DIRECT, constant, constant));
    assert_status(control_with(METHOD_OUT_DIRECT, constant, constant), STATUS_ACCESS_VIOLATION);
    assert_success(control_with(METHOD_BUFFERED, constant, NULL));
    assert_status(control_with(METHOD_BUFFERED, NULL, constant), STATUS_ACCESS_VIOLATION);

    char *pool = nonpaged(8);
    assert_status(control_with(METHOD_BUFFERED, pool, NULL), STATUS_ACCESS_VIOLATION);
    assert_status(pinion_write(file, pool, 8, 0, NULL), STATUS_ACCESS_VIOLATION);
    ExFreePool(pool);
    munmap(constant, PAGE_SIZE);
}

COMPLETION(use_the_pages)
{
    IoMarkIrpPending(irp);
    fill_pattern(mapped_buffer(), LENGTH, 3);
    return STATUS_CONTINUE_COMPLETION;
}

DISPATCH(add_an_mdl)
{
    MmProbeAndLockPages(IoAllocateMdl(input, LENGTH, TRUE, FALSE, irp), UserMode, IoReadAccess);
    IoCopyCurrentIrpStackLocationToNext(irp);
    IoSetCompletionRoutine(irp, use_the_pages, NULL, TRUE, TRUE, TRUE);
    return IoCallDriver(LOWER(device), irp);
}

/* MM-103, MM-G22 */
TEST(the_end_of_completion_unlocks_and_frees_each_mdl)
{
    set_up(DO_DIRECT_IO);
    load_filter("filter", file->DeviceObject, add_an_mdl);

    struct pinion_request *request = pinion_begin_read(file, output, LENGTH, 0);
    PMDL first = held_irp->MdlAddress;
    PMDL second = required(first->Next);
    finish(request, STATUS_SUCCESS, LENGTH);
    assert_true(has_pattern(output, LENGTH, 3));
    assert_reports("pool-double-free", IoFreeMdl(first));
    assert_reports("pool-double-free", IoFreeMdl(second));
}

RUN_TESTS(CASE(buffered_transfers_are_copies), CASE(a_buffered_ioctl_returns_bytes_unless_it_fails),
          CASE(an_output_buffer_that_has_gone_fails_the_request),
          CASE(direct_transfers_share_the_callers_locked_pages),
          CASE(a_direct_ioctl_buffers_the_first_and_locks_the_second),
          CASE(neither_passes_the_callers_own_pointers),
          CASE(a_buffer_needs_the_rights_for_its_direction),
          CASE(the_end_of_completion_unlocks_and_frees_each_mdl))
