"""What `pinion run` says about a bad access to pool, and that its addresses repeat."""
import unittest

from command import CommandTest, program

SUBJECT = program("""
    size_t size = argc > 2 ? strtoul(argv[2], NULL, 0) : 1;
    volatile char *block = ALLOCATE(size); /* allocated */
    PMDL mdl = IoAllocateMdl((char *)block, size, FALSE, FALSE, NULL);
    MmProbeAndLockPages(mdl, KernelMode, IoWriteAccess);
    volatile char *alias = MmGetSystemAddressForMdlSafe(mdl, NormalPagePriority);
    block[0] = block[size - 1] = alias[0] = alias[size - 1] = 1;
    if (MODE("addresses"))
        printf("%llx\\n", MmGetPhysicalAddress((char *)block).QuadPart);
    if (MODE("after")) block[size] = 1; /* after */
    if (MODE("before")) block[-1] = 1; /* before */
    if (MODE("alias")) alias[size] = 1; /* alias */
    MmUnlockPages(mdl);
    IoFreeMdl(mdl);
    ExFreePool((char *)block); /* freed */
    for (int i = 0; i < 100; i++) ExFreePool(ALLOCATE(size));
    if (MODE("stale")) argc = block[0]; /* stale */
    if (MODE("mdl")) argc = mdl->ByteCount; /* mdl */
""")


class Pool(CommandTest):
    def run_mode(self, mode, size, status=1):
        output = self.pinion("run", "t", "--", mode, str(size), status=status)
        if status:
            self.assertIn(self.place("t.c", mode) + ": error: ", output)
        return output

    def assert_note(self, output, mark):
        self.assertRegex(output, rf"{self.place('t.c', mark)}: note: .*{mark} here")

    def test_accesses(self):
        """MM-5"""
        self.build(SUBJECT)
        for size in 13, 8192:
            with self.subTest(size=size):
                self.assertEqual(self.run_mode("none", size, status=0), "")
                for mode in "after", "before":
                    output = self.run_mode(mode, size)
                    self.assertIn("outside the buffer", output)
                    self.assert_note(output, "allocated")
                output = self.run_mode("stale", size)
                self.assertIn("use after free", output)
                self.assert_note(output, "allocated")
                self.assert_note(output, "freed")
        self.assertIn("use after free", self.run_mode("mdl", 13))

        output = self.run_mode("alias", 13)
        self.assertIn("outside the buffer", output)
        self.assert_note(output, "allocated")

        first = self.run_mode("addresses", 13, status=0)
        self.assertEqual(self.run_mode("addresses", 13, status=0), first)


if __name__ == "__main__":
    unittest.main()
