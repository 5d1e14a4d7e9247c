"""`pinion check` names the guilty line of each fault in shipped_miniport.c, and passes its twin."""
import re
import unittest
from pathlib import Path

from command import CommandTest, table

# By the value of the keyword Fault: {the guilty line's mark: what is said there}.
FAULTS = {
    1: {"block": "leaked.*: no NdisFreeSharedMemory", "mdl": "leaked.*: no NdisFreeMdl"},
    2: {"block": "outlive receive queue 1.*ndis-outlives-owner"},
    3: {"indicate": "at offset 0 of the block, but the data is 60 bytes at offset 2048"},
}


class ShippedMiniport(CommandTest):
    def test_each_fault_is_found_and_the_twin_is_clean(self):
        source = Path(__file__).with_name("shipped_miniport.c").read_text(encoding="utf-8")
        program = self.build(source)
        for fault, guilty in FAULTS.items():
            with self.subTest(fault=fault):
                output = self.pinion("check", "--no-faults", "--machine",
                                     f"registry.nic0\\Fault={fault}", program, status=1)
                for mark, words in guilty.items():
                    self.assertRegex(output, f"{re.escape(self.place('t.c', mark))}: .*{words}")
        output = self.pinion("check", "--strict", "--machine", "default", "--machine", "late,iommu",
                             program)
        self.assertEqual([result for result, _ in table(output).values()], ["clean", "clean"])
        self.assertNotIn("warning", output)


if __name__ == "__main__":
    unittest.main()
