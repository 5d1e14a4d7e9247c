"""The proxy and the provider from source, under `pinion check`."""
import os
import unittest
from pathlib import Path

from command import CommandTest, table

ROOT = Path(__file__).resolve().parents[2]
PROXY = sorted((ROOT / "src/san/proxy").glob("*.c"))
PROVIDER = sorted((ROOT / "src/san/provider").glob("*.c"))
SANCOPY = sorted((ROOT / "examples/sancopy").glob("*.c"))
PATIENT = ("--with", "nic0.receive_timeout_ms=20000,nic0.connect_timeout_ms=20000")


class Driver(CommandTest):
    def assert_clean(self, output, machines, places):
        rows = table(output)
        self.assertEqual([result for result, _ in rows.values()], ["clean"] * machines, output)
        self.assertNotIn("warning", output)
        for _, rest in rows.values():
            self.assertGreaterEqual(int(rest.split()[0]) if places else 0, places, output)

    def test_a_copy_is_clean_on_each_machine_and_under_each_failure(self):
        self.pinion("cc", "-fsanitize=address,undefined", *PROXY, *PROVIDER, *SANCOPY, "-o", "t")
        data = os.urandom(70000)
        (self.folder / "source").write_bytes(data)
        copy = ("--piece=32768", "copy", "source", "target")

        output = self.pinion("check", "--no-faults", *PATIENT, "./t", "--", *copy)
        self.assert_clean(output, 7, 0)
        output = self.pinion("check", "--machine", "nolowmem", *PATIENT, "./t", "--", *copy)
        self.assert_clean(output, 1, 80)
        output = self.pinion("check", "--machine", "late,iommu", *PATIENT, "./t", "--", "--write",
                             *copy)
        self.assert_clean(output, 1, 80)

        # Most of those runs failed half way.
        self.assertEqual(sorted(os.listdir(self.folder)), ["source", "t", "target"])
        self.assertEqual((self.folder / "target").read_bytes(), data)


if __name__ == "__main__":
    unittest.main()
