"""Runs examples/rping against rdma-core's `rping`, both in the guest."""
import itertools
from pathlib import Path

from guest import GuestTest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
BORROWED = ("connection.c", "region.c", "request.c", "user_buffer.c")
SOURCES = [*(EXAMPLES / "rping").glob("*.c"), *(EXAMPLES / "nic" / name for name in BORROWED)]
ADDRESS = "10.9.0.1"
ROUNDS = 5
ports = itertools.count(7174)


class RpingTest(GuestTest):
    """A subclass names the `kind` of Linux's device, and our `link`."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("ndk-rping", *SOURCES)
        cls.add_rdma_device(cls.kind)

    def ours(self, layers):
        return f"PINION_MACHINE=nic0.link={self.link},nic0.address={ADDRESS},{layers} ./ndk-rping"

    def linux_pings_us(self, size, layers="seed=1"):
        """Linux compares what comes back, and prints it only if it is right."""
        port = next(ports)
        output = self.guest(f"""
            exec 4< <({self.ours(layers)} server {ADDRESS}:{port})
            server=$!
            read -r <&4
            rping -c -V -v -a {ADDRESS} -p {port} -S {size} -C {ROUNDS} | cut -c 1-40
            cat <&4
            wait $server""")
        self.assertEqual(output.count("ping data: rdma-ping-"), ROUNDS, output)
        self.assertIn(f"{ROUNDS} rounds", output)
        return port

    def we_ping_linux(self, size, layers="seed=1"):
        port = next(ports)
        output = self.guest(f"""
            rping -s -V -a {ADDRESS} -p {port} -S {size} &
            until [[ $(rdma resource show cm_id) == *LISTEN*:{port}* ]]; do sleep 0.1; done
            {self.ours(layers)} client {ADDRESS}:{port} {ADDRESS} {size} {ROUNDS}
            wait $!""")
        self.assertIn(f"{ROUNDS} rounds", output)
        return port
