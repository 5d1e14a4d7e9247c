"""What `make demo` does not show of the examples that are whole drivers."""
import unittest
from pathlib import Path

from command import CommandTest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
EDU = EXAMPLES / "edu"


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


if __name__ == "__main__":
    unittest.main()
