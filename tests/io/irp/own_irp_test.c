/* IRPs that a driver makes, and who ends each kind. */
#include "support/io.h"

static PDEVICE_OBJECT target;

static void boot_target(PDRIVER_DISPATCH dispatch, ULONG flags)
{
    target = boot_and_open("default", dispatch, flags)->DeviceObject;
}

COMPLETION(take_back)
{
    assert_null(device);
    return STATUS_MORE_PROCESSING_REQUIRED;
}

COMPLETION(free_and_stop)
{
    IoFreeIrp(irp);
    return STATUS_MORE_PROCESSING_REQUIRED;
}

COMPLETION(free_and_go_on)
{
    IoFreeIrp(irp);
    return STATUS_CONTINUE_COMPLETION;
}

static NTSTATUS send_own(PIRP irp, PIO_COMPLETION_ROUTINE routine)
{
    IoGetNextIrpStackLocation(irp)->MajorFunction = IRP_MJ_FLUSH_BUFFERS;
    if (routine)
        IoSetCompletionRoutine(irp, routine, NULL, TRUE, TRUE, TRUE);
    return IoCallDriver(target, irp);
}

static PIRP new_irp(CCHAR locations)
{
    return required(IoAllocateIrp(locations, FALSE));
}

TEST(its_creator_takes_an_irp_back)
{
    boot_target(succeed, 0);

    PIRP irp = new_irp(1);
    assert_success(send_own(irp, take_back));
    assert_reports("irp-completed-twice", IoCompleteRequest(irp, IO_NO_INCREMENT));
    IoReuseIrp(irp, STATUS_NOT_SUPPORTED);
    assert_status(irp->IoStatus.Status, STATUS_NOT_SUPPORTED);
    assert_reports("irp-not-reclaimed", send_own(irp, NULL));
    IoReuseIrp(irp, STATUS_SUCCESS);
    assert_success(send_own(irp, free_and_stop));
    assert_reports("stale-object", IoFreeIrp(irp));
    assert_reports("irp-not-reclaimed", send_own(new_irp(1), free_and_go_on));
}

TEST(its_creator_has_a_location_only_if_it_makes_one)
{
    boot_target(succeed, 0);

    PIRP irp = new_irp(2);
    assert_reports("irp-no-stack-location", IoMarkIrpPending(irp));
    assert_reports("irp-no-stack-location", IoSkipCurrentIrpStackLocation(irp));
    IoSetNextIrpStackLocation(irp);
    IoMarkIrpPending(irp);
    assert_false(IoIs32bitProcess(irp));
    assert_success(send_own(irp, free_and_stop));

    assert_reports("bad-argument", assert_null(IoAllocateIrp(0, FALSE)));
    pinion_fail_next(PINION_FAULT_FAIL);
    assert_null(IoAllocateIrp(1, FALSE));
}

TEST(an_irp_is_freed_only_by_its_owner_once_it_is_back)
{
    PFILE_OBJECT file = boot_and_open("default", hold, 0);
    struct pinion_request *request = begin_empty(file);

    assert_reports("irp-bad-free", IoFreeIrp(held_irp));
    complete_irp(held_irp, STATUS_SUCCESS, 0);
    assert_success(pinion_wait(request, NULL));

    PIRP irp = new_irp(1);
    target = file->DeviceObject;
    assert_status(send_own(irp, take_back), STATUS_PENDING);
    assert_reports("irp-bad-free", IoFreeIrp(irp));
    assert_reports("irp-bad-free", IoReuseIrp(irp, STATUS_SUCCESS));
    complete_irp(irp, STATUS_SUCCESS, 0);
    IoFreeIrp(irp);

    new_irp(1);
    assert_reports("leak", pinion_shutdown());
}

TEST(an_irp_can_lie_in_the_drivers_memory)
{
    boot_target(succeed, 0);

    PIRP irp = (PIRP)nonpaged(IoSizeOfIrp(2));
    assert_reports("bad-argument", IoInitializeIrp(irp, IoSizeOfIrp(2), 3));
    for (int round = 0; round < 2; round++) {
        IoInitializeIrp(irp, IoSizeOfIrp(2), 2);
        assert_success(send_own(irp, take_back));
    }
    assert_reports("irp-bad-free", IoFreeIrp(irp));
    ExFreePool(irp);
}

