"""A leak on a failure path is found however the test ends, and a test's own stop is no leak."""
import re
import unittest

from command import ONE_MACHINE, PRELUDE, CommandTest, program

RING = """
#include <ntddk.h>
typedef struct { PVOID slots, shadow; BOOLEAN started; } RING;
enum { NO_BUG, IN_CREATE, IN_DESTROY };
extern int Bug;

NTSTATUS RingCreate(RING *ring)
{
    ring->slots = ExAllocatePool2(POOL_FLAG_NON_PAGED, 64, 'gniR'); /* slots */
    if (!ring->slots)
        return STATUS_NO_MEMORY;
    ring->shadow = ExAllocatePool2(POOL_FLAG_NON_PAGED, 64, 'gniR'); /* shadow */
    if (!ring->shadow && Bug != IN_CREATE)
        ExFreePool(ring->slots);
    return ring->shadow ? STATUS_SUCCESS : STATUS_NO_MEMORY;
}

NTSTATUS RingStart(RING *ring)
{
    PVOID scratch = ExAllocatePool2(POOL_FLAG_NON_PAGED, 64, 'gniR');
    if (scratch)
        ExFreePool(scratch);
    ring->started = scratch != NULL;
    return scratch ? STATUS_SUCCESS : STATUS_NO_MEMORY;
}

VOID RingDestroy(RING *ring)
{
    if (ring->started || Bug != IN_DESTROY)
        ExFreePool(ring->shadow);
    ExFreePool(ring->slots);
}
"""

DECLARATIONS = """
typedef struct { PVOID slots, shadow; BOOLEAN started; } RING;
NTSTATUS RingCreate(RING *), RingStart(RING *);
VOID RingDestroy(RING *);
"""

# Both rings come from one line, so only the calls themselves tell them apart.
RING_TEST = r"""
#include <setjmp.h>
int Bug;
static jmp_buf teardown;
#define REQUIRE(status) if (status) { \
    if (MODE("abort")) abort(); \
    if (MODE("exit")) exit(0); \
    if (MODE("_exit")) _exit(1); \
    if (MODE("longjmp")) longjmp(teardown, 1); \
    if (MODE("clean-up")) goto out; \
    return 1; }

static int Rings(int argc, char **argv)
{
    static RING rings[2];
    int made = 0, failed = 1;

    pinion_drain();
    for (; made < 2; made++)
        REQUIRE(RingCreate(&rings[made]));
    REQUIRE(RingStart(&rings[0]));
    REQUIRE(RingStart(&rings[1]));
    failed = 0;
out:
    while (made--)
        RingDestroy(&rings[made]);
    return failed;
}

int main(int argc, char **argv)
{
    Bug = atoi(argv[2]);
    pinion_boot(NULL);
    int failed = setjmp(teardown) ? 1 : Rings(argc, argv);
    if (failed && MODE("return"))
        return 1;
    return pinion_shutdown() || failed;
}
"""

STOPS = "abort", "exit", "_exit", "longjmp", "return", "shutdown"

