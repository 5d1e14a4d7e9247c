"""The manual's samples build and run, its reports are what Pinion prints, and its links resolve."""
import os
import re
import shutil
import unittest
from pathlib import Path
from urllib.parse import unquote

from command import PINION, CommandTest, program
from manual import FENCE, PAGES, ROOT, mended_ring, named_files, sample, samples, text_of

BUILD = Path(PINION).parents[1]

# What the C fragments of a page take for granted.
CONTEXT = {
    "docs/dma.md": "PDMA_ADAPTER adapter;",
    "docs/drivers.md": "DRIVER_INITIALIZE DriverEntry; enum { IOCTL_ECHO_LAST };",
    "docs/ndis.md": """#include <pinion/ndis.h>
        DRIVER_INITIALIZE DriverEntry; NDIS_RECEIVE_QUEUE_ID queue; struct pinion_frame received;
        UCHAR address[6], frame[60], bytes[60];""",
    "docs/qemu.md": """#include <pinion/far_side.h>
        PDEVICE_OBJECT device; UCHAR frame[60], bytes[5]; size_t length;""",
    "docs/rdma.md": """#include <wskndk.h>
        WSK_CLIENT_NPI client_npi; WSK_REGISTRATION registration; WSK_PROVIDER_NPI provider;
        WSK_PROVIDER_NDK_DISPATCH ndk; NDK_ADAPTER *adapter; NDK_CQ *cq;""",
}

# Ends each machine file, so that no sample reaches a device or an address of the host's.
SIMULATED = "\n[device *]\nlink = local\nvfio = off\n"

# A command is run here, or it has a reason not to be. One that matches neither fails the test.
RUNNABLE = re.compile(r"(\w+=\S+ )*(pinion (check|run|fuzz|cc|machines|rules)\b|make CC=|export |"
                      r"\./\w*fuzz |build/examples/sancopy copy )")
NOT_RUN = {
    r"make( [a-z-]+)?$|ctest |scripts/|\.ci/run": "it builds or tests Pinion itself",
    r"(\w+=\S+ )?build/(tests/|bin/pinion-bench)": "it is a test or a benchmark",
    r"cmake --install|cc .*pkg-config|\./ring_test$": "project/install runs it",
    r"pinion check .*EDU_TRANSFER_MS=1 examples/edu$": "`make demo` runs it",
    r"build/examples/sancopy (send|receive)": "san/copy runs them, on a port that is free",
    r"pinion perf": "cli/perf runs it, on the loopback address",
    r"sudo |pinion doctor|.*card\.ini": "it needs root or a real device",
}

DRIVER = """\
#include <ntddk.h>
static VOID Unload(PDRIVER_OBJECT Driver) {}
NTSTATUS DriverEntry(PDRIVER_OBJECT Driver, PUNICODE_STRING Path)
{
    Driver->DriverUnload = Unload;
    return STATUS_SUCCESS;
}
"""


def commands_of(each):
    lines = each.text.replace("\\\n", "").splitlines()
    if each.language == "console":
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    return [command for line in lines if (command := re.sub(r"(^|\s+)#.*", "", line))]


def is_excused(command):
    return any(re.match(pattern, command) for pattern in NOT_RUN)


def comparable(report):
    """A replay line holds the command's path, and an id that depends on the compiler."""
    # The two threads of a file copy allocate in any order.
    report = re.sub(r"low memory at 0x\w+", "low memory", report)
    return re.sub(r"--fault \w+", "--fault", re.sub(r"(?m)^replay: .* run ", "replay: ", report))


def as_source(fragment):
    """Its definitions stay at the top level, and the statements after them get a function."""
    top = re.match(r"(?ms)(static .*^};?\n|(#include [^\n]*\n)*)", fragment.text)[0]
    return (f'#include <pinion.h>\n{CONTEXT.get(fragment.page, "")}\n'
            f'#line {fragment.line} "{fragment.page}"\n'
            f"{top}void fragment(void) {{ {fragment.text[len(top):]}}}\n")


