"""The verbs link on Linux's rxe and siw: the conformance suite, `rping`, and each refusal."""
import re
import unittest
from pathlib import Path

from command import PINION
from rping import ADDRESS, RpingTest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(PINION).parents[1] / "tests"
SANCOPY = PROGRAMS.parent / "examples/sancopy"
ADDRESS_6 = "fd00::1"
AS_NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups"


class OnEachCard:
    link = "verbs"

    def test_linux_pings_us(self):
        for size in (64, 65535):
            self.linux_pings_us(size)

    def test_we_ping_linux(self):
        for size in (64, 65535):
            self.we_ping_linux(size)

    def test_conformance(self):
        """Each skip names what the link lacks, and the manual's table has that row."""
        self.guest(f"ip address add {ADDRESS_6}/64 dev d0 nodad")
        lacks = set()
        for source in sorted((ROOT / "tests/ndk").glob("*_test.c")):
            output = self.guest(f"""
                export PINION_TEST_LAYERS='nic0.link=verbs,nic0.address={ADDRESS} {ADDRESS_6}'
                export PINION_TEST_IPV4={ADDRESS} PINION_TEST_IPV6={ADDRESS_6}
                export PINION_TEST_CARD={self.kind}
                '{PROGRAMS}/ndk_{source.stem}' 2>&1""", seconds=400)
            reasons = re.findall(r"^the link lacks: (.*)", output, re.M)
            self.assertEqual(len(reasons), sum(map(int, re.findall(r"(\d+) SKIPPED TEST", output))))
            self.assertRegex(output, r"\[ +(OK|SKIPPED) +\]")
            lacks.update(reasons)
        manual = (ROOT / "docs/verbs.md").read_text()
        self.assertEqual([lack for lack in lacks if f"| {lack} |" not in manual], [])


class Siw(OnEachCard, RpingTest):
    """It ignores a region's iova, and has no windows."""
    kind = "siw"

    def test_what_it_lacks_is_not_supported(self):
        output = self.guest(f"""
            export PINION_TEST_LAYERS=nic0.link=verbs,nic0.address={ADDRESS}
            export PINION_TEST_IPV4={ADDRESS} PINION_TEST_CARD=siw
            '{PROGRAMS}/guest_verbs_lacks' 2>&1""")
        self.assertIn("nic0 has no type 2 memory windows", output)
        self.assertIn("cannot register bytes under another address than their own", output)


class Rxe(OnEachCard, RpingTest):
    kind = "rxe"

    def test_sancopy(self):
        """Between two processes, by reads and then by writes."""
        output = self.guest(f"""
            export PINION_MACHINE=nolowmem,nic0.link=verbs,nic0.address={ADDRESS}
            export PINION_MACHINE+=,nic0.receive_timeout_ms=60000,nic0.connect_timeout_ms=60000
            head -c 2100000 /dev/urandom >$TMPDIR/source
            for way in --piece=1048576 --write; do
                exec 4< <('{SANCOPY}' $way receive {ADDRESS} $TMPDIR/target)
                receiver=$!
                read -r <&4
                '{SANCOPY}' send $TMPDIR/source {ADDRESS}:${{REPLY##* }}
                wait $receiver
                cmp $TMPDIR/source $TMPDIR/target
                rm $TMPDIR/target
            done""")
        self.assertIn("2 read, 0 written", output)
        self.assertIn("0 read, 2 written", output)

    def refusal(self, layers="seed=1", before="", prefix=""):
        command = self.ours(layers).replace("./", f"{prefix} ./")
        return self.guest(f"""
            chmod a+rx . ndk-rping
            {before}
            {command} client {ADDRESS}:9 {ADDRESS} 65535 1""", status=1)

    def test_an_address_without_an_adapter(self):
        self.assertIn("nic0 has the address 127.0.0.1, which is not that of an RDMA adapter; set",
                      self.refusal("nic0.address=127.0.0.1"))

    def test_no_permission(self):
        self.addCleanup(self.guest, "chmod a+rw /dev/infiniband/*")
        self.assertIn("nic0 may not open /dev/infiniband; give this user",
                      self.refusal(before="chmod go= /dev/infiniband/*", prefix=AS_NOBODY))

    def test_too_little_locked_memory(self):
        self.assertIn("may lock only 32 KiB, so raise `ulimit -l`",
                      self.refusal(before="ulimit -l 32", prefix=AS_NOBODY))

    def test_no_connection_manager(self):
        self.addCleanup(self.guest, "modprobe rdma_ucm")
        self.assertIn("nic0 finds no RDMA adapter; load its driver and rdma_ucm",
                      self.refusal(before="rmmod rdma_ucm"))


if __name__ == "__main__":
    unittest.main()
