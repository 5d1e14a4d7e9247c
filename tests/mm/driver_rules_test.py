"""The rules that need the compiler's help: the stack, unwritten replies, fenced MDLs, the heap."""
import unittest

from command import ONE_MACHINE, CommandTest, program

SUBJECT = program(before="""
    static int argc;
    static char **argv;
    struct reply { UCHAR flag; ULONG64 count; };

    static void recurse(int depth)
    {
        static char not_on_stack[65536];
        { volatile char one[1000]; one[0] = not_on_stack[0]; }
        { volatile char other[1000]; other[0] = 0; }
        if (depth) recurse(depth - 1);
    }

    static void free_heap(void)
    {
        char *heap = malloc(100), *neighbour = malloc(100);
        PMDL mdl = IoAllocateMdl(heap, 100, FALSE, FALSE, NULL);
        if (!mdl) return;
        MmProbeAndLockPages(mdl, KernelMode, IoWriteAccess);
        free(neighbour);
        if (MODE("heap")) free(heap); /* heap */
        MmUnlockPages(mdl);
        IoFreeMdl(mdl);
        if (!MODE("heap")) free(heap);
    }

    static NTSTATUS dispatch(PDEVICE_OBJECT device, PIRP irp)
    {
        char *out = irp->AssociatedIrp.SystemBuffer;
        PIO_STACK_LOCATION at = IoGetCurrentIrpStackLocation(irp);
        struct reply padded;
        UCHAR data[16] = {0xAA, 0xAA, 0xAA, 0xAA, 0xAA, 0xAA, 0xAA, 0xAA,
                          0xAA, 0xAA, 0xAA, 0xAA, 0xAA, 0xAA, 0xAA, 0xAA};

        padded.flag = padded.count = 1;
        irp->IoStatus = (IO_STATUS_BLOCK){0};
        if (at->Parameters.DeviceIoControl.OutputBufferLength < 16) {
            /* too short */
        } else if (irp->MdlAddress && (out = MmGetSystemAddressForMdlSafe(irp->MdlAddress, 16))) {
            out[0] = out[15] = 1;
            if (MODE("after")) out[16] = 1; /* after */
            if (MODE("before")) out[-1] = 1; /* before */
            recurse(MODE("deep") ? 30 : 20);
            free_heap();
        } else if (out && !irp->MdlAddress) {
            switch (at->Parameters.DeviceIoControl.IoControlCode / 4) {
            case 1: RtlCopyMemory(out, data, 16); break;
            case 2: RtlFillMemory(out, 16, 0); RtlFillMemory(out + 2, 9, 0xCD); break;
            case 3: RtlCopyMemory(out, &padded, 16); /* padding */
            }
            irp->IoStatus.Information = 16;
        }
        IoCompleteRequest(irp, IO_NO_INCREMENT); /* completed */
        return STATUS_SUCCESS;
    }

    static VOID unload(PDRIVER_OBJECT driver) { IoDeleteDevice(driver->DeviceObject); }

    static NTSTATUS entry(PDRIVER_OBJECT driver, PUNICODE_STRING path)
    {
        UNICODE_STRING name = RTL_CONSTANT_STRING(L"\\\\Device\\\\t");
        PDEVICE_OBJECT device;

        for (int i = 0; i < IRP_MJ_POWER; i++) driver->MajorFunction[i] = dispatch;
        driver->DriverUnload = unload;
        return IoCreateDevice(driver, 0, &name, FILE_DEVICE_UNKNOWN, 0, FALSE, &device);
    }

    static void exercise(int count, char **words)
    {
        char large_but_the_tests[65536] = "", *buffer = pinion_user_alloc(4096);
        PFILE_OBJECT file;

        argc = count, argv = words;
        if (pinion_load_driver("t", entry, NULL) || pinion_open("\\\\Device\\\\t", &file)) return;
        pinion_ioctl(file, METHOD_OUT_DIRECT, NULL, 0, buffer + 64, 16, NULL);
        for (int kind = 1; kind <= (MODE("replies") ? 4 : 2); kind++)
            pinion_ioctl(file, 4 * kind, large_but_the_tests, 4, buffer, 16, NULL);
        pinion_close(file);
    }
""", body="exercise(argc, argv);")


class Rules(CommandTest):
    def test_each_beside_its_twin(self):
        self.build(SUBJECT)
        self.assertNotIn("error:", self.pinion("check", *ONE_MACHINE, "t"))
        for mode, rule in (("after", "bad-access"), ("before", "bad-access"),
                           ("heap", "freed-while-locked")):
            output = self.pinion("run", "t", "--", mode, status=1)
            self.assertRegex(output, rf"{self.place('t.c', mode)}: error: .*\[{rule}")
        self.assertRegex(self.pinion("run", "t", "--", "deep", status=1),
                         r"error: .*1016 in this function.*\[kernel-stack-overflow")

        output = self.pinion("check", *ONE_MACHINE, "t", "--", "replies", status=1)
        self.assertRegex(output, rf"{self.place('t.c', 'completed')}: error: .* 12 bytes .* "
                                 r"offset 4 .*\[uninitialised-to-user")
        self.assertRegex(output, rf"{self.place('t.c', 'padding')}: error: .* 7 bytes .* offset 1 ")


if __name__ == "__main__":
    unittest.main()