THROUGH_REQUESTS = program("""
    PFILE_OBJECT file;
    leaks = MODE("leak");
    assert(pinion_load_driver("d", Entry, NULL) == 0);
    assert(pinion_open("\\\\Device\\\\d", &file) == 0);
    assert(pinion_ioctl(file, 0, NULL, 0, NULL, 0, NULL) == 0);
""", before="""
    static int leaks;
    static void *cache;
    static NTSTATUS Dispatch(PDEVICE_OBJECT device, PIRP irp)
    {
        NTSTATUS status = STATUS_SUCCESS;
        if (IoGetCurrentIrpStackLocation(irp)->MajorFunction == IRP_MJ_DEVICE_CONTROL) {
            cache = ALLOCATE(8); /* kept until the unload, whatever follows */
            void *first = ALLOCATE(8); /* first */
            void *second = ALLOCATE(8);
            if (first && (second || !leaks)) ExFreePool(first);
            if (second) ExFreePool(second); else status = STATUS_NO_MEMORY;
        }
        irp->IoStatus = (IO_STATUS_BLOCK){.Status = status};
        IoCompleteRequest(irp, 0);
        return status;
    }
    static VOID Unload(PDRIVER_OBJECT driver)
    {
        if (cache) ExFreePool(cache);
        IoDeleteDevice(driver->DeviceObject);
    }
    static NTSTATUS Entry(PDRIVER_OBJECT driver, PUNICODE_STRING path)
    {
        UNICODE_STRING name = RTL_CONSTANT_STRING(L"\\\\Device\\\\d");
        PDEVICE_OBJECT device;
        for (int i = 0; i <= IRP_MJ_MAXIMUM_FUNCTION; i++) driver->MajorFunction[i] = Dispatch;
        driver->DriverUnload = Unload;
        return IoCreateDevice(driver, 0, &name, FILE_DEVICE_UNKNOWN, 0, FALSE, &device);
    }
""")


class Leaks(CommandTest):
    def faults(self, *arguments, status=1):
        output = self.pinion("check", *ONE_MACHINE, "t", "--", *arguments, status=status)
        return re.findall(r"(?m)^(\S+): error: ", output)

    def check_rings(self, stops):
        for stop in stops:
            with self.subTest(stop):
                self.assertEqual(self.faults(stop, "1"), [self.place("ring.c", "slots")])
                self.assertRegex(self.pinion("check", *ONE_MACHINE, "t", "--", stop, "0"),
                                 r"stopped early in 4 runs, with 12 objects(?s:.*)No faults")
        self.assertEqual(self.faults("clean-up", "2"), [self.place("ring.c", "shadow")])
        self.assertEqual(self.faults("clean-up", "0", status=0), [])

    def test_a_driver_that_is_called_directly(self):
        self.build(PRELUDE + DECLARATIONS + RING_TEST, self.write("ring.c", RING))
        self.check_rings(STOPS)

    def test_a_driver_whose_source_the_test_includes(self):
        self.environment["PINION_CC"] = "gcc"
        self.build(f'{PRELUDE}#include "{self.write("ring.c", RING)}"\n{RING_TEST}')
        self.check_rings(["longjmp", "return"])

    def test_a_program_whose_calls_cannot_be_followed(self):
        self.pinion("cc", "-w", self.write("t.c", PRELUDE + DECLARATIONS + RING_TEST),
                    self.write("ring.c", RING), "-o", "t")
        self.assertEqual(self.faults("abort", "1"), [self.place("ring.c", "slots")])
        self.assertEqual(self.faults("abort", "0", status=0), [])
        self.assertEqual(self.faults("clean-up", "2"), [self.place("ring.c", "shadow")])

    def test_a_driver_that_is_reached_by_requests(self):
        self.build(THROUGH_REQUESTS)
        self.assertEqual(self.faults("leak"), [self.place("t.c", "first")])
        self.assertEqual(self.faults(status=0), [])

    def test_a_leak_is_shown_under_the_one_that_holds_it(self):
        self.build(program("""
            pinion_set_faults(false);
            void **outer = ALLOCATE(16); /* outer */
            void **inner = outer[1] = ALLOCATE(16); /* inner */
            inner[0] = outer;
            inner[1] = IoAllocateMdl(inner, 8, FALSE, FALSE, NULL); /* mdl */
            ALLOCATE(16); /* apart */
        """))
        outer, inner, mdl, apart = (self.place("t.c", mark)
                                    for mark in ("outer", "inner", "mdl", "apart"))
        self.assertRegex(self.pinion("check", *ONE_MACHINE, "t", status=1),
                         rf"^{outer}: error: .*\n{inner}: note: it holds.*\n{mdl}: note: it holds"
                         rf"(?s:.*){apart}: error: (?s:.*)2 faults")


if __name__ == "__main__":
    unittest.main()
