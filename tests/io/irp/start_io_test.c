/* Device queues, and the StartIo routine. A read's length is its key. */
#include "support/io.h"

static PFILE_OBJECT file;
static ULONG started[8];
static size_t start_count, depth, greatest_depth;
static bool finishes_at_once, is_cancelled_first;

static ULONG key_of(PIRP irp)
{
    return IoGetCurrentIrpStackLocation(irp)->Parameters.Read.Length;
}

/* Completes the current IRP, and starts the first one whose key is at least `key`. */
static void finish_current(ULONG key)
{
    PIRP irp = file->DeviceObject->CurrentIrp;

    IoSetCancelRoutine(irp, NULL);
    complete_irp(irp, STATUS_SUCCESS, 0);
    IoStartNextPacketByKey(file->DeviceObject, TRUE, key);
}

static VOID start_io(PDEVICE_OBJECT device, PIRP irp)
{
    assert_ptr_equal(device->CurrentIrp, irp);
    assert_int_equal(KeGetCurrentIrql(), DISPATCH_LEVEL);
    started[start_count++] = key_of(irp);
    depth++;
    greatest_depth = max(greatest_depth, depth);
    if (finishes_at_once)
        finish_current(0);
    depth--;
}

static VOID cancel_waiting(PDEVICE_OBJECT device, PIRP irp)
{
    assert_true(
        KeRemoveEntryDeviceQueue(&device->DeviceQueue, &irp->Tail.Overlay.DeviceQueueEntry));
    IoReleaseCancelSpinLock(irp->CancelIrql);
    complete_irp(irp, STATUS_CANCELLED, 0);
}

DISPATCH(start_packet)
{
    ULONG key = key_of(irp);

    if (is_cancelled_first)
        IoCancelIrp(irp);
    IoMarkIrpPending(irp);
    IoStartPacket(device, irp, &key, cancel_waiting);
    return STATUS_PENDING;
}

static void set_up(void)
{
    file = boot_and_open("default", start_packet, 0);
    file->DeviceObject->DriverObject->DriverStartIo = start_io;
    start_count = greatest_depth = 0;
    finishes_at_once = is_cancelled_first = false;
}

static struct pinion_request *begin(ULONG key)
{
    return pinion_begin_read(file, NULL, key, 0);
}

TEST(packets_start_one_at_a_time_by_key)
{
    static const ULONG keys[] = {5, 30, 10, 20, 25};
    struct pinion_request *requests[RTL_NUMBER_OF(keys)];

    set_up();
    for (size_t i = 0; i < RTL_NUMBER_OF(keys); i++)
        requests[i] = begin(keys[i]);
    assert_int_equal(start_count, 1);
    assert_true(pinion_cancel(requests[3]));
    is_cancelled_first = true;
    assert_status(pinion_wait(begin(1), NULL), STATUS_CANCELLED);

    finish_current(15);
    finish_current(99);
    finish_current(0);
    finish_current(0);
    assert_memory_equal(started, ((ULONG[]){5, 25, 10, 30}), 4 * sizeof(ULONG));
    assert_true(!file->DeviceObject->CurrentIrp && !file->DeviceObject->DeviceQueue.Busy);
    for (size_t i = 0; i < RTL_NUMBER_OF(keys); i++)
        assert_status(pinion_wait(requests[i], NULL), i == 3 ? STATUS_CANCELLED : STATUS_SUCCESS);
}

static size_t depth_of_three_in_a_row(BOOLEAN attributes)
{
    set_up();
    IoSetStartIoAttributes(file->DeviceObject, attributes, attributes);
    for (ULONG key = 0; key < 4; key++)
        begin(key);
    assert_int_equal(!file->DeviceObject->CurrentIrp->CancelRoutine, attributes);
    finishes_at_once = true;
    finish_current(0);
    assert_int_equal(start_count, 4);
    return greatest_depth;
}

TEST(a_deferred_start_io_does_not_recurse)
{
    assert_int_equal(depth_of_three_in_a_row(FALSE), 3);
    assert_int_equal(depth_of_three_in_a_row(TRUE), 1);
}

TEST(the_next_packet_needs_dispatch_level_and_a_routine)
{
    set_up();
    AT_IRQL(DISPATCH_LEVEL, IoStartNextPacket(file->DeviceObject, FALSE));
    assert_reports("irql-too-low", IoStartNextPacket(file->DeviceObject, FALSE));
    file->DeviceObject->DriverObject->DriverStartIo = NULL;
    assert_reports("bad-argument",
                   AT_IRQL(DISPATCH_LEVEL, IoStartNextPacket(file->DeviceObject, FALSE)));
}

TEST(the_first_entry_only_makes_a_queue_busy)
{
    KDEVICE_QUEUE queue = {0};
    KDEVICE_QUEUE_ENTRY entries[3];

    boot("default");
    KIRQL irql = KeRaiseIrqlToDpcLevel();
    assert_reports("bad-pointer", KeInsertDeviceQueue(&queue, &entries[0]));
    KeInitializeDeviceQueue(&queue);
    assert_false(KeInsertByKeyDeviceQueue(&queue, &entries[0], 1));
    assert_true(KeInsertByKeyDeviceQueue(&queue, &entries[1], MAXULONG));
    assert_true(KeInsertDeviceQueue(&queue, &entries[2]));
    assert_false(KeRemoveEntryDeviceQueue(&queue, &entries[0]));
    assert_ptr_equal(KeRemoveDeviceQueue(&queue), &entries[1]);
    assert_ptr_equal(KeRemoveDeviceQueue(&queue), &entries[2]);
    assert_true(queue.Busy);
    assert_null(KeRemoveDeviceQueue(&queue));
    assert_false(queue.Busy);
    KeLowerIrql(irql);
    assert_reports("irql-too-low", KeInsertDeviceQueue(&queue, &entries[0]));
}

RUN_TESTS(CASE(packets_start_one_at_a_time_by_key), CASE(a_deferred_start_io_does_not_recurse),
          CASE(the_next_packet_needs_dispatch_level_and_a_routine),
          CASE(the_first_entry_only_makes_a_queue_busy))