class Samples(CommandTest):
    def setUp(self):
        """A folder with each file that the manual shows, and those that it only names."""
        super().setUp()
        for name, text in named_files().items():
            self.write(name, text + SIMULATED * name.endswith(".ini"))
        for folder in "driver", "path/to/driver":
            self.write(f"{folder}/driver.c", DRIVER)
            self.write(f"{folder}/ring.c", mended_ring())
        self.write("Makefile", "ring_test: ring_test.c ring.c\n")
        self.write("source", "12345" * 1000000)
        for name in "examples", "src", "tests":
            (self.folder / name).symlink_to(ROOT / name)
        (self.folder / "build").symlink_to(BUILD)
        self.environment["PATH"] = f"{BUILD / 'bin'}:{os.environ['PATH']}"

    def run_commands(self, commands, status=0):
        for command in commands:
            self.assertRegex(command, RUNNABLE, "add it to RUNNABLE or NOT_RUN")
        script = re.sub(r"-max_total_time=\d+", "-runs=10 -seed=1", "\n".join(commands))
        return self.execute("bash", "-ec", script, status=status)

    def assert_shows(self, output, shown):
        """The manual may leave lines out, but not change them or their order."""
        rest = iter(comparable(output).splitlines())
        for line in comparable(shown).splitlines():
            self.assertTrue(line in rest, f"{line}\nis missing from:\n{output}")

    def test_shell_samples_succeed(self):
        self.write("ring.c", mended_ring())
        for each in samples(language="sh"):
            with self.subTest(f"{each.page}:{each.line}"):
                self.run_commands([line for line in commands_of(each) if not is_excused(line)])

    def test_console_samples_print_what_they_show(self):
        for each in samples(language="console"):
            commands, shown = commands_of(each), re.sub(r"(?m)^\$ .*\n", "", each.text)
            with self.subTest(f"{each.page}:{each.line}"):
                if not any(map(is_excused, commands)):
                    output = self.run_commands(commands, status=int(": error: " in shown))
                    self.assert_shows(output, shown)

    def test_commands_that_are_not_run_name_real_targets_and_options(self):
        commands = [line for each in samples(language="sh|console") for line in commands_of(each)]
        for command in filter(is_excused, commands):
            self.execute("bash", "-nc", command)
            if target := re.fullmatch(r"make ([a-z-]+)", command):
                self.assertIn(f"\n{target[1]}:", text_of("Makefile"))
            if subcommand := re.match(r"pinion (\w+)", command):
                usage = self.pinion(subcommand[1], "--help")
                for option in re.findall(r" (--[a-z-]+)", command):
                    self.assertIn(option, usage, command)

    def test_the_first_example_is_shown_whole(self):
        command, shown = sample("docs/testing.md", "$ pinion check").split("\n", 1)
        self.assertEqual(comparable(self.run_commands([command[2:]], status=1)), comparable(shown))

    def test_the_finding_on_the_front_page(self):
        output = self.run_commands(["pinion check --no-faults examples/faulty/*.c"], status=1)
        self.assert_shows(output, sample("README.md", "examples/faulty/ring.c:"))

    def test_the_list_of_missing_routines(self):
        shown = sample("docs/dialect.md", "not implemented by Pinion")
        calls = "".join(f"{name}();" for name in shown.splitlines()[1].split())
        self.write("driver/driver.c", DRIVER.replace("return", calls + "return"))
        self.assert_shows(self.pinion("check", "driver", status=2), shown)

    def test_c_samples_compile(self):
        sources = [each.name or self.write(f"fragment{number}.c", as_source(each))
                   for number, each in enumerate(samples(language="c"))]
        self.execute("gcc", "-fsyntax-only", "-Wall", "-Werror", "-Wno-unused", "-Wno-multichar",
                     "-fshort-wchar", f"-I{ROOT / 'include'}", *sources)

    def test_machine_files_load(self):
        self.write("boot.c", program("assert(pinion_device(NULL));"))
        self.pinion("cc", "boot.c", "-o", "boot")
        for each in samples(language="ini"):
            with self.subTest(f"{each.page}:{each.line}"):
                self.pinion("run", "--machine", self.write("m.ini", each.text + SIMULATED), "boot")

    @unittest.skipUnless(shutil.which("actionlint"), "Debian has no package of actionlint")
    def test_workflows_are_valid(self):
        self.execute("actionlint", *(each.name for each in samples(language="yaml")),
                     *ROOT.glob(".github/workflows/*"))


class Reference(CommandTest):
    def test_each_option_is_described(self):
        man_page = text_of("docs/pinion.1").replace("\\-", "-")
        for command in "check", "run":
            for option in re.findall(r"--[a-z-]+", self.pinion(command, "--help")):
                self.assertTrue(option in text_of("docs/testing.md"), f"testing.md lacks {option}")
                self.assertTrue(option in man_page, f"pinion.1 lacks {option}")

    def test_the_man_page_is_well_formed_and_has_each_command(self):
        self.assertEqual(self.execute("groff", "-man", "-ww", "-z", ROOT / "docs/pinion.1"), "")
        self.assertEqual(set(re.findall(r"(?m)^\.B ([a-z]+)$", text_of("docs/pinion.1"))),
                         set(re.findall(r"(?m)^  pinion (\w+)", self.pinion("--help"))))


def prose_of(path):
    return FENCE.sub("", path.read_text(encoding="utf-8"))


def anchors_of(path):
    """As GitHub makes them from headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)$", prose_of(path))}


class Links(unittest.TestCase):
    def test_each_relative_link_resolves(self):
        for page in (ROOT / name for name in PAGES):
            prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
            for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(f"{page.name}: {path}#{anchor}"):
                    target = page.parent / unquote(path) if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))


if __name__ == "__main__":
    unittest.main()
