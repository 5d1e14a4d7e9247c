"""`pinion check` fails each place on each machine, reports a fault once, and can replay it."""
import unittest

from command import ONE_MACHINE, PRELUDE, CommandTest, program, replays, table

LEAKS_ON_FAILURE = program("Start();", before="""
    static void Start(void)
    {
        void *ring = ALLOCATE(64); /* ring */
        if (!ring)
            return;
        void *pool = ALLOCATE(32); /* pool */
        if (!pool)
            return;
        ExFreePool(pool);
        ExFreePool(ring);
    }
""")


class Sweep(CommandTest):
    def test_clean_program_has_each_place_failed(self):
        self.write("t.c", program("""
            for (int i = 0; i < 5; i++) {
                void *one = ALLOCATE(8), *other = ALLOCATE(8);
                if (one) ExFreePool(one);
                if (other) ExFreePool(other);
                if (!one || !other) return 1;
            }
        """))
        rows = table(self.pinion("check", "t.c"))
        self.assertEqual(next(iter(rows)), "default")
        self.assertLessEqual({"nolowmem", "iommu", "fragmented", "numa", "late"}, set(rows))
        self.assertFalse({"legacy", "read-sink"} & set(rows))
        self.assertEqual(set(rows.values()), {("clean", "2")})

    def test_fault_on_a_failure_path_is_reported_once_and_replays(self):
        self.write("t.c", LEAKS_ON_FAILURE)
        for compiler in "clang", "gcc":
            with self.subTest(compiler):
                self.environment["PINION_CC"] = compiler
                output = self.pinion("check", "t.c", status=1)
                del self.environment["PINION_CC"]
                error = self.place("t.c", "ring") + ": error: "
                self.assertEqual(output.count(error), 1)
                self.assertIn(self.place("t.c", "pool") + ": note: after ExAllocatePool2", output)
                self.assertRegex(output, r"seen on: default .*iommu")
                self.assertIn(error, self.replay(output))

    def test_no_faults_and_with(self):
        output = self.pinion("check", "--no-faults", "--machine", "iommu", "--machine", "numa",
                             "--with", "ram=1T", self.write("t.c", LEAKS_ON_FAILURE))
        self.assertEqual(list(table(output)), ["iommu,ram=1T", "numa,ram=1T"])
        self.assertIn("No faults in 2 runs", output)

    def test_replay_survives_awkward_words(self):
        name = self.write("my driver's/é $x.c", "#ifdef NEEDED\n" + LEAKS_ON_FAILURE.replace(
            "Start();", r'if (!strcmp(argv[1], "a\n\033;b") && !*argv[2]) Start();') + "#endif\n")
        self.write("a board.ini", "[machine]\nram = 8G\n")
        output = self.pinion("check", "--machine", "a board.ini", "-DNEEDED=(1)", name, "--",
                             "a\n\033;b", "", status=1)
        self.assertNotIn("\033", output)
        self.assertIn(self.place(name, "ring") + ": error: ", self.replay(output))

    def test_fault_of_the_plain_run_is_attributed_to_it(self):
        self.write("t.c", program("""
            ExFreePool(&argc); /* bad */
            void *block = ALLOCATE(8);
            if (block) ExFreePool(block);
        """))
        output = self.pinion("check", "t.c", status=1)
        self.assertEqual(output.count(": error: "), 1)
        self.assertNotIn("--fault", replays(output)[0])
        self.assertNotIn("inject", output)
        self.assertEqual(table(output)["default"], ("fault", "1"))

    def test_fault_on_one_machine_only(self):
        self.write("t.c", program("""
            void *block = ALLOCATE(8);
            if (block && strstr(getenv("PINION_MACHINE"), "iommu")) return 3;
            if (block) ExFreePool(block);
        """))
        output = self.pinion("check", "t.c", status=1)
        self.assertEqual([name for name, row in table(output).items() if row[0] == "fault"],
                         ["iommu"])
        self.replay(output, status=3)

    def test_leaks_through_one_helper_stay_apart(self):
        self.write("t.c", program("Get();\nGet();",
                                  before="static void *Get(void) { return ALLOCATE(8); }"))
        self.assertIn("2 faults", self.pinion("check", *ONE_MACHINE, "t.c", status=1))

    def test_unchecked_allocation(self):
        self.write("t.c", program("""
            int *block = ALLOCATE(64);
            block[3] = 1; /* use */
            ExFreePool(block);
        """))
        output = self.pinion("check", *ONE_MACHINE, "t.c", status=1)
        self.assertRegex(output, self.place("t.c", "use") + r": error: .*\[null-dereference")
        self.assertIn("1 fault in", output)

    def test_run_that_proves_little_says_so(self):
        self.build(PRELUDE + """int main(int argc, char **argv) {
            if (MODE("own")) { pinion_boot("numa"); pinion_shutdown(); }
        }""")
        self.assertIn("never booted", table(self.pinion("check", "t", status=3))["default"][1])
        rows = table(self.pinion("check", "t", "--", "own"))
        self.assertIn("booted its own machine, 'numa'", rows["iommu"][1])
        self.assertEqual(rows["numa"], ("clean", "0"))

    def test_place_that_is_not_reached_again_is_not_counted(self):
        self.write("t.c", program('if (!getenv("PINION_FAULT")) ExFreePool(ALLOCATE(8));'))
        self.environment["PINION_FAULT"] = "left-over"
        self.assertIn("0 of 1", self.pinion("check", *ONE_MACHINE, "t.c"))


if __name__ == "__main__":
    unittest.main()
