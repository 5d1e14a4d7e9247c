"""Which variations `pinion check` tries: later visits, places behind failures, and the budget."""
import re
import unittest

from command import ONE_MACHINE, CommandTest, program, replays, table

SUBJECT = program("""
    if (MODE("visit")) Loop(atoi(argv[2]));
    if (MODE("fallback")) Fallback();
    if (MODE("retry")) Retry(atoi(argv[2]));
    if (MODE("hang")) Loop(-1);
    if (MODE("many")) {
        void *block = ALLOCATE(8);
        if (block) ExFreePool(block); else Branch(5);
    }
    if (MODE("leaks")) {
        ALLOCATE(1);
        ALLOCATE(2);
        if (!ALLOCATE(3))
            ALLOCATE(4); /* new leak */
    }
""", before="""
    /* Leaks a block if the allocation fails in that turn, and hangs in any if `bad` is -1. */
    static void Loop(int bad)
    {
        for (int turn = 1; turn <= 5; turn++) {
            void *block = ALLOCATE(8); /* loop */
            if (block) ExFreePool(block);
            else if (turn == bad) { pinion_set_faults(0); ALLOCATE(8); }
            else while (bad < 0) pause();
        }
    }
    static void Fallback(void)
    {
        char *table = ALLOCATE(4096); /* large */
        if (!table) table = ALLOCATE(512); /* medium */
        if (!table) table = ALLOCATE(64); /* small */
        *table = 1; /* use */
        ExFreePool(table);
    }
    static void Branch(int levels)
    {
        if (!levels) return ExFreePool(ALLOCATE(8));
        Branch(levels - 1); Branch(levels - 1); Branch(levels - 1); Branch(levels - 1);
        Branch(levels - 1); Branch(levels - 1); Branch(levels - 1);
    }
    static void Retry(int tries)
    {
        char *block = NULL;
        while (!block && tries--) block = ALLOCATE(8);
        *block = 1;
        ExFreePool(block);
    }
""")
TWO_MACHINES = ("--machine", "default", "--machine", "iommu")


class Plan(CommandTest):
    def check(self, *arguments, status=0):
        return self.pinion("check", "t", *arguments, status=status)

    def test_first_second_and_last_visit(self):
        self.build(SUBJECT)
        for turn, ending, words in ((1, "", ""), (2, "@2", " on visit 2"),
                                    (5, "@5", " on its last visit")):
            output = self.check(*ONE_MACHINE, "--", "visit", str(turn), status=1)
            self.assertIn(f"{self.place('t.c', 'loop')}: note: after ExAllocatePool2 was made to "
                          f"fail{words}\n", output)
            self.assertRegex(replays(output)[0], f"--fault [0-9a-f]{{10}}{ending} ")
            self.assertIn("pool-leak", self.replay(output))
        self.assertIn("No faults in 4 runs", self.check(*ONE_MACHINE, "--", "visit", "3"))

    def test_places_and_visits_that_only_failures_reach(self):
        self.build(SUBJECT)
        output = self.check(*ONE_MACHINE, "--", "fallback", status=1)
        self.assertEqual(re.findall(r"(?m)^(\S+): note: (.*after) ", output),
                         [(self.place("t.c", "small"), "after"),
                          (self.place("t.c", "medium"), "which was reached after"),
                          (self.place("t.c", "large"), "which was reached after")])
        self.assertEqual(table(output)["default"], ("fault", "3"))
        replayed = self.replay(output)
        self.assertIn(self.place("t.c", "use"), replayed)
        self.assertEqual(replayed.count("the failure was injected here"), 3)

        output = self.check(*ONE_MACHINE, "--", "retry", "3", status=1)
        self.assertRegex(replays(output)[0], r"--fault (\w+)\+\1@2\+\1@3 ")
        self.assertIn("No faults in 17 runs", self.check(*ONE_MACHINE, "--", "retry", "-1"))

        output = self.check(*ONE_MACHINE, "--", "leaks", status=1)
        self.assertIn("4 faults in 5 runs", output)
        self.assertIn(self.place("t.c", "new leak") + ": error: pool block of 4 bytes", output)
        self.assertNotIn("more from here", output)

    def test_budget_and_hangs_leave_variations_untried(self):
        self.build(SUBJECT)
        output = self.check(*TWO_MACHINES, "--budget", "0", "--", "visit", "1", status=1)
        self.assertIn("5 variations were left untried, for want of a larger --budget", output)

        # Its 7 ** 5 places are more than a run can note.
        output = self.check(*ONE_MACHINE, "--budget", "0", "--", "many", status=3)
        self.assertEqual(table(output)["default"][0], "unproved")

        # What no machine has tried goes first, however many run at a time.
        for jobs in "1", "4":
            output = self.check(*TWO_MACHINES, "--budget", "2", "-j", jobs, "--", "visit", "5",
                                status=1)
            self.assertEqual(table(output),
                             {"default": ("fault", "1"), "iommu": ("clean", "0, with 3 untried")})
        self.assertNotIn("untried", self.check(*TWO_MACHINES, "--budget", "5", "--", "visit", "0"))

        output = self.check(*ONE_MACHINE, "--timeout", "2", "--", "hang", status=1)
        self.assertIn("2 variations were left untried, at places that had led to a hang", output)


if __name__ == "__main__":
    unittest.main()
