"""The iWARP link against Linux's: `rping` over siw, in both roles, with and without CRC."""
import collections
import re
import subprocess
import unittest

from rping import ROUNDS, RpingTest

SIZES = (64, 65535)  # the guest's segments have 1,500 bytes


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

    def dissect(self, display_filter):
        """No port may decide the protocol, and rping's messages are not to be taken for RPC."""
        return subprocess.run(
            ["tshark", "-n", "-r", self.work / "lo.pcap", "-o", "tcp.try_heuristic_first:TRUE",
             "--disable-protocol", "rpcordma", "-V", "-Y", display_filter],
            check=True, text=True, capture_output=True).stdout

    def test_tshark_dissects_our_frames_with_good_crcs(self):
        self.guest("""
            dumpcap -q -i lo -f tcp -w /run/lo.pcap &>/run/dumpcap.log &
            echo $! >/run/dumpcap.pid
            until [[ -s /run/lo.pcap ]]; do sleep 0.1; done""")
        ours = (f"tcp.srcport == {self.linux_pings_us(4001, 'nic0.crc=on')} || "
                f"tcp.dstport == {self.we_ping_linux(4001, 'nic0.crc=on')}")
        self.guest("""
            sleep 1
            kill $(</run/dumpcap.pid)
            until grep -q 'Packets captured' /run/dumpcap.log; do sleep 0.1; done
            cp /run/lo.pcap .""")
        dissection = self.dissect(ours)
        # Each transfer has three segments, and one more write says that our client is ready.
        frames = {"Send": 4 * ROUNDS, "Write": 3 * ROUNDS + 1, "Read Request": ROUNDS,
                  "Read Response": 3 * ROUNDS}
        self.assertEqual(collections.Counter(re.findall(r"OpCode: (.*) \(", dissection)), frames)
        self.assertEqual(dissection.count("(Good CRC32)"), sum(frames.values()))
        self.assertNotIn("Malformed", dissection)


if __name__ == "__main__":
    unittest.main()
