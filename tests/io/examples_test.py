"""What `make demo` does not show of the examples that are whole drivers."""
import shutil
import struct
import unittest
from pathlib import Path

from command import CommandTest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
EDU = EXAMPLES / "edu"
FUZZ = EXAMPLES / "fuzz"
CRASHED = 77  # libFuzzer's exit status


class Edu(CommandTest):
    def test_every_path_moves_its_bytes_with_a_line_at_the_real_pace(self):
        output = self.pinion("run", "--machine", f"iommu,late,{EDU}/edu.ini", EDU, "--", "line")
        self.assertEqual(output.splitlines(), [
            "passed: the start",
            "passed: in by a common buffer, out by a list",
            "passed: in by a list, out by a common buffer",
            "passed: in by the caller's own pages, read-only",
            "passed: out by the caller's own pages",
            "passed: requests that do not fit",
            "passed: a stop, a cancel and a restart"])

    def test_a_hung_device_is_cut_off_before_its_pages_go(self):
        output = self.pinion("run", "--machine", f"iommu,{EDU}/edu.ini", "-DEDU_TIMEOUT_MS=1", EDU,
                             "--", "stall")
        self.assertEqual(output.splitlines(), [
            "passed: the start",
            "passed: a transfer that times out",
            "passed: no transfer after that"])


@unittest.skipUnless(shutil.which("clang"), "libFuzzer comes with clang")
class Fuzz(CommandTest):
    def fuzz(self, *flags, status):
        """A short run, from one input that gives slot 0 a block of 64 bytes."""
        (self.folder / "corpus").mkdir()
        (self.folder / "corpus/resize").write_bytes(struct.pack("<4B2I", 0, 8, 0, 0, 0, 64))
        self.pinion("cc", "-fsanitize=fuzzer,address,undefined", *flags, *FUZZ.glob("*.c"),
                    "-o", "fuzz")
        return self.execute("./fuzz", "-seed=1", "-runs=2000", "-print_funcs=0", "corpus",
                            status=status)

    def test_the_driver_survives(self):
        self.assertIn("Done 2000 runs", self.fuzz(status=0))

    def test_a_planted_fault_is_found_and_its_input_repeats_it(self):
        finding = r"store\.c:\d+: error: .*\[irp-dropped"
        self.assertRegex(self.fuzz("-DPLANT_FAULT", status=CRASHED), finding)
        (saved,) = self.folder.glob("crash-*")
        self.assertRegex(self.execute("./fuzz", saved, status=CRASHED), finding)


if __name__ == "__main__":
    unittest.main()
