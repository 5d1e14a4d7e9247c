"""The commands of docs/tutorial.md, run in order, print what the page shows."""
import os
import re
import unittest
from pathlib import Path

from command import PINION, CommandTest
from manual import ROOT, TUTORIAL, samples


def steps():
    """Each command, with the lines that are shown after it."""
    for each in samples(TUTORIAL, language="console"):
        for step in re.split(r"(?m)^\$ ", each.text)[1:]:
            command, *shown = step.splitlines()
            yield command, shown


class Tutorial(CommandTest):
    def assert_shows(self, output, shown):
        """`...` stands for any text, and lines may be left out."""
        rest = iter(output.splitlines())
        for line in shown:
            pattern = ".*".join(map(re.escape, line.split("...")))
            if line != "...":
                self.assertTrue(any(re.fullmatch(pattern, printed) for printed in rest),
                                f"{line}\nis missing from:\n{output}")

    def test_each_step(self):
        (self.folder / "examples").symlink_to(ROOT / "examples")
        self.environment["PATH"] = f"{Path(PINION).parent}:{os.environ['PATH']}"
        for command, shown in steps():
            has_faults = any(": error: " in line for line in shown)
            self.assert_shows(self.execute("bash", "-c", command, status=int(has_faults)), shown)
        self.assertIn("</testsuites>", (self.folder / "pinion.xml").read_text(encoding="utf-8"))


if __name__ == "__main__":
    unittest.main()
