"""`pinion doctor`, on whatever host this is. guest/vfio_test.py shows it devices."""
import os
import shutil
import unittest

from command import PINION, CommandTest, program

ABSENT = "ffff:ff:1f.7"


class Doctor(CommandTest):
    def use_compiler(self, script):
        os.chmod(self.folder / self.write("cc", f"#!/bin/sh\n{script}\n"), 0o755)
        self.environment["PINION_CC"] = "./cc"

    def test_a_host_that_builds_passes_whatever_devices_it_has(self):
        output = self.pinion("doctor")
        self.assertRegex(output, r"ok +\S+ builds a program with ASan and UBSan, and it runs")
        self.assertIn("it compiles C++ too", output)
        for subject in "IOMMU", "RDMA adapters", "lock", "huge page":
            self.assertIn(subject, output)
        self.assertNotIn("\n  no ", output)

    def test_no_compiler(self):
        self.environment["PATH"] = str(self.folder)
        self.assertIn("no    cannot find a compiler: install clang or gcc",
                      self.pinion("doctor", status=1))

    def test_a_compiler_without_sanitizers(self):
        self.use_compiler("echo 'cannot find libasan' >&2; exit 1")
        output = self.pinion("doctor", status=1)
        self.assertIn("./cc cannot build a program with ASan and UBSan; install", output)
        self.assertIn("| cannot find libasan", output)

    def use_compiler_that_makes(self, program_name):
        """It has no C++."""
        self.use_compiler(f'while [ "$1" != -o ]; do shift || exit 1; done\n'
                          f'cp {shutil.which(program_name)} "$2"')

    def test_a_program_that_does_not_run(self):
        self.use_compiler_that_makes("false")
        self.assertIn("does not run; lift any `ulimit -v`", self.pinion("doctor", status=1))

    def test_a_missing_device_fails_only_when_it_is_named(self):
        self.use_compiler_that_makes("true")
        self.assertIn("note  it cannot compile C++", self.pinion("doctor"))
        self.assertIn(f"no    {ABSENT}: the host has no such PCI device",
                      self.pinion("doctor", ABSENT.upper(), status=1))

    def test_a_low_locked_memory_limit(self):
        self.use_compiler_that_makes("true")
        as_user = ["setpriv", "--bounding-set=-ipc_lock"] if os.geteuid() == 0 else []
        output = self.execute("prlimit", "--memlock=32768", *as_user, PINION, "doctor")
        self.assertRegex(output, "note +a process may lock only 32 KiB.*raise `ulimit -l`")

    def test_usage(self):
        self.assertIn("usage: pinion doctor", self.pinion("doctor", "--help"))
        for word in "eth0", "off", "../..":
            self.assertIn(f"takes PCI addresses such as 0000:00:04.0, not '{word}'",
                          self.pinion("doctor", word, status=2))

    def test_check_says_the_same_before_it_builds(self):
        source = self.write("t.c", program("this does not compile"))
        output = self.pinion("check", "--with", f"nic0.vfio={ABSENT}", source, status=2)
        self.assertRegex(output, rf"\Apinion: {ABSENT}: the host has no such PCI device.*\n\Z")


if __name__ == "__main__":
    unittest.main()
