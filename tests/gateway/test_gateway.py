"""What is Basalt's own in the Thrift gateway: its process, its limits and its refusals.

$BASALT names the executable. tests/compat/stock/python has what it shares with HBase's.
"""

import itertools
import os
import random
import signal
import socket
import struct
import subprocess
import time
import unittest
from pathlib import Path
from typing import Any, ClassVar

import happybase  # noqa: F401 (it makes the next module)
from Hbase_thrift import IOError as HBaseError
from thrift_peers import (
    COMPACT,
    FRAMED,
    PATIENCE_SECONDS,
    Process,
    connect,
    free_ports,
    full_client,
    gateway,
    interface,
    server,
    wait_until,
)

BASALT = os.environ["BASALT"]
T = interface()
TABLE_NUMBERS = itertools.count()
STRING, STRUCT, LIST = 11, 12, 15


def sized(content: bytes) -> bytes:
    return struct.pack(">i", len(content)) + content


def field(kind: int, number: int, content: bytes = b"") -> bytes:
    return struct.pack(">bh", kind, number) + content


def call(method: bytes, sequence: int = 1) -> bytes:
    """The start of a call in the binary protocol. Its fields and a zero must follow."""
    return b"\x80\x01\x00\x01" + sized(method) + struct.pack(">i", sequence)


def read_to_end(peer: socket.socket) -> bytes:
    return b"".join(iter(lambda: peer.recv(1 << 16), b""))


def read_until(peer: socket.socket, word: bytes) -> bytes:
    received = b""
    while word not in received and (more := peer.recv(1 << 16)):
        received += more
    return received


