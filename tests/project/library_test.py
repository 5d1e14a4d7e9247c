"""The headers and libraries, as a user's own build meets them."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "include"
LIST_ROUTINES = ROOT / "scripts/list-routines"
LIB = Path(os.environ["PINION"]).parents[1] / "lib"
STRICT = ["-Wall", "-Wextra", "-Werror", f"-I{INCLUDE}"]


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def exported_by(*nm_arguments):
    listing = output_of("nm", "--defined-only", "--extern-only", *nm_arguments)
    return set(re.findall(r"(?m)^\w+ [^A] (\w+)", listing))  # A: the name of a version


class Headers(unittest.TestCase):
    def test_each_compiles_alone_as_c_and_cpp(self):
        # The packing headers work only in pairs.
        headers = [str(path) for path in INCLUDE.rglob("*.h")
                   if not re.match(r"pshpack|poppack", path.name)]
        with tempfile.TemporaryDirectory() as folder:
            sources = [Path(folder, f"{number}.c") for number in range(len(headers))]
            for source, header in zip(sources, headers):
                source.write_text(f'#include "{header}"\n')
            for compiler in ("gcc", "clang"):
                for language in ("c", "c++"):
                    with self.subTest(compiler=compiler, language=language):
                        result = subprocess.run(
                            [compiler, *STRICT, "-fsyntax-only", "-x", language, *sources],
                            capture_output=True, text=True)
                        self.assertEqual((result.returncode, result.stderr), (0, ""))


class Libraries(unittest.TestCase):
    def test_only_what_the_headers_declare_is_exported(self):
        words = set()
        for header in INCLUDE.rglob("*.h"):
            words.update(re.findall(r"\w+", header.read_text()))
        shared = exported_by("--dynamic", LIB / "libpinion.so")
        self.assertIn("pinion_boot", shared)
        self.assertEqual(shared - words, set())
        self.assertEqual(exported_by(LIB / "libpinion.a"), shared)

    def test_the_list_of_exports_is_current(self):
        result = subprocess.run([ROOT / "scripts/update-exports", "--check"],
                                capture_output=True, text=True)
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_each_export_has_the_version_that_its_list_gives(self):
        for library in LIB.glob("*.so"):
            script = (ROOT / f"cmake/{library.stem}.map").read_text()
            listed = {f"{name}@@{version}"
                      for version, names in re.findall(r"(?ms)^(\S+) {$(.*?)^}", script)
                      for name in re.findall(r"(\w+);", names)}
            listing = output_of("nm", "--dynamic", "--defined-only", library)
            self.assertEqual(set(re.findall(r"(?m)^\w+ [^A] (\S+)", listing)), listed)

    def test_the_page_of_routines_is_current(self):
        page = (ROOT / "docs/implemented.md").read_text(encoding="utf-8")
        self.assertTrue(output_of(LIST_ROUTINES) == page,
                        "docs/implemented.md is stale: run `make docs`")

    def test_that_page_is_made_of_exactly_what_is_exported(self):
        listed = set(output_of(LIST_ROUTINES, "--linked").split())
        self.assertEqual(listed, exported_by("--dynamic", LIB / "libpinion.so")
                         | exported_by("--dynamic", LIB / "libpinion_san.so"))

    def test_no_library_is_looked_for_in_the_working_folder(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "libinih.so.1").write_text("not a library")
            result = subprocess.run([os.environ["PINION"], "machines"], cwd=folder,
                                    capture_output=True, text=True)
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_the_static_library_reports_the_drivers_line(self):
        with tempfile.TemporaryDirectory() as folder:
            source, program = Path(folder, "driver.c"), Path(folder, "driver")
            source.write_text(
                "#include <pinion.h>\n"
                "int report(void) { return 0; } /* a name that Pinion also has */\n"
                "int main(void) { pinion_boot(NULL);\n"
                "ExAllocatePool2(POOL_FLAG_PAGED, 8, 'kaeL');\n"
                "return (int)pinion_shutdown() + report(); }\n")
            output_of("gcc", "-g", "-Wno-multichar", f"-I{INCLUDE}", source, LIB / "libpinion.a",
                      "-linih", "-o", program)
            result = subprocess.run([program], cwd=folder, capture_output=True, text=True)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"\Adriver\.c:4: error: pool block of 8 bytes")


if __name__ == "__main__":
    unittest.main()
