"""A known finding is suppressed by rule and function, stays in sight, and hides no other."""
import unittest

from command import ONE_MACHINE, program
from reports import ALL_REPORTS, ReportTest, text_of

SOURCE = program("""
    if (MODE("leaks"))
        Other();
    if (MODE("leak") || MODE("leaks") || MODE("killed"))
        Known();
    if (MODE("killed"))
        Misuse(), raise(SIGKILL);
    if (MODE("own"))
        pinion_shutdown(), pinion_boot("iommu"), Known(), exit(pinion_shutdown() != 1);
    if (argc > 2)
        Die(argv[2]);
    if (pinion_shutdown() || pinion_take_findings(NULL))
        return 3;
""", """
    static void *Helper(void) { return ALLOCATE(16); }
    static void Known(void) { Helper(); }
    static void Other(void) { Helper(); }
    static void Misuse(void) { ExFreePool(NULL); }
    static void Die(const char *rule)
    {
        volatile int zero = 0;
        char *volatile heap = malloc(1);

        if (strcmp(rule, "null-dereference") == 0)
            *(volatile int *)(size_t)zero = 1;
        if (strcmp(rule, "bad-access") == 0)
            heap[1] = 1;
        if (strcmp(rule, "sanitizer-report") == 0)
            free(heap), free(heap);
        if (strcmp(rule, "undefined-behavior") == 0)
            zero = 1 / zero;
        __builtin_trap();
    }
""")


class Suppress(ReportTest):
    def check(self, layers, *arguments, status=0):
        return self.pinion("check", *ONE_MACHINE, "--no-faults", *ALL_REPORTS, "--with", layers,
                           "t", "--", *arguments, status=status)

    def test_findings(self):
        self.build(SOURCE)
        # This is the stored format, as an editor on Windows saves it.
        self.write("known.ini", "\ufeff[suppress]\r\npool-leak = Gone ; fixed since\r\n"
                   "pool-leak = Known\r\n")
        output = self.check("known.ini", "leak")
        self.assertRegex(output, r"^t.c:\d+: suppressed: pool block .*\[pool-leak")
        self.assertIn("known.ini:2: nothing was suppressed: no pool-leak in Gone", output)
        self.assertNotIn("known.ini:3", output)
        self.assertIn("No faults in 1 run on 1 machine; 1 finding suppressed.", output)
        self.assertIn("suppressed: pool block", self.junit().find(".//system-out").text)
        self.assertEqual((self.sarif()["results"], self.sarif()["properties"]["suppressed"]),
                         ([], 1))
        self.assertIn("known.ini:3", text_of(self.html().find(".//article")))
        self.assertIn("suppressed: pool block",
                      self.pinion("run", "--with", "known.ini", "t", "--", "leak"))

        output = self.check("known.ini", "leaks", status=1)
        self.assertIn("(Other)", output)
        self.assertIn("1 fault in 1 run on 1 machine; 1 finding suppressed.", output)
        self.assertIn("1 finding suppressed", self.check("known.ini", "own"))
        self.check("suppress.0xc4/62=Known", "leak")
        for near_miss in "pool-leak=Know", "pool-leak=Known2", "pool-leak=known", "leak=Known":
            self.assertIn("1 fault", self.check(f"suppress.{near_miss}", "leak", status=1))

        output = self.check("suppress.pool-bad-free=Misuse", "killed", status=1)
        self.assertIn("[fatal-signal]", output)

    def test_crashes_and_sanitizer_reports(self):
        self.build(SOURCE)
        for rule in ("null-dereference", "bad-access", "sanitizer-report", "undefined-behavior",
                     "fatal-signal"):
            with self.subTest(rule):
                self.assertIn(f"[{rule}", self.check(f"suppress.{rule}=Known", "-", rule, status=1))
                output = self.check(f"suppress.{rule}=Die", "-", rule)
                self.assertIn("; 1 finding suppressed.", output)
                self.assertIn("a suppressed fault ended", output)
                self.assertEqual(self.junit().get("skipped"), "1")

    def test_crash_after_an_injected_failure(self):
        self.write("t.c", program("char *block = ALLOCATE(8);\n*block = 1;\nExFreePool(block);"))
        output = self.pinion("check", *ONE_MACHINE, "--with", "suppress.null-dereference=main",
                             "t.c")
        self.assertRegex(output, "clean +1, and a suppressed fault ended 1 of those runs")

    def test_cpp_functions_go_by_their_bare_names(self):
        self.write("t.cpp", program("net::Ring().Create(); Make(net::Ring()); Grow(1);", """
            namespace net { struct Ring { void Create() const { ALLOCATE(1); } }; }
            static void Make(net::Ring) { ALLOCATE(2); }
            template <class T> void Grow(T) { ALLOCATE(3); }
        """))
        names = "Ring", "Create", "Make", "Grow"
        layers = ",".join(f"suppress.pool-leak={name}" for name in names)
        output = self.pinion("check", *ONE_MACHINE, "--no-faults", "--with", layers, "t.cpp")
        self.assertIn("3 findings suppressed", output)
        self.assertIn("no pool-leak in Ring", output)

    def test_mistakes_are_refused(self):
        self.write("t.c", "#error built\n")
        cases = {
            "[suppress]\npool-leek = F": "known.ini:2: unknown rule .* 'pool-leak'",
            "[suppress]\nfatal-signl = F": "known.ini:2: unknown rule .* 'fatal-signal'",
            "[suppress]\npool-leak =": "known.ini:2: .* one function",
            "[suppress]\npool-leak = Ring*": "known.ini:2: .* one function",
            "[supress]": r"known.ini:1: .* nearest is \[suppress\]",
            "[suppress]\n" + "leak = F\n" * 1025: "known.ini:1026: .* at most 1024",
        }
        for text, message in cases.items():
            with self.subTest(message):
                output = self.pinion("check", "--with", self.write("known.ini", text), "t.c",
                                     status=2)
                self.assertRegex(output, rf"^pinion: {message}.*\n$")


if __name__ == "__main__":
    unittest.main()
