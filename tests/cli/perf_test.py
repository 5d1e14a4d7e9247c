"""`pinion perf` measures in each of its roles, and names what is wrong with a command line."""
import re
import socket
import subprocess
import unittest

from command import PINION, TIMEOUT, CommandTest

BRIEFLY = ("--count", "3")
ALL_ROWS = [(operation, figure) for figure in ("latency", "bandwidth")
            for operation in ("send", "write", "read")]


def rows(output):
    return re.findall(r"(?m)^(\w+) +(\w+) +\d+ +3 +\d+\.\d+ ", output)


class Perf(CommandTest):
    def start_server(self, *options):
        server = self.enterContext(subprocess.Popen(
            [PINION, "perf", "--listen", *options], env=self.environment, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
        self.addCleanup(server.kill)
        return server, server.stdout.readline().split()[-1]

    def test_it_runs_both_ends_on_each_link(self):
        for layers in "nic0.crc=on", "nic0.crc=off,verify=on,late", "nic0.link=local":
            with self.subTest(layers):
                output = self.pinion("perf", *BRIEFLY, "--size", "70001", "--with", layers)
                self.assertEqual(rows(output), ALL_ROWS, output)

    def test_operands_choose_the_rows(self):
        output = self.pinion("perf", "read", "bandwidth", "send", *BRIEFLY, "--size", "2K")
        self.assertEqual(rows(output), [("send", "bandwidth"), ("read", "bandwidth")])
        self.assertIn(" 2048 ", output)

    def test_a_server_outlasts_a_stranger_and_serves_one_client(self):
        server, port = self.start_server()
        with socket.create_connection(("127.0.0.1", int(port))) as stranger:
            stranger.sendall(b"MPA ID Req Frame\0\1\0\2hi")
            self.assertIn("refused a peer", server.stdout.readline())
        self.assertIn("port is in use", self.pinion("perf", "--listen", "--port", port, status=2))
        output = self.pinion("perf", "--connect", "127.0.0.1", "--port", port, *BRIEFLY)
        self.assertEqual(rows(output), ALL_ROWS, output)
        self.assertEqual(server.wait(TIMEOUT), 0)

    def test_it_suits_itself_to_a_small_adapter(self):
        layers = "nic0.interface=3,nic0.max_initiator_depth=16,nic0.max_receive_depth=32"
        output = self.pinion("perf", *BRIEFLY, "--size", "1K", "--with", layers)
        self.assertEqual(rows(output), ALL_ROWS, output)

    def test_a_limit_that_is_too_low_is_named(self):
        for key, limit, wanted in (("max_transfer_length", 4096, 8192), ("max_cq_depth", 20, 48),
                                   ("max_outbound_reads", 0, 1), ("max_callee_data", 8, 16)):
            output = self.pinion("perf", "send", "bandwidth", "--size", "8K", "--depth", "8",
                                 "--with", f"nic0.{key}={limit}", status=2)
            self.assertIn(f"needs a {key} of {wanted}, but the adapter's is {limit}", output)

    def test_a_server_outlasts_a_client_that_asks_for_too_much(self):
        server, port = self.start_server("--with", "nic0.max_transfer_length=4K")
        client = ("perf", "--connect", "127.0.0.1", "--port", port, *BRIEFLY, "--size")
        self.assertIn("it has refused", self.pinion(*client, "8K", status=2))
        self.assertIn("max_transfer_length", server.stdout.readline())
        self.assertEqual(rows(self.pinion(*client, "4K")), ALL_ROWS)
        self.assertEqual(server.wait(TIMEOUT), 0)

    def test_a_client_says_that_nobody_listens(self):
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            port = str(deaf.getsockname()[1])
            self.assertIn("no `pinion perf --listen` answers",
                          self.pinion("perf", "--connect", "127.0.0.1", "--port", port, status=2))

    def test_bad_input_gets_one_line(self):
        cases = {
            "wirte": "nearest is 'write'",
            "--sise 8": "unknown option '--sise'",
            "--size": "needs a value",
            "--size 0": "from 1 to",
            "--size 1T": "from 1 to",
            "--count -1": "from 1 to",
            "--depth 99999999999999999999K": "from 1 to",
            "--port 65536": "from 0 to 65535",
            "--cpus 1023": "processor 1023",
            "--address localhost": "takes an IP address",
            "--address 0.0.0.0": "not the wildcard",
            "--with nic0.interface=0": "nic0 has no adapter",
            "--connect 127.0.0.1": "needs the server's --port",
            "--listen --connect 127.0.0.1": "--listen or --connect",
            "--listen --with nic0.link=local": "no other process",
            "--with nic0.crd=off": "nearest is 'crc'",
        }
        for words, message in cases.items():
            with self.subTest(words):
                (line,) = self.pinion("perf", *words.split(), status=2).splitlines()
                self.assertIn(message, line)


if __name__ == "__main__":
    unittest.main()
