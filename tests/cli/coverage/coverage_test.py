"""`pinion check` says which of the driver's lines and entry points its runs reached."""
import re
import unittest

from command import ONE_MACHINE
from reports import ReportTest, text_of

DRIVER = """\
#include <ntddk.h>

typedef struct { int Depth; } QUEUE;
static void Flush(QUEUE *Queue) { Queue->Depth = 0; }
const struct { void (*Flush)(QUEUE *); } OwnTable = {Flush};

static VOID Deferred(PKDPC Dpc, PVOID Context, PVOID One, PVOID Other) {}
static NTSTATUS Read(PDEVICE_OBJECT Device, PIRP Irp) { return STATUS_SUCCESS; }
const PDRIVER_DISPATCH Handlers[] = {Read};

static NTSTATUS Control(PDEVICE_OBJECT Device, PIRP Irp)
{
    KeInitializeDpc(Device->DeviceExtension, Deferred, NULL); /* never */
    return STATUS_SUCCESS;
}

static VOID Unload(PDRIVER_OBJECT Driver) {}

NTSTATUS DriverEntry(PDRIVER_OBJECT Driver, PUNICODE_STRING Path)
{
    PULONG block = ExAllocatePool2(POOL_FLAG_NON_PAGED, 8, 'tseT'); /* always */

    if (!Path)
        return STATUS_INVALID_PARAMETER; /* not taken */
    if (!block)
        Driver->Flags |= 1; /* crashing run */
    *block = Path->Length < 4 && Path->Length > 2;
    ExFreePool(block);
    Driver->MajorFunction[IRP_MJ_DEVICE_CONTROL] = Control;
    Driver->DriverUnload = Unload;
    return STATUS_SUCCESS;
}
"""

TEST = """\
#include <pinion.h>
DRIVER_INITIALIZE DriverEntry;
int main(void)
{
    pinion_boot(NULL);
    pinion_load_driver("d", DriverEntry, NULL);
    return pinion_shutdown() != 0;
}
"""


class Coverage(ReportTest):
    def check(self, *options, status):
        output = self.pinion("check", *ONE_MACHINE, "--coverage", "r.info", *options, "d.c", "t.c",
                             status=status)
        trace = self.read("r.info")
        self.assertEqual(re.findall(r"(?m)^SF:(.*)", trace), [str(self.folder / "d.c")])
        self.lines = {f"d.c:{line}": int(hits)
                      for line, hits in re.findall(r"DA:(\d+),(\d)", trace)}
        reached, total = sum(self.lines.values()), len(self.lines)
        self.assertIn(f"LF:{total}\nLH:{reached}\nend_of_record\n", trace)
        self.assertIn(f"{100 * reached // total}% of the driver's lines ({reached} of {total}).",
                      output.splitlines()[-2])
        return output

    def hits(self, *marks):
        return [self.lines[self.place("d.c", mark)] for mark in marks]

    def test_lines_and_entry_points(self):
        self.write("d.c", DRIVER)
        self.write("t.c", TEST)
        for compiler in "gcc", "clang":
            with self.subTest(compiler):
                self.environment["PINION_CC"] = compiler
                output = self.check("--html", "r.html", status=1)
                self.assertEqual(self.hits("always", "crashing run", "not taken", "never"),
                                 [1, 1, 0, 0])
                (names,) = re.findall(r"Entry points that nothing called: (.*)\.", output)
                self.assertEqual(sorted(names.split(", ")), ["Control", "Read"])

        card = self.html().find(".//div[@id='coverage']")
        for tag, hits in ("ins", 1), ("mark", 0):
            self.assertEqual({f"d.c:{line.find('i').text}" for line in card.iter(tag)},
                             {place for place in self.lines if self.lines[place] == hits})
        self.assertIn("Control d.c:", text_of(card))

        self.check("--no-faults", status=0)
        self.assertEqual(self.hits("always", "crashing run"), [1, 0])

    def test_a_built_program_has_no_lines(self):
        self.assertIn("--coverage needs the sources",
                      self.pinion("check", "--coverage", "r.info", "/bin/true", status=2))


if __name__ == "__main__":
    unittest.main()