class GatewayTest(unittest.TestCase):
    port: ClassVar[int]
    thrift_port: ClassVar[int]
    server: ClassVar[Process]

    @classmethod
    def setUpClass(cls) -> None:
        cls.port = free_ports()
        cls.thrift_port = cls.port + 6
        cls.server = cls.enterClassContext(
            server(BASALT, cls.port, ["hbase.client.scanner.timeout.period=500"])
        )

    def start(self, *settings: str, **options: str) -> Any:
        """Returns a new table, through a new gateway."""
        self.gateway = self.enterContext(gateway(BASALT, self.port, self.thrift_port, settings))
        self.connection = self.enterContext(connect(self.thrift_port, **options))
        name = f"t{next(TABLE_NUMBERS)}"
        self.connection.create_table(name, {"f": {}})
        return self.connection.table(name)

    def dial(self) -> socket.socket:
        peer = socket.create_connection(("127.0.0.1", self.thrift_port), PATIENCE_SECONDS)
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self.enterContext(peer)

    def answer_to(self, request: bytes) -> bytes:
        """All that comes before the gateway closes the connection."""
        peer = self.dial()
        peer.sendall(request)
        return read_to_end(peer)

    def test_an_idle_connection_stays_and_a_stalled_call_does_not(self) -> None:
        table = self.start("hbase.thrift.server.socket.read.timeout=300")
        table.put(b"r", {b"f:a": b"1" * 500_000})
        for _ in range(2):
            self.assertEqual(self.answer_to(call(b"getRow")), b"")
        self.assertIn("silent in the middle of a call", self.gateway.log())
        self.assertEqual(list(table.row(b"r")), [b"f:a"])

    def test_a_scan_outlives_its_lease_on_the_server(self) -> None:
        table = self.start()
        for row in (b"a", b"b", b"c"):
            table.put(row, {b"f:a": b"1"})
        rows = table.scan(batch_size=1)
        self.assertEqual(next(rows)[0], b"a")
        time.sleep(2)
        self.assertEqual([key for key, _ in rows], [b"b", b"c"])

    def test_a_client_of_another_dialect_is_told_so(self) -> None:
        dialects = list(itertools.product(("buffered", "framed"), ("binary", "compact")))
        for own in dialects:
            settings = [FRAMED] * ("framed" in own) + [COMPACT] * ("compact" in own)
            with gateway(BASALT, self.port, self.thrift_port, settings):
                for transport, protocol in (other for other in dialects if other != own):
                    with connect(self.thrift_port, transport=transport, protocol=protocol) as connection:
                        words = f"client .* {transport} .* {protocol} .* gateway .* {own[0]} .* {own[1]}"
                        self.assertRaisesRegex(HBaseError, words, connection.tables)

    def test_a_nonblocking_server_type_implies_frames_of_two_megabytes(self) -> None:
        table = self.start("hbase.regionserver.thrift.server.type=hsha", transport="framed")
        table.put(b"fits", {b"f:a": b"x" * 2_000_000})
        with self.assertRaisesRegex(HBaseError, "2097152 bytes .*max_frame_size_in_mb"):
            table.put(b"large", {b"f:a": b"x" * 9_000_000})
        self.assertIn(b"too large", self.answer_to(b"\x7f\xff\xff\xff" + call(b"getRow")))
        self.assertIn(b"exactly one call", self.answer_to(sized(call(b"getRow"))))
        self.assertIn(b"exactly one call", self.answer_to(sized(call(b"getRow") + b"\0\0")))

    def test_a_call_that_is_too_large_is_refused_and_writes_nothing(self) -> None:
        table = self.start("basalt.thrift.max.message.size=100k")
        for cells in ({b"f:a": b"x" * 5_000_000}, {b"f:%d" % number: b"x" for number in range(10_000)}):
            with (
                connect(self.thrift_port) as other,
                self.assertRaisesRegex(HBaseError, "102400 bytes .basalt.thrift.max.message.size"),
            ):
                other.table(table.name).put(b"r", cells)
        self.assertEqual(list(table.scan()), [])

    def test_claims_are_refused_before_their_bytes_come(self) -> None:
        table = self.start()
        huge = struct.pack(">i", 2**31 - 1)
        self.assertIn(b"too large", self.answer_to(call(b"getRow") + field(STRING, 1, huge)))
        self.assertIn(
            b"too large", self.answer_to(call(b"mutateRows") + field(LIST, 2, bytes([STRUCT]) + huge))
        )
        self.assertIn(b"not valid Thrift", self.answer_to(call(b"getRow") + field(STRING, 1, b"\xff" * 4)))
        self.assertIn(b"not valid Thrift", self.answer_to(call(b"getRow") + field(STRUCT, 9) * 1000))
        self.assertIn(b"not valid Thrift", self.answer_to(call(b"getRow") + field(99, 1)))
        self.assertEqual(self.answer_to(b"GET / HTTP/1.1\r\n\r\n"), b"")
        self.assertIn("does not speak Thrift", self.gateway.log())

        client = full_client(self.connection)
        many = [b"f:%d" % number for number in range(40_000)]
        self.assertRaisesRegex(T.IOError, "128 MiB", client.getRowsWithColumns, table.name, many, many, None)
        mutations = [T.Mutation(column=column) for column in many]
        self.assertRaisesRegex(
            T.IllegalArgument, "128 MiB", client.mutateRow, table.name, b"r" * 30_000, mutations
        )

    def test_damaged_calls_do_not_harm_the_gateway(self) -> None:
        table = self.start()
        mutation = field(STRING, 2, sized(b"f:a")) + field(STRING, 3, sized(b"1")) + b"\0"
        mutations = field(LIST, 3, struct.pack(">bi", STRUCT, 2) + mutation * 2)
        sound = (
            call(b"mutateRow")
            + field(STRING, 1, sized(table.name))
            + field(STRING, 2, sized(b"r"))
            + mutations
        )
        chance = random.Random(1)
        for _ in range(1000):
            damaged = bytearray(sound + b"\0")
            for _ in range(chance.randint(1, 3)):
                damaged[chance.randrange(len(damaged))] = chance.choice([*range(17), 127, 128, 255])
            with self.dial() as peer:
                peer.sendall(damaged)
        table.put(b"after", {b"f:a": b"1"})
        self.assertEqual(table.row(b"after"), {b"f:a": b"1"})

    def test_calls_may_come_byte_by_byte_or_all_at_once(self) -> None:
        table = self.start()
        counter = (
            field(STRING, 1, sized(table.name))
            + field(STRING, 2, sized(b"r"))
            + field(STRING, 3, sized(b"f:n"))
        )
        add_one = call(b"atomicIncrement") + counter + field(10, 4, struct.pack(">q", 1)) + b"\0"
        peer = self.dial()
        for byte in add_one:
            peer.sendall(bytes([byte]))
            time.sleep(0.001)
        # The last is in the binary protocol's oldest form, and names a method that HBase no longer has.
        peer.sendall(add_one * 499 + sized(b"getRowOrBefore") + b"\x01\0\0\0\x07\0")
        replies = read_until(peer, b"Invalid method name: 'getRowOrBefore'").split(b"atomicIncrement")[1:]
        self.assertEqual([struct.unpack(">q", reply[7:15])[0] for reply in replies], list(range(1, 501)))
        peer.sendall(call(b"getTableNames") + b"\0")
        self.assertIn(table.name, read_until(peer, table.name))

    def test_a_connection_over_the_limit_is_told_so(self) -> None:
        self.start("basalt.thrift.max.connections=1")

        def attempt() -> str:
            with connect(self.thrift_port) as connection:
                try:
                    connection.tables()
                except HBaseError as refusal:
                    return str(refusal)
            return ""

        self.assertIn("1 connections are open, which is the limit (basalt.thrift.max.connections)", attempt())
        self.connection.close()
        wait_until("there is room", lambda: not attempt())

    def test_unfinished_calls_share_a_budget(self) -> None:
        table = self.start("basalt.thrift.max.message.size=1m", "basalt.thrift.max.pending.size=1m")
        unfinished = call(b"getRow") + field(STRING, 1, struct.pack(">i", 1_000_000)) + b"x" * 100_000
        peers = [self.dial() for _ in range(4)]
        for peer in peers:
            peer.sendall(unfinished)
        wait_until("one is refused", lambda: "basalt.thrift.max.pending.size" in self.gateway.log())
        table.put(b"small", {b"f:a": b"1"})
        for peer in peers:
            peer.shutdown(socket.SHUT_WR)
        self.assertTrue(any(b"try again" in read_to_end(peer) for peer in peers))
        table.put(b"large", {b"f:a": b"x" * 1_000_000})

    def test_scanners_have_a_limit_and_expire(self) -> None:
        table = self.start("basalt.thrift.max.scanners=1", "hbase.client.scanner.timeout.period=1000")
        client = full_client(self.connection)

        def attempt() -> Any:
            try:
                client.scannerOpen(table.name, b"", None, None)
            except T.IOError as refusal:
                return refusal
            return None

        self.assertIsNone(attempt())
        refusal = attempt()
        self.assertIn(b"basalt.thrift.max.scanners", refusal.message)
        self.assertTrue(refusal.canRetry)
        wait_until("the first has expired", lambda: attempt() is None)

    def test_a_reply_to_a_scan_ends_when_it_is_full(self) -> None:
        table = self.start()
        for row in range(10):
            table.put(b"%d" % row, {b"f:a": bytes(9_000_000)})
        scanner = self.connection.client.scannerOpen(table.name, b"", None, None)
        self.assertEqual(
            [len(self.connection.client.scannerGetList(scanner, 99)) for _ in range(3)], [8, 2, 0]
        )

    def test_successive_puts_to_a_cell_each_keep_a_version(self) -> None:
        self.start()
        self.connection.create_table("versions", {"f": {"max_versions": 50}})
        table = self.connection.table("versions")
        values = [b"%d" % number for number in range(50)]
        for value in values:
            table.put(b"r", {b"f:a": value}, wal=False)
        self.assertEqual(table.cells(b"r", b"f:a"), values[::-1])

    def test_mistakes_are_named(self) -> None:
        table = self.start()
        client = full_client(self.connection)
        whole_family = [T.Mutation(column=b"f", value=b"lost in HBase")]
        self.assertRaisesRegex(
            T.IllegalArgument, "family:qualifier", client.mutateRow, table.name, b"r", whole_family
        )
        self.assertRaisesRegex(T.IOError, "row key", client.getRow, table.name, b"")
        self.assertRaisesRegex(T.IOError, "bad name", client.getRow, b"bad name", b"r")
        self.assertRaisesRegex(
            T.IOError, "1 columns but 0", client.append, T.TAppend(table.name, b"r", [b"f:a"], [])
        )
        self.assertRaisesRegex(
            T.IOError, "Prefx", client.scannerOpenWithScan, table.name, T.TScan(filterString="Prefx()")
        )

    def test_a_read_only_gateway(self) -> None:
        name = self.start().name
        with (
            gateway(BASALT, self.port, self.thrift_port + 1, ["hbase.thrift.readonly=true"]),
            connect(self.thrift_port + 1) as connection,
        ):
            client = full_client(connection)
            self.assertEqual(client.getRow(name, b"r"), [])
            self.assertRaisesRegex(T.IOError, "read-only", client.deleteAllRow, name, b"r")
            self.assertRaisesRegex(T.IOError, "read-only", client.disableTable, name)

    def test_it_outlasts_a_crash_of_its_server(self) -> None:
        table = self.start("basalt.client.outage.timeout=1000")
        for row in (b"a", b"b"):
            table.put(row, {b"f:a": b"1"})
        client = full_client(self.connection)
        scanner = client.scannerOpen(table.name, b"", None, None)
        self.assertEqual(client.scannerGet(scanner)[0].row, b"a")
        self.server.kill()
        try:
            with self.assertRaises(T.IOError) as failure:
                client.scannerGet(scanner)
            self.assertTrue(failure.exception.canRetry)
        finally:
            self.server.launch()
            self.server.wait_until_ready()
        self.assertEqual(client.scannerGet(scanner)[0].row, b"b")

    def test_it_stops_cleanly_while_a_call_waits_for_the_cluster(self) -> None:
        table = self.start()
        table.put(b"r", {b"f:a": b"1"})
        self.server.process.send_signal(signal.SIGSTOP)
        self.addCleanup(self.server.process.send_signal, signal.SIGCONT)
        self.dial().sendall(
            call(b"getRow") + field(STRING, 1, sized(table.name)) + field(STRING, 2, sized(b"r")) + b"\0"
        )
        self.dial().sendall(call(b"getTableNames") + b"\0")
        self.assertEqual(full_client(self.connection).getThriftServerType(), 1)
        self.gateway.process.terminate()
        self.assertEqual(self.gateway.process.wait(30), 0)

    def test_what_it_cannot_honour_stops_the_start(self) -> None:
        for setting in (
            "hbase.regionserver.thrift.http=true",
            "hbase.thrift.security.qop=privacy",
            "hbase.regionserver.thrift.server.type=fast",
            "hbase.regionserver.thrift.port=65536",
        ):
            with Process("serve-thrift", BASALT, self.port, self.thrift_port, setting) as refused:
                self.assertEqual(refused.process.wait(PATIENCE_SECONDS), 1)
                self.assertIn(setting.partition("=")[0], refused.log())


