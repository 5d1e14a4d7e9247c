"""`pinion check` names the guilty line of each fault in shipped_*.c, and passes its twin."""
import re
import unittest
from pathlib import Path

from command import CommandTest, table

# The driver, the machine that shows its fault, and {the guilty line's mark: what is said there}.
FAULTS = [
    ("WrongLength", "default", {"wrong-length": "length 1500.*common-buffer-mismatch"}),
    ("NullLogical", "default", {"null-logical": "address 0x0,.*common-buffer-mismatch"}),
    ("HighMemory", "nolowmem,nic0.address_bits=32", {"high-memory": "dma-out-of-reach"}),
    ("PhysicalAddress", "iommu", {"physical": "dma-physical-address"}),
    ("OneBigBlock", "fragmented", {"big-block": "contiguous"}),
    ("ShortMdl", "default", {"short-mdl": "error: .*write"}),
    ("Unchecked", "default", {"unchecked": "null-dereference"}),
    ("MdlKept", "default", {"mdl-kept": "leaked: no ExFreePool"}),
    ("MdlAfterFree", "default", {"mdl-after-free": "use after free"}),
]
REQUEST_FAULTS = [
    ("OwnDevice", "default", {"own-device": "error: IoGetDmaAdapter .*physical device object"}),
    ("NotStopped", "iommu", {"put": "dma-after-release"}),
    ("NotStopped", "default", {"complete": "dma-after-release"}),
    ("NotPut", "default", {"complete": "released-in-use"}),
]


class ShippedFaults(CommandTest):
    def build_beside(self, name):
        return self.build(Path(__file__).with_name(name).read_text(encoding="utf-8"))

    def assert_found(self, check, guilty):
        output = self.pinion(*check, status=1)
        for mark, words in guilty.items():
            self.assertRegex(output, f"{re.escape(self.place('t.c', mark))}: .*{words}")

    def test_each_fault_is_found_and_each_twin_is_clean(self):
        program = self.build_beside("shipped_faults.c")
        for driver, machine, guilty in FAULTS:
            with self.subTest(driver=driver, machine=machine):
                check = ("check", "--strict", "--machine", machine, program, "--", driver)
                self.assert_found(check, guilty)
                self.assertEqual(table(self.pinion(*check, "mended"))[machine][0], "clean")

    def test_so_are_those_with_a_device_stack_and_requests(self):
        program = self.build_beside("shipped_requests.c")
        for fault, machine, guilty in REQUEST_FAULTS:
            with self.subTest(fault=fault, machine=machine):
                self.assert_found(
                    ("check", "--no-faults", "--machine", machine, program, "--", fault), guilty)
        rows = table(self.pinion("check", "--strict", program))
        self.assertEqual({result for result, _ in rows.values()}, {"clean"})


if __name__ == "__main__":
    unittest.main()
