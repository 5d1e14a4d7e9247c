"""The main findings of DMA, MDLs and NDK carry their ranges, and the page draws them."""
import unittest
from collections import namedtuple
from pathlib import Path

from command import PRELUDE
from reports import ReportTest, text_of

TESTS = Path(__file__).parents[2]
Bar = namedtuple("Bar", "label start length shapes")

SOURCE = PRELUDE + """
#include "support/dma.h"
#include "support/ndk.h"

static void misuse_dma(void)
{
    static char bytes[64];
    PHYSICAL_ADDRESS logical;

    start(getenv("PINION_MACHINE"), 64);
    char *ring = DMA(AllocateCommonBuffer, 1000, &logical, TRUE);
    pinion_dma_write(pdo, (PHYSICAL_ADDRESS){.QuadPart = logical.QuadPart + 984}, bytes, 64);
    pinion_dma_read(pdo, (PHYSICAL_ADDRESS){.QuadPart = logical.LowPart}, bytes, 8);
    pinion_dma_read(pdo, MmGetPhysicalAddress(ring), bytes, 8);
    DMA(FreeCommonBuffer, 2000, logical, ring, TRUE);
    pinion_dma_read(pdo, logical, bytes, 32);

    PMDL mdl = user_buffer(100, 9 * PAGE_SIZE);
    PSCATTER_GATHER_LIST list = get_list(mdl, TRUE);
    pinion_dma_write(pdo, list->Elements[5].Address, bytes, 16);
    PMDL part = IoAllocateMdl(BYTES_OF(mdl), PAGE_SIZE, FALSE, FALSE, NULL);
    IoBuildPartialMdl(mdl, part, BYTES_OF(mdl) + 9 * PAGE_SIZE - 1, 2);
    MmUnlockPages(mdl);
}

static void misuse_pool(void)
{
    static char bytes[32];

    pinion_boot(NULL);
    char *block = ALLOCATE(24);
    char *neighbour = ALLOCATE(8);
    PHYSICAL_ADDRESS physical = MmGetPhysicalAddress(block);
    pinion_dma_write(pinion_device(NULL), physical, bytes, 32);
    ExFreePool(block);
    pinion_dma_write(pinion_device(NULL), physical, bytes, 4);
    neighbour[8] = 1;
}

static void misuse_ndk(void)
{
    next_completion_mode();
    start_connected("default");
    struct buffer *local = new_buffer(client.pd, 512, 0);
    struct buffer *remote = new_buffer(server.pd, 2 * PAGE_SIZE, ALL_RIGHTS);
    write_to(WHOLE(local), remote->bytes + 2 * PAGE_SIZE - 500, remote->token);
}

int main(int argc, char **argv)
{
    MODE("ndk") ? misuse_ndk() : MODE("pool") ? misuse_pool() : misuse_dma();
}
"""


class Picture(ReportTest):
    def pictures(self, machine, mode, status):
        """{rule: {space: [bar, ...]}}"""
        self.pinion("check", "--machine", machine, "--no-faults", "--html", "r.html", "t", "--",
                    mode, status=status)
        return {article.findall("p/code")[-1].text.strip("[]").split(",")[0]:
                {space.get("class"): [self.bar(row) for row in space[1:]]
                 for space in article.iter("tbody")}
                for article in self.html().iter("article")}

    def bar(self, row):
        shapes = [shape for shape in row.iter("rect") if shape.get("class") != "break"]
        for shape in shapes:
            x, width = (float(shape.get(name).rstrip("%")) for name in ("x", "width"))
            self.assertTrue(x >= 0 and width >= 1 and x + width < 100.1, (x, width))
        return Bar(text_of(row[0]), int(row[2].text, 16), int(row[3].text),
                   [shape.get("class") for shape in shapes])

    def check_dma(self, machine):
        found = self.pictures(machine, "dma", status=1)
        overrun = found["dma-overrun"]
        ring, access = overrun["logical"]
        self.assertEqual([overrun[space][0].length for space in overrun], [1000] * 3)
        self.assertEqual(ring.start != overrun["physical"][0].start, "iommu" in machine)
        self.assertEqual(access,
                         ("access 48 bytes miss", ring.start + 984, 64, ["access", "stray"]))

        whole, cut = found["dma-address-truncated"]["logical"]
        self.assertEqual((whole.start, cut.start), (ring.start, ring.start % 2**32))
        self.assertEqual(found["common-buffer-mismatch"]["logical"][-1].label,
                         "freed 1000 bytes miss")
        ended, access = found["dma-after-release"]["logical"]
        self.assertEqual((set(ended.shapes), access.shapes), ({"ended"}, ["stray"]))
        self.assertEqual((ended.start, ended.length), (ring.start, 1000))
        if "iommu" in machine:
            self.assertEqual({(bar.start, *bar.shapes)
                              for bar in found["dma-physical-address"]["logical"]},
                             {(ring.start, "memory"), (overrun["physical"][0].start, "stray")})

        *parts, access = found["dma-direction"]["logical"]
        self.assertEqual(access.shapes, ["access"])
        self.assertIn(access.start, [part.start for part in parts if "part 6 of 10" in part.label])
        self.assertEqual(list(found["released-in-use"]), ["virtual", "physical", "logical"])
        source, partial = found["mdl-bad-range"]["virtual"]
        self.assertEqual((source.length, partial.label), (9 * 4096, "partial MDL 1 byte misses"))
        self.assertEqual(found["mdl-bad-range"]["physical"][0].length, 4096 - 100)

    def test_memory_findings(self):
        self.build(SOURCE, "-D_GNU_SOURCE", f"-I{TESTS}", "-lcmocka",
                   *(TESTS / f"support/{name}.c" for name in ("test", "dma", "ndk", "ndk_link")))
        for machine in "nolowmem", "nolowmem,iommu":
            with self.subTest(machine):
                self.check_dma(machine)

        found = self.pictures("default", "pool", status=1)
        self.assertEqual({rule: [(bar.label, bar.length) for bar in found[rule][space]]
                          for rule, space in (("dma-overrun", "logical"), ("bad-access", "virtual"),
                                              ("dma-after-release", "logical"))}, {
            "dma-overrun": [("pool block", 24), ("access 8 bytes miss", 32)],
            "dma-after-release": [("pool block, ended", 24), ("access 4 bytes miss", 4)],
            "bad-access": [("pool block", 8), ("access 1 byte misses", 1)]})

        picture = self.pictures("default", "ndk", status=0)["ndk-remote-access"]
        region, access = picture["virtual"]
        self.assertEqual((region.length, access.label), (8192, "remote access 12 bytes miss"))
        self.assertEqual([part.length for part in picture["physical"]], [4096, 4096])


if __name__ == "__main__":
    unittest.main()
