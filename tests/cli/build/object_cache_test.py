"""An unchanged source is not compiled again, and no change gives a stale object."""
import os
import unittest
from pathlib import Path

from command import CommandTest

# Links without sanitizers, which is several times as quick.
COMPILER = """#!/bin/bash
case " $* " in *" -c "*) echo compiled >>compiles ;; esac
exec {} "${{@/-fsanitize=*/-O0}}"
"""

SOURCE = """\
#include <sub/a value.h>
#if __has_include(<extra.h>)
#include <extra.h>
#endif
#warning kept
int main(void) { return VALUE; }
"""


class ObjectCache(CommandTest):
    def use(self, compiler):
        path = self.folder / self.write("wrapped-" + compiler, COMPILER.format(compiler))
        path.chmod(0o755)
        self.environment["PINION_CC"] = str(path)

    def expect(self, value, compiles, *options):
        log = self.folder / self.write("compiles", "")
        output = self.pinion("run", "-I", "near", "-I", "far", *options, "t.c", status=value)
        self.assertIn("kept", output)
        self.assertEqual(len(log.read_text().split()), compiles)

    def entries(self):
        return list(Path(self.environment["XDG_CACHE_HOME"], "pinion/objects").iterdir())

    def setUp(self):
        super().setUp()
        self.write("t.c", SOURCE)
        self.write("near/sub/other.h", "")
        self.write("far/sub/a value.h", "#ifndef VALUE\n#define VALUE 11\n#endif\n")
        self.use("gcc")

    def test_each_input_counts(self):
        self.expect(11, 1)
        self.write("near/unrelated.h", "")
        self.expect(11, 0)
        self.expect(12, 1, "-DVALUE=12")

        header = self.folder / "far/sub/a value.h"
        before = header.stat()
        header.write_text(header.read_text().replace("11", "13"))
        os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.expect(13, 1)
        self.write("near/sub/a value.h", "#define VALUE 14\n")
        self.expect(14, 1)
        self.write("far/extra.h", "#undef VALUE\n#define VALUE 15\n")
        self.expect(15, 1)
        self.use("clang")
        self.expect(15, 1)
        self.expect(15, 0)

    def test_what_changes_by_itself_is_not_kept(self):
        self.write("far/extra.h", "const char *when = __TIME__;\n")
        self.expect(11, 1)
        self.expect(11, 1)

        # A header is saved just after the compiler has read it.
        self.write("far/extra.h", "")
        self.write("wrapped-gcc", COMPILER.format("gcc").replace("exec ", "") +
                   """[[ $* != *" -c "* ]] || echo "#define VALUE 12" >"far/sub/a value.h"\n""")
        self.expect(11, 1)
        self.expect(12, 1)

    def test_damage_and_size(self):
        self.expect(11, 1)
        (entry,) = self.entries()
        entry.write_bytes(entry.read_bytes()[:-100])
        old = entry.with_name("old")
        old.write_bytes(bytes(1 << 20))
        os.utime(old, (0, 0))
        self.environment["PINION_CACHE_MIB"] = "1"
        self.expect(11, 1)
        self.assertEqual(self.entries(), [entry])
        self.environment["PINION_CACHE_MIB"] = "0"
        self.expect(11, 1)
        del self.environment["PINION_CACHE_MIB"]
        self.environment["XDG_CACHE_HOME"] = "/dev/null"
        self.expect(11, 1)


if __name__ == "__main__":
    unittest.main()
