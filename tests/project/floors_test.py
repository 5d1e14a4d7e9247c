"""scripts/check-floors names each planted violation, and passes its near twin."""
import unittest

from command import CommandTest
from manual import ROOT

TABLE = """\
| floor | folder | owns |
|---|---|---|
| 2 | `san/` | a driver, on public headers only |
| 1 | `dma/`, `rdma/` | two that share a floor |
| 0 | `mm/` | the lowest |
"""


class Floors(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("docs/architecture.md", TABLE)
        for folder in "san", "dma", "rdma", "mm":
            self.write(f"src/{folder}/own.h", "")

    def check(self, status):
        return self.execute(ROOT / "scripts/check-floors", ".", status=status)

    def test_what_is_below_or_public_or_its_own_may_be_used(self):
        self.write("src/dma/a.c", '#include "mm/own.h"\n#include "dma/own.h"\n#include <wdm.h>\n')
        self.write("src/san/proxy/a.c", '#include "../own.h"\n#include <pinion.h>\n')
        self.assertEqual(self.check(status=0), "")

    def test_each_way_to_reach_up_or_sideways(self):
        self.write("src/mm/deep/a.c",
                   '#include "dma/own.h"\n#  include <dma/own.h>\n#include "../../dma/own.h"\n')
        self.write("src/rdma/a.h", '#include "dma/own.h"\n')
        upward = "dma/own.h, but dma/ (floor 1) is not below mm/ (floor 0)"
        self.assertEqual(self.check(status=1).splitlines(), [
            f"src/mm/deep/a.c:1: includes {upward}",
            f"src/mm/deep/a.c:2: includes {upward}",
            f"src/mm/deep/a.c:3: includes ../../{upward}",
            "src/rdma/a.h:1: includes dma/own.h, but dma/ (floor 1) is not below rdma/ (floor 1)"])

    def test_a_private_header_outside_the_library(self):
        self.write("src/san/a.c", '#include "mm/own.h"\n')
        self.assertEqual(self.check(status=1),
                         "src/san/a.c:1: includes mm/own.h, but san/ may use only public headers\n")

    def test_subfolders_keep_their_order(self):
        self.write("docs/architecture.md", TABLE + "| `mm/` | `*` < `a/`, `b/` < `top.*` |\n")
        self.write("src/mm/a/a.h", '#include "mm/own.h"\n')
        self.write("src/mm/top.h", '#include "mm/a/a.h"\n')
        self.write("src/mm/top.c", '#include "mm/top.h"\n')
        self.assertEqual(self.check(status=0), "")
        self.write("src/mm/b/b.c", '#include "mm/a/a.h"\n')
        self.write("src/mm/c/c.c", "")
        self.write("src/mm/low.c", '#include "top.h"\n')
        self.assertEqual(self.check(status=1).splitlines(), [
            "src/mm/b/b.c:1: includes mm/a/a.h, but mm/a/ is not below mm/b/",
            "src/mm/c/c.c: has no place in the order of mm/ in docs/architecture.md",
            "src/mm/low.c:1: includes top.h, but mm/top.* is not below mm/*"])

    def test_the_table_and_the_folders_must_agree(self):
        (self.folder / "src/mm").rename(self.folder / "src/memory")
        self.assertEqual(self.check(status=1).splitlines(), [
            "src/memory: has no floor in docs/architecture.md",
            "docs/architecture.md: mm/ is not in src/"])


if __name__ == "__main__":
    unittest.main()
