"""A server with default settings, and a bystander who reads from it throughout each test.

$BASALT names the executable. With $BASALT_TEST_FIGURES set, each test prints what it measured.
"""

import contextlib
import hashlib
import itertools
import multiprocessing
import os
import random
import resource
import selectors
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterable
from multiprocessing.connection import Connection
from pathlib import Path

import wire

PEERS = Path(__file__).resolve().parent.parent / "peers"
BASALT = os.environ["BASALT"]
PATIENCE_SECONDS = 60
MIB = 1 << 20
LONGEST_GET_SECONDS = 2
MOST_ADDED_BYTES = 512 * MIB
DISCOVERY, MASTER, RPC, HTTP, THRIFT = 0, 1, 2, 3, 6

# No regular expression of these tests can finish on the first two.
ROWS = {b"slow": b"a" * 60 + b"!", b"slow and long": b"a" * (4 * MIB) + b"!", b"small": b"a small value"}
# It is kept out of every cache, so that a get of it needs a worker.
COLD_ROW = b"cold"


class Besieged(unittest.TestCase):
    def setUp(self) -> None:
        most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        self.peers: list[socket.socket] = []
        self.addCleanup(self.hang_up)
        self.start_server()
        self.shell("create 't', 'f'")
        self.region = self.find_region()
        self.store({COLD_ROW: ROWS[b"small"]})
        self.shell("flush 't'")
        (self.cold_file,) = (self.folder / "data" / "regions" / self.region.name.decode()).glob("*.store")
        self.store(ROWS)
        self.slowest_get = 0.0
        # A thread would count the time in which the test holds the interpreter's lock.
        self.bystander, other_end = multiprocessing.Pipe()
        multiprocessing.get_context("fork").Process(
            target=self.keep_reading, args=[other_end], daemon=True
        ).start()
        self.measure_from_now()

    def tearDown(self) -> None:
        self.bystander.send("stop")
        slowest_get, failures = self.bystander.recv()
        self.slowest_get = max(self.slowest_get, slowest_get)
        self.assertIsNone(self.server.poll(), self.log())
        added = self.memory("VmHWM") - self.memory_before
        if os.environ.get("BASALT_TEST_FIGURES"):
            print(f"{self.id()}: {added // MIB} MiB added, slowest get {self.slowest_get:.3f} s")
        self.assertEqual(failures, [])
        self.assertLess(self.slowest_get, LONGEST_GET_SECONDS)
        self.assertLess(added, MOST_ADDED_BYTES)

    def settings(self) -> list[str]:
        return []

    def start_server(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="basalt-test.")))
        self.port = int(subprocess.check_output([PEERS / "free-ports"]))
        thrift = ["--thrift", f"hbase.regionserver.thrift.port={self.port + THRIFT}"]
        command = [str(PEERS / "serve"), BASALT, str(self.folder / "data"), str(self.port), *thrift]
        command += self.settings()
        with (self.folder / "log").open("w") as log:
            self.server = self.enterContext(subprocess.Popen(command, stdout=log, stderr=log))
        self.addCleanup(self.server.kill)
        self.wait_until("the server is ready", lambda: "is ready" in self.log())

    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    def shell(self, script: str) -> None:
        command = [BASALT, "shell", "-n", f"-Dhbase.zookeeper.quorum=127.0.0.1:{self.port}"]
        subprocess.run(command, input=script, text=True, check=True, capture_output=True)

    def find_region(self) -> wire.Region:
        peer = self.dial(RPC, wire.greeting(b"AdminService") + wire.request(b"GetOnlineRegion", b""))
        region_id = wire.number_in(wire.bytes_in(wire.read_reply(peer).message, 1), 1)
        return wire.Region(hashlib.md5(b"t,,%d" % region_id).hexdigest().encode())

    def store(self, rows: dict[bytes, bytes]) -> None:
        for row, value in rows.items():
            self.assertEqual(self.ask(self.region.put(row, value)).error, "")

    def store_large_rows(self, count: int, size: int) -> None:
        """They are named z0, z1 and so on. The memory that they take is not the fault of the case."""
        self.store({b"z%d" % number: random.randbytes(size) for number in range(count)})
        self.measure_from_now()

    # The bystander, who is a new client each time.

    def keep_reading(self, test: Connection) -> None:
        rows = itertools.cycle([b"small", COLD_ROW])
        failures = []
        while not test.poll(0.05):
            # A compaction may have replaced the file.
            with contextlib.suppress(FileNotFoundError), self.cold_file.open() as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            started = time.monotonic()
            try:
                with self.connect(RPC) as peer:
                    peer.sendall(wire.greeting() + self.region.get(next(rows), cache=False))
                    reply = wire.read_reply(peer)
                self.assertIn(ROWS[b"small"], reply.cells, reply.error)
            except (OSError, AssertionError) as failure:
                failures.append(repr(failure))
            self.slowest_get = max(self.slowest_get, time.monotonic() - started)
        test.send((self.slowest_get, failures))

    def assert_every_port_serves(self) -> None:
        started = time.monotonic()
        zookeeper = self.dial(DISCOVERY, wire.HANDSHAKE + wire.READ_ZNODE)
        packets = [wire.receive(zookeeper, int.from_bytes(wire.receive(zookeeper, 4))) for _ in range(2)]
        self.assertIn(b"PBUF", packets[1])
        self.assertIn(b" 200 ", self.dial(HTTP, b"GET /live HTTP/1.0\r\n\r\n").recv(100))
        self.assertEqual(wire.read_reply(self.dial(MASTER, b"Regist")).error, "")
        self.assertIn(ROWS[b"small"], self.ask_thrift(wire.call(b"getRow", b"t", b"small")))
        self.slowest_get = max(self.slowest_get, time.monotonic() - started)

    # The server's process.

    def memory(self, name: str) -> int:
        status = Path(f"/proc/{self.server.pid}/status").read_text()
        return int(status.split(f"{name}:")[1].split()[0]) * 1024

    def measure_from_now(self) -> None:
        self.memory_before = self.memory("VmRSS")

    def processor_seconds(self) -> float:
        numbers = Path(f"/proc/{self.server.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(numbers[11]) + int(numbers[12])) / os.sysconf("SC_CLK_TCK")

    def wait_until_busy(self) -> None:
        before = self.processor_seconds()
        self.wait_until("the server is at work", lambda: self.processor_seconds() > before + 0.5)

    def assert_work_stops(self) -> None:
        """The work at hand would last for minutes."""

        def is_idle() -> bool:
            before = self.processor_seconds()
            time.sleep(0.5)
            return self.processor_seconds() < before + 0.05

        self.wait_until("the server is idle", is_idle, seconds=10)

    def wait_until(self, what: str, condition: Callable[[], bool], seconds: int = PATIENCE_SECONDS) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"gave up waiting until {what}\n{self.log()[-2000:]}")
            time.sleep(0.02)

    # The other clients.

    def connect(self, port: int) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self.port + port), PATIENCE_SECONDS)

    def dial(self, port: int, sent: bytes = b"") -> socket.socket:
        self.peers.append(peer := self.connect(port))
        peer.sendall(sent)
        return peer

    def hang_up(self) -> None:
        while self.peers:
            self.peers.pop().close()

    def ask(self, request: bytes) -> wire.Reply:
        with self.connect(RPC) as peer:
            peer.sendall(wire.greeting() + request)
            return wire.read_reply(peer)

    def ask_thrift(self, call: bytes) -> bytes:
        with self.connect(THRIFT) as peer:
            peer.sendall(call)
            return wire.read_thrift(peer)

    def flood(self, port: int, connections: int, payload: bytes, seconds: float = 3) -> list[socket.socket]:
        """Sends on all connections at once, and reads nothing, until all is sent or the time is over."""
        peers = [self.dial(port) for _ in range(connections)]
        self.push(peers, payload, seconds)
        return peers

    def push(self, peers: Iterable[socket.socket], payload: bytes, seconds: float) -> None:
        unsent = dict.fromkeys(peers, memoryview(payload))
        deadline = time.monotonic() + seconds
        with selectors.DefaultSelector() as selector:
            for peer in unsent:
                # The kernel would otherwise keep megabytes for each.
                peer.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 256 << 10)
                selector.register(peer, selectors.EVENT_WRITE, peer)
            while selector.get_map() and time.monotonic() < deadline:
                for key, _ in selector.select(0.1):
                    rest, unsent[key.data] = unsent[key.data], memoryview(b"")
                    with contextlib.suppress(ConnectionError):
                        unsent[key.data] = rest[key.data.send(rest) :]
                    if not unsent[key.data]:
                        selector.unregister(key.data)
