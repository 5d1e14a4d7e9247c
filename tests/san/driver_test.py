"""The proxy and the provider from source, under `pinion check` and under libFuzzer."""
import os
import random
import re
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

    def test_fuzzed_ioctls_leave_no_finding(self):
        self.environment["PINION_CC"] = "clang"
        self.pinion("cc", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all",
                    ROOT / "tests/san/ioctl_fuzz.c", *PROXY, "-o", "fuzz")
        (self.folder / "corpus").mkdir()
        for seed in range(60):
            (self.folder / f"corpus/{seed}").write_bytes(random.Random(seed).randbytes(2000))
        output = self.execute("./fuzz", "-seed=1", "-runs=120", "-verbosity=0", "corpus")
        counts = re.findall(r"^control \d+: (\d+) accepted, (\d+) refused$", output, re.MULTILINE)
        self.assertEqual(len(counts), 13, output)
        self.assertNotIn("0", [count for pair in counts for count in pair], output)


if __name__ == "__main__":
    unittest.main()
