"""The iWARP link against Linux's: `rping` over siw, in both roles, with and without CRC."""
import unittest

from rping import RpingTest

SIZES = (64, 4000, 65535)


class Siw(RpingTest):
    kind = "siw"
    link = "iwarp"

    def test_linux_pings_us(self):
        for crc in ("on", "off"):
            for size in SIZES:
                with self.subTest(crc=crc, size=size):
                    self.linux_pings_us(size, f"nic0.crc={crc}")

    def test_we_ping_linux(self):
        for crc in ("on", "off"):
            for size in SIZES:
                with self.subTest(crc=crc, size=size):
                    self.we_ping_linux(size, f"nic0.crc={crc}")


if __name__ == "__main__":
    unittest.main()