DISPATCH(double_the_number)
{
    assert_int_equal(IoGetCurrentIrpStackLocation(irp)->MajorFunction,
                     IRP_MJ_INTERNAL_DEVICE_CONTROL);
    assert_int_equal(irp->RequestorMode, KernelMode);
    *(ULONG *)irp->AssociatedIrp.SystemBuffer *= 2;
    return complete_irp(irp, STATUS_SUCCESS, sizeof(ULONG));
}

TEST(completion_ends_a_built_control_request)
{
    const ULONG code = TEST_IOCTL(METHOD_BUFFERED);
    ULONG input = 21, output = 0;
    IO_STATUS_BLOCK result;
    KEVENT done;

    boot_target(double_the_number, 0);
    KeInitializeEvent(&done, NotificationEvent, FALSE);
    assert_success(IoCallDriver(
        target, IoBuildDeviceIoControlRequest(code, target, &input, sizeof input, &output,
                                              sizeof output, TRUE, &done, &result)));
    assert_int_equal(output, 42);
    assert_int_equal(result.Information, sizeof output);
    assert_true(KeReadStateEvent(&done));

    assert_reports("bad-pointer",
                   assert_null(IoBuildDeviceIoControlRequest(code, target, (PVOID)PAGE_SIZE, 4,
                                                             NULL, 0, TRUE, &done, &result)));
    assert_reports("bad-argument",
                   assert_null(IoBuildAsynchronousFsdRequest(99, target, NULL, 0, NULL, NULL)));
}

DISPATCH(fill_by_offset)
{
    const IO_STACK_LOCATION *request = IoGetCurrentIrpStackLocation(irp);

    fill_pattern(MmGetSystemAddressForMdlSafe(irp->MdlAddress, NormalPagePriority),
                 request->Parameters.Read.Length, request->Parameters.Read.ByteOffset.LowPart);
    return complete_irp(irp, STATUS_SUCCESS, request->Parameters.Read.Length);
}

/* MM-104 */
TEST(freeing_an_irp_leaves_its_mdl_to_the_driver)
{
    boot_target(fill_by_offset, DO_DIRECT_IO);

    char *buffer = nonpaged(100);
    PIRP irp = required(IoBuildAsynchronousFsdRequest(IRP_MJ_READ, target, buffer, 100,
                                                      &(LARGE_INTEGER){.QuadPart = 7}, NULL));
    PMDL mdl = irp->MdlAddress;
    IoSetCompletionRoutine(irp, free_and_stop, NULL, TRUE, TRUE, TRUE);
    assert_success(IoCallDriver(target, irp));
    assert_true(has_pattern(buffer, 100, 7));
    assert_true(mdl->MdlFlags & MDL_PAGES_LOCKED);
    unlock_buffer(mdl);
    ExFreePool(buffer);
}

/* MM-24 */
TEST(a_secondary_mdl_joins_the_chain_and_a_primary_replaces_it)
{
    static char bytes[3];

    boot("default");

    PIRP irp = new_irp(1);
    PMDL first = IoAllocateMdl(&bytes[0], 1, FALSE, FALSE, irp);
    PMDL second = IoAllocateMdl(&bytes[1], 1, TRUE, FALSE, irp);
    PMDL third = IoAllocateMdl(&bytes[2], 1, TRUE, FALSE, irp);
    assert_ptr_equal(irp->MdlAddress, first);
    assert_ptr_equal(first->Next, second);
    assert_ptr_equal(second->Next, third);

    PMDL replacement = IoAllocateMdl(bytes, 3, FALSE, FALSE, irp);
    assert_ptr_equal(irp->MdlAddress, replacement);
    assert_null(replacement->Next);
    IoFreeIrp(irp);
    IoFreeMdl(first);
    IoFreeMdl(second);
    IoFreeMdl(third);
    IoFreeMdl(replacement);
    assert_reports("bad-argument", IoFreeMdl(IoAllocateMdl(bytes, 3, TRUE, FALSE, NULL)));
}

RUN_TESTS(CASE(its_creator_takes_an_irp_back),
          CASE(its_creator_has_a_location_only_if_it_makes_one),
          CASE(an_irp_is_freed_only_by_its_owner_once_it_is_back),
          CASE(an_irp_can_lie_in_the_drivers_memory), CASE(completion_ends_a_built_control_request),
          CASE(freeing_an_irp_leaves_its_mdl_to_the_driver),
          CASE(a_secondary_mdl_joins_the_chain_and_a_primary_replaces_it))
