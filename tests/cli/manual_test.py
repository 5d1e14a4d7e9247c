"""The example in docs/testing.md gives the report that the page shows."""
import re
import unittest
from pathlib import Path

from command import CommandTest

PAGE = (Path(__file__).parents[2] / "docs/testing.md").read_text(encoding="utf-8")


def without_replay(report):
    """A replay line holds the command's path, and an id that depends on the compiler."""
    return re.sub(r"(?m)^replay: .* run (.*--fault) \w+", r"\1", report)


class Manual(CommandTest):
    def test_example(self):
        for source, name in re.findall(r"(?s)```c\n(/\* (\S+) \*/\n.*?)```", PAGE):
            self.write(name, source)
        command, shown = re.search(r"(?s)```console\n\$ pinion (.*?)\n(.*?)```", PAGE).groups()
        output = self.pinion(*command.split(), status=1)
        self.assertEqual(without_replay(output), without_replay(shown))

    def test_each_option_is_described(self):
        for command in "check", "run":
            for option in re.findall(r"--[a-z-]+", self.pinion(command, "--help")):
                self.assertIn(option, PAGE)


if __name__ == "__main__":
    unittest.main()
