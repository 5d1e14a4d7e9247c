"""A program under `pinion check` cannot outlive it, flood it, or control its terminal."""
import contextlib
import os
import pty
import signal
import subprocess
import time
import unittest

from command import ONE_MACHINE, PINION, TIMEOUT, CommandTest, program

# Three processes that ignore polite signals, one of them outside the process group.
STUBBORN = program(r"""
    signal(SIGABRT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    alarm(100);
    if (fork() == 0) {
        if (fork() == 0) setsid();
        alarm(100);
    }
    FILE *ids = fopen("ids", "a");
    fprintf(ids, "%d\n", getpid());
    fclose(ids);
    for (;;) pause();
""")

# Three processes again, and a temporary file such as a compiler makes.
SLOW_COMPILER = """#!/bin/sh
case "$*" in *t.c*) ;; *) exec gcc "$@" ;; esac
mktemp >/dev/null
sleep 100 &
first=$!
sleep 100 &
echo $$ $first $! >>ids
wait
"""


class Containment(CommandTest):
    def process_ids(self):
        path = self.folder / "ids"
        return [int(word) for word in path.read_text().split()] if path.exists() else []

    def assert_all_ended(self):
        self.assertEqual(len(self.process_ids()), 3)
        self.assertEqual([i for i in self.process_ids() if os.path.exists(f"/proc/{i}")], [])
        self.assertEqual(list(self.temporary.iterdir()), [])

    def start(self, *arguments, **options):
        # Tests that run in the background may have been told to ignore these signals.
        process = subprocess.Popen(["env", "--default-signal=INT,HUP", PINION, *arguments],
                                   cwd=self.folder, env=self.environment, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)
        return process

    def on_terminal(self, *arguments):
        ours, theirs = pty.openpty()
        self.start(*arguments, stdout=theirs, stderr=theirs)
        os.close(theirs)
        output = b""
        # Reading fails once the command has closed its end.
        with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                output += chunk
        return output.decode()

    def test_hang_is_killed_with_all_that_it_started(self):
        output = self.pinion("check", *ONE_MACHINE, "--timeout", "1", self.build(STUBBORN),
                             status=1)
        self.assertIn("[hang]", output)
        self.assertIn("--timeout 1 ", output)
        self.assert_all_ended()

    def interrupt(self, number, *arguments):
        process = self.start(*arguments)
        deadline = time.monotonic() + TIMEOUT
        while len(self.process_ids()) < 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        process.send_signal(number)
        self.assertEqual(process.wait(TIMEOUT), -number)
        self.assert_all_ended()
        (self.folder / "ids").unlink()

    def test_interrupt_leaves_nothing(self):
        self.build(STUBBORN)
        for command, number in (("check", signal.SIGINT), ("check", signal.SIGHUP),
                                ("run", signal.SIGTERM)):
            with self.subTest(command, signal=number):
                self.interrupt(number, command, *ONE_MACHINE, "t")

    def test_interrupting_the_build_leaves_nothing(self):
        compiler = self.write("slow-gcc", SLOW_COMPILER)
        (self.folder / compiler).chmod(0o755)
        self.environment["PINION_CC"] = str(self.folder / compiler)
        self.interrupt(signal.SIGINT, "check", self.write("t.c", program("")))

    def test_output_is_bounded_and_stays_text(self):
        self.build(program(r"""
            for (int i = 0; i < 200000; i++) printf("%099d\n", i);
            fwrite("\033]0;title\a \0 \xc2\x9b \xff \r é\n", 1, 23, stdout);
            return 1;
        """))
        output = self.pinion("check", *ONE_MACHINE, "t", status=1)
        self.assertLess(len(output), 4000)
        self.assertIn(r"| \x1b]0;title\x07   \xc2\x9b \xff \x0d é", output)

    def test_colour_and_progress_only_on_a_terminal(self):
        check = ("check", *ONE_MACHINE, self.build(program("")))
        self.assertNotRegex(self.pinion(*check), "[\033\r]")
        self.assertRegex(self.on_terminal(*check), "(?s)running: 1 of 1.*\033\\[1;32mclean")
        self.environment["NO_COLOR"] = "1"
        output = self.on_terminal(*check)
        self.assertIn("running: 1 of 1", output)
        self.assertNotIn("\033", output)


if __name__ == "__main__":
    unittest.main()
