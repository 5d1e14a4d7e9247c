"""The driver has Windows' `long` and enumerations, and its test agrees with it about them."""
import unittest
from pathlib import Path

from command import PINION, CommandTest, program

TYPES = r"""
#include <ntddk.h>
#define u32 unsigned long
#define NARROW(n) n##UL
#define SIGNED(n) n ## L
#define WIDE(text) L##text
#define JOIN(a, b) a##b
#define LAST long
int Next;
struct descriptor { unsigned long long address; u32 length; unsigned short flags, next; };
C_ASSERT(sizeof(struct descriptor) == 16 && sizeof(LAST) == 4 && sizeof(long unsigned int) == 4);
C_ASSERT(sizeof(long const long) == 8 && sizeof(long double) > 4 && sizeof(1.5e+1L) > 4);
C_ASSERT(sizeof 1L == 4 && sizeof 1lu == 4 && sizeof 1LL == 8 && sizeof 0x100000000L == 8);
C_ASSERT(sizeof NARROW(1) == 4 && sizeof SIGNED(1) == 4 && sizeof JOIN(1, UL) == 4);
C_ASSERT((0x540001234 & ~0xFFFUL) == 0x40001000 && sizeof WIDE("long") == 10);
unsigned long long Wide;
ULONG64 *ToWide = &Wide;
unsigned long Narrow;
ULONG *ToNarrow = &Narrow;

typedef enum _SPEED SPEED;
struct port { SPEED speed; };
enum _SPEED { Slow, Fast };
typedef enum { Top = 0x80000000 } FLAGS;
C_ASSERT((LONGLONG)(SPEED)-1 < 0 && sizeof(FLAGS) == 4 && Top < 0);
#ifdef __cplusplus
enum Small : UCHAR { Tiny };
C_ASSERT(sizeof(enum Small) == 1 && sizeof 1'000UL == 4);
#endif
"""

RING = """
#ifdef _MSC_VER
#pragma pack(push, 1)
#endif
struct ring { char kind; unsigned long size; };
#pragma pack()
unsigned long RingSize(void), Sum(long Value);
"""


class Integers(CommandTest):
    def test_in_c_and_cxx(self):
        for name in "d.c", "d.cpp":
            self.assertEqual(self.pinion("cc", "-fsyntax-only", self.write(name, TYPES)), "")

    def test_pinions_and_the_systems_headers_are_never_the_drivers(self):
        self.write("d.c", "#include <ntddk.h>\n#include <stdint.h>\n"
                          "C_ASSERT(sizeof(LONGLONG) == 8 && sizeof(int64_t) == 8);\n")
        self.pinion("cc", "-fsyntax-only", f"-I{Path(PINION).parents[1]}/include/pinion",
                    "-I/usr/include", "-I/usr/include/x86_64-linux-gnu", "d.c")

    def test_gcc_refuses_what_it_would_get_wrong(self):
        self.environment["PINION_CC"] = "gcc"
        for line in "long A;", "int A = 1UL;", "typedef enum { A } B;":
            self.write("d.c", f"#include <ntddk.h>\n{line}\n")
            self.assertRegex(self.pinion("cc", "-c", "d.c", status=2), r"d.c:2: gcc cannot.*clang")
        self.write("d.c", "#include <ntddk.h>\nlong long A = 1LL;\nenum { B };\n")
        self.pinion("cc", "-fsyntax-only", "d.c")

    def test_a_test_keeps_the_hosts_long_and_agrees_with_the_driver(self):
        self.write("inc/ring.h", RING)
        self.write("sys/d.c", '#include <ntddk.h>\n#include "ring.h"\n'
                              "ULONG RingSize(void) { return sizeof(struct ring); }\n")
        self.write("sys/sum.c", "unsigned long Sum(long Value) { return Value + sizeof Value; }\n")
        self.write("test/helper.h", "#include <ntddk.h>\ntypedef long host_long;\n")
        self.write("test/t.c", program(
            "assert(sizeof(long) == 8 && sizeof(host_long) == 8);\n"
            "assert(sizeof(struct ring) == 5 && RingSize() == 5 && Sum(1) == 5);",
            '#include "helper.h"\n#include "ring.h"'))
        self.assertEqual(self.pinion("run", "-Iinc", "sys", "test"), "")
        for source in "sys/d.c", "sys/sum.c", "test/t.c":
            self.pinion("cc", "-Iinc", "-c", source)
        self.pinion("cc", "d.o", "sum.o", "t.o", "-o", "t")
        self.execute("./t")

    def test_driver_code_that_a_test_includes_keeps_its_dialect(self):
        self.write("d.c", """
            #include <ntddk.h>
            #if !defined(_WIN32) || defined(__linux__)
            #error not as a driver
            #endif
            #define NAME(x) L#x
            static void Print(char *To) { sprintf(To, "%ld %ws %d", -1L, NAME(a), (int)sizeof 1L); }
        """)
        self.write("t.c", program('char text[16];\nPrint(text);\n'
                                  'assert(!strcmp(text, "-1 a 4") && sizeof 1L == 8);',
                                  '#include "d.c"'))
        self.assertEqual(self.pinion("run", "t.c"), "")


class Kinds(CommandTest):
    def macros(self, text, *flags):
        return self.pinion("cc", "-E", "-dM", *flags, self.write("s.c", text))

    def test_only_what_is_reached_counts(self):
        for inactive in "#include <signal.h>", "#include <pinion.h>", "int main(void) {}":
            text = f"#include <ntddk.h>\n#ifdef HOSTED\n{inactive}\n#endif\n"
            self.assertIn("define _MSC_VER", self.macros(text))
            self.assertNotIn("define _MSC_VER", self.macros(text, "-DHOSTED"))
        self.assertNotIn("define _MSC_VER", self.macros("#if 0\n#include <ntddk.h>\n#endif\n"))

    def test_a_header_that_a_macro_names(self):
        self.write("Os.h", "#include <ntddk.h>\nC_ASSERT(sizeof(long) == 4);\n")
        self.pinion("cc", "-fsyntax-only", self.write("s.c", '#define OS "os.h"\n#include OS\n'))


if __name__ == "__main__":
    unittest.main()
