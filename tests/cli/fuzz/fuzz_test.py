"""`pinion fuzz` finds what needs a series of requests, shrinks it, and gives a replay line."""
import shutil
import unittest

from command import CommandTest

DRIVER = r"""
#include <ntddk.h>

static PVOID Block;
static ULONG Loads;

static NTSTATUS Dispatch(PDEVICE_OBJECT Device, PIRP Irp)
{
    PIO_STACK_LOCATION stack = IoGetCurrentIrpStackLocation(Irp);
    ULONG *key = Irp->AssociatedIrp.SystemBuffer;

    if (stack->MajorFunction == IRP_MJ_DEVICE_CONTROL &&
        stack->Parameters.DeviceIoControl.IoControlCode == 0x222000 &&
        stack->Parameters.DeviceIoControl.InputBufferLength >= 4 && *key == 0xC0FFEE) {
#ifdef MENDED
        if (!Block)
#endif
            Block = ExAllocatePool2(POOL_FLAG_NON_PAGED, 8, 'tseT'); /* twice */
    }
    Irp->IoStatus.Status = STATUS_SUCCESS;
    IoCompleteRequest(Irp, IO_NO_INCREMENT);
    return STATUS_SUCCESS;
}

static VOID Unload(PDRIVER_OBJECT Driver)
{
    if (Block)
        ExFreePool(Block);
    IoDeleteDevice(Driver->DeviceObject);
}

NTSTATUS DriverEntry(PDRIVER_OBJECT Driver, PUNICODE_STRING Path)
{
    UNICODE_STRING name = RTL_CONSTANT_STRING(L"\\Device\\Keyed");
    PDEVICE_OBJECT device;

    ASSERT(Loads++ == 0);
    Driver->MajorFunction[IRP_MJ_CREATE] = Driver->MajorFunction[IRP_MJ_CLOSE] = Dispatch;
    Driver->MajorFunction[IRP_MJ_DEVICE_CONTROL] = Dispatch;
    Driver->DriverUnload = Unload;
    return IoCreateDevice(Driver, 0, &name, FILE_DEVICE_UNKNOWN, 0, FALSE, &device);
}
"""


@unittest.skipUnless(shutil.which("clang"), "libFuzzer comes with clang")
class Fuzz(CommandTest):
    def test_a_fault_is_found_and_replayed_and_the_mended_driver_is_clean(self):
        self.write("driver.c", DRIVER)
        output = self.pinion("fuzz", "--time", "90", "--corpus", "kept", "driver.c", status=1)
        leak = self.place("driver.c", "twice") + ": error: pool block"
        self.assertIn(leak, output)
        self.assertIn(leak, self.replay(output))

        output = self.pinion("fuzz", "--time", "1", "--corpus", "kept", "-DMENDED", "driver.c")
        self.assertRegex(output, r"[1-9]\d* runs, .* inputs kept")
        self.assertIn("100% of the driver's lines", output)


if __name__ == "__main__":
    unittest.main()
