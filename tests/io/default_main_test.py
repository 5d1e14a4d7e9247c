"""Sources with a DriverEntry and no main are loaded, started, restarted, removed and unloaded."""
import unittest

from command import ONE_MACHINE, CommandTest, table

DRIVER = r"""
#include <ntddk.h>
#include <stdio.h>

static PDEVICE_OBJECT Lower;
static PVOID Ring, Queue;

static NTSTATUS Pnp(PDEVICE_OBJECT Device, PIRP Irp)
{
    UCHAR minor = IoGetCurrentIrpStackLocation(Irp)->MinorFunction;
    NTSTATUS status;

    printf("pnp %d\n", minor);
    IoSkipCurrentIrpStackLocation(Irp);
    status = IoCallDriver(Lower, Irp);
    if (minor == IRP_MN_START_DEVICE && !Queue)
        Queue = ExAllocatePool2(POOL_FLAG_NON_PAGED, 8, 'tseT'); /* started */
    if (minor == IRP_MN_REMOVE_DEVICE) {
#ifndef KEEP_QUEUE
        if (Queue)
            ExFreePool(Queue);
#endif
        IoDetachDevice(Lower);
        IoDeleteDevice(Device);
    }
    return status;
}

static NTSTATUS Add(PDRIVER_OBJECT Driver, PDEVICE_OBJECT Pdo)
{
    PDEVICE_OBJECT device;
    NTSTATUS status = IoCreateDevice(Driver, 0, NULL, 0, 0, FALSE, &device); /* created */

    puts("add");
    if (!NT_SUCCESS(status))
        return status;
    Lower = IoAttachDeviceToDeviceStack(device, Pdo);
    if (!Lower) {
#ifndef FORGET
        IoDeleteDevice(device);
#endif
        return STATUS_NO_SUCH_DEVICE;
    }
    device->Flags &= ~DO_DEVICE_INITIALIZING;
    return STATUS_SUCCESS;
}

static VOID Unload(PDRIVER_OBJECT Driver)
{
    puts("unload");
    MmFreeContiguousMemory(Ring);
}

NTSTATUS DriverEntry(PDRIVER_OBJECT Driver, PUNICODE_STRING Path)
{
    puts("entry");
    Driver->DriverExtension->AddDevice = Add;
    Driver->MajorFunction[IRP_MJ_PNP] = Pnp;
#ifndef NO_UNLOAD
    Driver->DriverUnload = Unload;
#endif
    Ring = MmAllocateContiguousMemory(1 << 20, (PHYSICAL_ADDRESS){.QuadPart = -1});
    return Ring ? STATUS_SUCCESS : STATUS_INSUFFICIENT_RESOURCES;
}
"""
START = "pnp 0\npnp 9\npnp 20\npnp 7\n"
LIFE = f"entry\nadd\n{START}pnp 5\npnp 4\n{START}pnp 1\npnp 2\nunload\n"


class DefaultMain(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("driver.c", DRIVER)

    def test_run_takes_the_driver_through_its_life(self):
        self.assertEqual(self.pinion("run", "driver.c"), LIFE)

    def test_cc_links_it(self):
        self.pinion("cc", "driver.c", "-o", "driver")
        self.assertEqual(self.execute("./driver"), LIFE)

    def test_a_clean_failure_after_a_refusal_is_declined(self):
        rows = table(self.pinion("check", "--machine", "late", "--machine", "fragmented",
                                 "driver.c"))
        self.assertEqual((rows["late"][0], rows["fragmented"][0]), ("clean", "declined"))

    def test_a_removal_reports_what_the_start_leaked_with_no_unload_routine(self):
        self.assertNotIn("error", self.pinion("run", "-DNO_UNLOAD", "driver.c"))
        output = self.pinion("run", "-DNO_UNLOAD", "-DKEEP_QUEUE", "driver.c", status=1)
        self.assertIn(self.place("driver.c", "started") + ": error: pool block", output)
        self.assertEqual(output.count(": error: "), 1)

    def test_a_leak_on_an_error_path_is_found(self):
        output = self.pinion("check", *ONE_MACHINE, "-DFORGET", "driver.c", status=1)
        self.assertIn(self.place("driver.c", "created") + ": error: device object", output)


if __name__ == "__main__":
    unittest.main()
