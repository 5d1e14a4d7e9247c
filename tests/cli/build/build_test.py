"""`pinion cc` serves as CC, and `check` and `run` take the usual build options."""
import unittest

from command import ONE_MACHINE, PINION, CommandTest, program

DRIVER = """\
#include <ntddk.h>
_Static_assert(sizeof(L'x') == 2, "wide characters are as on Windows");
ULONG Tag(void) { return 'gaT1'; }
"""
USER = program("assert(Tag() == 'gaT1');", before="ULONG Tag(void);")


class Compiler(CommandTest):
    def test_each_stage_works_without_a_warning(self):
        self.write("driver.c", DRIVER)
        self.write("t.c", USER)
        for compiler in "clang", "gcc":
            with self.subTest(compiler):
                self.environment["PINION_CC"] = compiler
                for line in ("-c -fPIC driver.c", "-S driver.c", "-fsyntax-only driver.c",
                             "-shared driver.o -o libdriver.so", "t.c ./libdriver.so -o t"):
                    self.assertEqual(self.pinion("cc", "-Werror", *line.split()), "")
                self.execute("./t")
                self.assertIn("ExAllocatePool2", self.pinion("cc", "-Werror", "-E", "driver.c"))
                self.assertIn("version", self.pinion("cc", "-v"))

    def test_as_cc_for_make(self):
        self.write("t.c", program(""))
        self.environment["CC"] = f"'{PINION}' cc"
        self.execute("make", "t")
        self.execute("./t")

    def test_prefers_clang_and_names_a_missing_compiler(self):
        self.assertIn("clang", self.pinion("cc", "--version"))
        self.environment["PINION_CC"] = "no-such-cc"
        self.assertIn("no-such-cc", self.pinion("cc", "--version", status=2))

    def test_what_windows_code_assumes_is_not_reported(self):
        self.write("t.c", program("""
            _Alignas(4) char bytes[8] = {0};
            char *nothing = NULL;
            int big = 0x7fffffff;
            *(int *)(bytes + 1) = (big + argc) ^ (big << 4);
            memcpy(bytes, nothing, argc - 1);
            assert(nothing + argc == (char *)1);
        """))
        for compiler in "clang", "gcc":
            self.environment["PINION_CC"] = compiler
            self.pinion("check", *ONE_MACHINE, "t.c")

    def test_build_options(self):
        self.write("lib/driver.c", DRIVER)
        self.pinion("cc", "-shared", "-fPIC", "lib/driver.c", "-o", "lib/libdriver.so")
        self.write("inc/config.h", "#if ANSWER != 42\n#error no macro\n#endif\n")
        self.write("old/broken.c", "#error excluded\n")
        self.write("t.c", '#include "config.h"\n' + USER)
        self.pinion("check", *ONE_MACHINE, "-Iinc", "-D", "ANSWER=42", "t.c", "old/broken.c",
                    "inc/config.h", "--exclude", "old", "-L", "lib", "-ldriver")


if __name__ == "__main__":
    unittest.main()
