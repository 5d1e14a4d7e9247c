"""`pinion check` names the guilty line of each fault in shipped_faults.c, and passes its twin."""
import re
import unittest
from pathlib import Path

from command import CommandTest, table

# The driver, the machine that shows its fault, and {the guilty line's mark: what is said there}.
FAULTS = [
    ("WrongLength", "default", {"wrong-length": "length 1500.*common-buffer-mismatch"}),
    ("NullLogical", "default", {"null-logical": "address 0x0,.*common-buffer-mismatch"}),
    ("OwnDevice", "default", {"own-device": "error: IoGetDmaAdapter .*physical device object"}),
    ("HighMemory", "nolowmem,nic0.address_bits=32", {"high-memory": "dma-out-of-reach"}),
    ("PhysicalAddress", "iommu", {"physical": "dma-physical-address"}),
    ("OneBigBlock", "fragmented", {"big-block": "contiguous"}),
    ("ShortMdl", "default", {"short-mdl": "error: .*write"}),
    ("Unchecked", "default", {"unchecked": "null-dereference"}),
    ("MdlKept", "default", {"mdl-kept": "leaked: no ExFreePool"}),
    ("MdlAfterFree", "default", {"mdl-after-free": "use after free"}),
    ("HaltLeak", "default", {"halt-block": "leaked: no NdisFreeSharedMemory",
                             "halt-mdl": "leaked: no NdisFreeMdl"}),
    ("ResetInFlight", "iommu", {"reset-put": "dma-after-release"}),
    ("ResetInFlight", "default", {"reset-unlock": "dma-after-release"}),
]


class ShippedFaults(CommandTest):
    def test_each_fault_is_found_and_each_twin_is_clean(self):
        source = Path(__file__).with_name("shipped_faults.c").read_text(encoding="utf-8")
        program = self.build(source)
        for driver, machine, guilty in FAULTS:
            with self.subTest(driver=driver, machine=machine):
                check = ("check", "--strict", "--machine", machine, program, "--", driver)
                output = self.pinion(*check, status=1)
                for mark, words in guilty.items():
                    self.assertRegex(output, f"{re.escape(self.place('t.c', mark))}: .*{words}")
                self.assertEqual(table(self.pinion(*check, "mended"))[machine][0], "clean")


if __name__ == "__main__":
    unittest.main()
