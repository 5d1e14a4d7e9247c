"""Help, the lists of machines and rules, and one clear message for each kind of bad input."""
import unittest

from command import CommandTest


class Usage(CommandTest):
    def test_help_and_version(self):
        for name in "check", "run", "cc", "machines", "rules", "perf":
            self.assertIn(f"pinion {name}", self.pinion("--help"))
        self.assertIn("--no-faults", self.pinion("check", "--help"))
        self.assertNotIn("--no-faults", self.pinion("run", "-h"))
        self.assertRegex(self.pinion("--version"), r"^pinion \d+\.\d+\.\d+\n$")
        self.assertIn("usage:", self.pinion(status=2))

    def test_machines_are_listed_with_default_first(self):
        standard, on_request = self.pinion("machines").split("\n\n")[:2]
        self.assertRegex(standard.splitlines()[1], r"default +16 GiB")
        self.assertIn("iommu", standard)
        self.assertIn("legacy", on_request)

    def test_rules_are_explained_by_name_or_code(self):
        for name in "pool-leak", "hang":
            self.assertRegex(self.pinion("rules"), rf"(?m)^{name} +error ")
            self.assertRegex(self.pinion("rules", name), rf"^{name}\n.*\n  Fix: ")
        self.assertIn("pool-wrong-tag", self.pinion("rules", "0xc2/0a"))

    def test_bad_input_gets_one_line(self):
        # It would not compile, so each message shows that the mistake was found first.
        self.write("t.c", "#error built\n")
        self.write("board.ini", "[machine]\nramm = 1G\n")
        self.write("notes.txt", "")
        cases = {
            "chek": "nearest is 'check'",
            "rules pool-leek": "nearest is 'pool-leak'",
            "check": "name the source files",
            "check t.c --stirct": "nearest is '--strict'",
            "check t.c --strict=1": "takes no value",
            "check t.c -Z": "unknown option '-Z'",
            "check t.c --gdb": "no option '--gdb'",
            "check t.c --machine": "--machine needs a value",
            "check t.c --machine=": "--machine needs a value",
            "check t.c -j 0": "from 1 to",
            "check t.c --timeout nan": "takes seconds",
            "check t.c --machine default --machine iomu": "nearest is 'iommu'",
            "check t.c --with board.ini": "board.ini:2: .*'ram'",
            "check t.c --with rules.pool-leek=off": "nearest is 'pool-leak'",
            "check t.c missing.c": "missing.c: No such file",
            "check notes.txt": "notes.txt is not C",
            "check t.c --exclude *.c": "nothing to build",
            "check t.c /bin/true": "must be the only file",
            "run t.c --machine ram=lots": "ram",
            "run t.c --machine iommu --machine numa": "one machine",
        }
        for line, message in cases.items():
            with self.subTest(line):
                output = self.pinion(*line.split(), status=2)
                self.assertRegex(output, rf"^pinion: .*{message}.*\n$")

    def test_failed_build_names_the_line(self):
        output = self.pinion("check", self.write("t.c", "\nint x = ;\n"), status=2)
        self.assertRegex(output, r"(?s)^t.c:2:.*\npinion: t.c does not compile\n$")
        self.write("t.c", "void Missing(void);\nint main(void) { Missing(); }\n")
        self.assertRegex(self.pinion("run", "t.c", status=2), r"(?s)Missing.*does not link")

    def test_program_that_cannot_start(self):
        (self.folder / self.write("script", "#!/no/such/shell\n")).chmod(0o755)
        self.assertIn("cannot run ./script", self.pinion("check", "script", status=2))


if __name__ == "__main__":
    unittest.main()