class StandaloneTest(unittest.TestCase):
    def setUp(self) -> None:
        self.port = free_ports()
        self.thrift_port = self.port + 6

    def launch(self, *settings: str) -> Process:
        setting = f"hbase.regionserver.thrift.port={self.thrift_port}"
        return self.enterContext(Process("serve", BASALT, self.port, setting, "--thrift", *settings))

    def test_one_process_serves_on_loopback_and_keeps_what_it_acknowledged(self) -> None:
        standalone = self.launch()
        standalone.wait_until_ready()
        sockets = subprocess.check_output(["ss", "-Htln", f"sport = {self.thrift_port}"], text=True)
        self.assertEqual(sockets.split()[3::5], [f"127.0.0.1:{self.thrift_port}"])
        with connect(self.thrift_port) as connection:
            connection.create_table("t", {"f": {}})
            connection.table("t").put(b"r", {b"f:a": b"1"})
        standalone.kill()
        standalone.launch()
        standalone.wait_until_ready()
        with connect(self.thrift_port) as connection:
            self.assertEqual(connection.table("t").row(b"r"), {b"f:a": b"1"})
            standalone.process.terminate()
            self.assertEqual(standalone.process.wait(PATIENCE_SECONDS), 0)

    def test_it_reaches_its_own_server_behind_a_port_mapping(self) -> None:
        standalone = self.launch(
            f"basalt.master.advertised.port={self.port + 7}",
            f"basalt.regionserver.advertised.port={self.port + 8}",
        )
        standalone.wait_until_ready()
        with connect(self.thrift_port) as connection:
            connection.create_table("t", {"f": {}})
            self.assertEqual(connection.table("t").counter_inc(b"r", b"f:n"), 1)
            self.assertEqual(connection.table("t").regions()[0]["port"], self.port + 8)

    def test_a_port_in_use_leaves_the_folder_alone(self) -> None:
        with socket.create_server(("127.0.0.1", self.thrift_port)):
            standalone = self.launch()
            self.assertEqual(standalone.process.wait(PATIENCE_SECONDS), 1)
        self.assertRegex(standalone.log(), "hbase.regionserver.thrift.port: .* already in use")
        self.assertFalse(Path(standalone.folder, "data").exists())
