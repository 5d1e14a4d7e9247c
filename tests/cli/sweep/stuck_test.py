"""Runs that cannot end are reported at their cause, and with no wait for the time limit."""
import shutil
import unittest
from pathlib import Path

from command import ONE_MACHINE, CommandTest, program

PLAIN = (*ONE_MACHINE, "--no-faults")


class Stuck(CommandTest):
    def test_a_lost_request_has_where_it_was_queued_and_passed_over(self):
        shutil.copy(Path(__file__).with_name("lost.c"), self.folder)
        self.pinion("cc", "-fsanitize=address", "lost.c", "-o", "lost")
        for mode, rule, queued, passed in (
                ("kept", "irp-never-completed", "keep", "look"),
                ("polled", "irp-never-completed", "keep", "look"),
                ("forwarded", "irp-never-completed", "forward", "find"),
                ("list", "ndis-never-completed", "keep", "look"),
                ("buffer", "ndis-never-completed", "keep", "look"),
                ("oid", "ndis-never-completed", "keep", "look"),
                ("ndk", "ndk-result-never-taken", "post", "poll")):
            with self.subTest(mode):
                output = self.pinion("check", *PLAIN, "lost", "--", mode, status=1)
                self.assertIn(f"[{rule}", output)
                self.assertRegex(output, rf"{self.place('lost.c', queued)}: .* was (queued|posted)")
                self.assertIn(f"{self.place('lost.c', passed)}: note: it was last passed over",
                              output)


class Loops(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copy(Path(__file__).with_name("loops.c"), self.folder)

    def assert_hang(self, loop, *inputs, source="loops.c"):
        with self.subTest(loop):
            output = self.pinion("check", *PLAIN, *inputs, "--", loop, status=1)
            self.assertIn(f"{self.place(source, loop)}: error: this loop has polled", output)

    def assert_ends(self, loop, *inputs):
        with self.subTest(loop):
            self.pinion("check", *PLAIN, *inputs, "--", loop)

    def test_one_that_cannot_end_is_a_hang_at_its_line(self):
        for loop in ("asks", "counts", "stalls", "allocates", "wraps", "watches_the_clock",
                     "retries"):
            self.assert_hang(loop, "loops.c")

    def test_one_that_will_end_is_left_to(self):
        for loop in ("gives_up", "counts_down", "tests_a_bit", "awaits_a_model", "walks", "shifts"):
            self.assert_ends(loop, "loops.c")

    def test_so_is_one_whose_end_no_hook_can_see(self):
        for loop in ("counts_in_a_double", "soaks", "reads_a_file", "drains"):
            self.assert_ends(loop, "loops.c")

    def test_no_orders_are_tried_after_a_hang(self):
        output = self.pinion("check", *ONE_MACHINE, "loops.c", "--", "has_company", status=1)
        self.assertIn(f"{self.place('loops.c', 'has_company')}: error: this loop has", output)
        self.assertNotIn("orders of the threads", output)

    def test_those_of_a_test_are_judged_too(self):
        (self.folder / "loops.c").rename(self.folder / "loops_test.c")
        self.write("driver.c", "#include <ntddk.h>\nint version(void) { return 1; }\n")
        self.assert_hang("stalls", ".", source="loops_test.c")
        self.assert_ends("gives_up", ".")

    def test_a_test_may_have_assembly_that_only_clang_takes(self):
        self.write("driver.c", "#include <ntddk.h>\nint version(void) { return 1; }\n")
        self.write("a_test.c", program('__asm__("nop // a comment");'))
        self.pinion("check", *PLAIN, "driver.c", "a_test.c")

    def test_those_that_gcc_compiled_are_judged_too(self):
        self.environment["PINION_CC"] = "gcc"
        output = self.pinion("check", *ONE_MACHINE, "loops.c", "--", "stalls", status=1)
        self.assertIn("error: this loop has polled", output)
        self.assert_ends("gives_up", "loops.c")
        self.assert_ends("counts_in_a_double", "loops.c")

    def test_those_of_a_built_program_are_judged_too(self):
        self.pinion("cc", "-fsanitize=address", "loops.c", "-o", "plain")
        self.assert_hang("asks", "plain")
        self.assert_hang("stalls", "plain")
        # Here the count is in a register.
        self.pinion("cc", "-fsanitize=address", "-O2", "loops.c", "-o", "optimised")
        self.assert_ends("tests_a_bit", "optimised")


if __name__ == "__main__":
    unittest.main()
