"""Runs are forked from a server, and each is still a process of its own with its own settings."""
import os
import unittest

from command import CommandTest, program

SUBJECT = program("""
    void *block = ALLOCATE(8);
    if (block) ExFreePool(block);
    if (block && MODE("kill")) kill(getppid(), SIGKILL), pause();
""", before=r"""
    #include <sys/auxv.h>
    /* The kernel gives each exec its own random bytes. */
    __attribute__((constructor)) static void Note(void)
    {
        FILE *log = fopen("log", "a");
        fprintf(log, "%lx %d %s %d\n", *(long *)getauxval(AT_RANDOM), getpgrp() == getpid(),
                getenv("PINION_MACHINE"), getenv("PINION_FAULT") != NULL);
        fclose(log);
    }
""")
CHECK = ("check", "-j", "1", "--machine", "default", "--machine", "iommu")
RUNS = [["1", machine, varied] for varied in "01" for machine in ("default", "iommu")]


class ForkServer(CommandTest):
    def count_execs(self):
        log = self.folder / "log"
        lines = [line.split() for line in log.read_text().splitlines()]
        log.unlink()
        self.assertEqual([line[1:] for line in lines], RUNS)
        return len({line[0] for line in lines})

    def test_one_exec_serves_all_runs_unless_a_script_wraps_it(self):
        self.pinion(*CHECK, self.build(SUBJECT))
        self.assertEqual(self.count_execs(), 1)

        os.chmod(self.folder / self.write("wrapper", "#!/bin/sh\nexec ./t\n"), 0o755)
        self.pinion(*CHECK, "wrapper")
        self.assertEqual(self.count_execs(), 4)

        # A run dies with its server, and the next one starts another.
        output = self.pinion(*CHECK, "t", "--", "kill", status=1)
        self.assertIn("the program got a signal: Killed", output)
        self.assertEqual(self.count_execs(), 3)


if __name__ == "__main__":
    unittest.main()
