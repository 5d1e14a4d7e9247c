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

# The cache is optional to the driver, but the test insists on it.
ABSORBING = """
#include <ntddk.h>
extern int Bug;
#define TAKE() ExAllocatePool2(POOL_FLAG_NON_PAGED, 64, 'gniR')

static BOOLEAN Fill(PVOID *ring)
{
    PVOID scratch = TAKE(); /* scratch */
    ring[0] = scratch ? TAKE() : NULL;
    ring[1] = ring[0] ? TAKE() : NULL;
    if (scratch && (ring[1] || !ring[0] || !Bug))
        ExFreePool(scratch);
    return ring[1] != NULL;
}
NTSTATUS ByStatus(PVOID *ring) { return Fill(ring) || ring[0] ? 0 : STATUS_NO_MEMORY; }
PVOID ByPointer(PVOID *ring) { Fill(ring); return ring[0]; }
BOOLEAN ByBoolean(PVOID *ring) { Fill(ring); return ring[0] != NULL; }
VOID ByRaising(PVOID *ring)
{
    if (!(ring[0] = TAKE())) /* raising */
        ExRaiseStatus(STATUS_NO_MEMORY);
    if ((ring[1] = TAKE()))
        return;
    if (!Bug)
        ExFreePool(ring[0]);
    ExRaiseStatus(STATUS_NO_MEMORY);
}
VOID Destroy(PVOID *ring) { ExFreePool(ring[0]); ExFreePool(ring[1]); }
"""

INSISTING = program("""
    PVOID ring[4][2];
    Bug = MODE("leak");
    assert(ByStatus(ring[0]) == 0 && ring[0][1]);
    assert(ByPointer(ring[1]) && ring[1][1]);
    assert(ByBoolean(ring[2]) && ring[2][1]);
    __try { ByRaising(ring[3]); } __except (EXCEPTION_EXECUTE_HANDLER) { return 1; }
    for (int i = 0; i < 4; i++)
        Destroy(ring[i]);
""", before="""
    int Bug;
    NTSTATUS ByStatus(PVOID *); PVOID ByPointer(PVOID *); BOOLEAN ByBoolean(PVOID *);
    VOID ByRaising(PVOID *), Destroy(PVOID *);
""")

HELPER = "TYPE MakeTwo(RING *rings) { return RingCreate(rings) || RingCreate(rings + 1); }\n"
WITH_HELPER = """
int Bug;
TYPE MakeTwo(RING *);
int main(int argc, char **argv)
{
    RING rings[2];
    Bug = atoi(argv[1]);
    pinion_boot(NULL);
    if (MakeTwo(rings))
        return 1;
    RingDestroy(rings);
    RingDestroy(rings + 1);
    return pinion_shutdown() != 0;
}
"""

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

    def test_a_call_that_makes_up_for_the_failure_or_raises(self):
        self.build(INSISTING, self.write("ring.c", ABSORBING))
        self.assertEqual(self.faults(status=0), [])
        self.assertEqual(set(self.faults("leak")),
                         {self.place("ring.c", mark) for mark in ("scratch", "raising")})

    def test_a_helper_in_the_file_of_test_and_driver(self):
        self.build(f"{PRELUDE}{RING}#define TYPE int\n{HELPER}{WITH_HELPER}")
        self.assertEqual(self.faults("0", status=0), [])
        self.assertEqual(self.faults("1"), [self.place("t.c", "slots")])

    def test_a_helper_in_a_file_of_its_own(self):
        check = ("check", *ONE_MACHINE, "-DTYPE=NTSTATUS", self.write("ring.c", RING),
                 self.write("helper.c", PRELUDE + DECLARATIONS + HELPER),
                 self.write("t.c", PRELUDE + DECLARATIONS + WITH_HELPER), "--")
        self.pinion(*check, "0")
        self.assertIn(self.place("ring.c", "slots"), self.pinion(*check, "1", status=1))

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
