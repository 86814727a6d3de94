"""Clients that take connections, memory or scanners, and do not give them back."""

import select
import struct
from concurrent.futures import ThreadPoolExecutor

import wire
from besieged import DISCOVERY, HTTP, MASTER, MIB, RPC, THRIFT, Besieged

CROWD = 300


class HoardingTest(Besieged):
    def test_idle_connections(self) -> None:
        for port in (DISCOVERY, MASTER, RPC, HTTP, THRIFT):
            for _ in range(2500 if port == HTTP else 2000):
                self.dial(port)
            self.assert_every_port_serves()
            self.hang_up()
        for port, hello in ((DISCOVERY, wire.HANDSHAKE), (RPC, wire.greeting())):
            self.flood(port, 2000, hello)
            self.assert_every_port_serves()
            self.hang_up()

    def assert_stalled_requests_give_way(self, port: int, unfinished: bytes, key: bytes) -> None:
        peers = self.flood(port, CROWD, unfinished)
        self.assert_every_port_serves()
        self.wait_until("one is refused", lambda: bool(select.select(peers, [], [], 0)[0]))
        words = select.select(peers, [], [], 0)[0][0].recv(1000)
        self.assertRegex(words, b"CallQueueTooBigException.*" + key)
        self.hang_up()

    def test_large_requests_that_never_end(self) -> None:
        unfinished = wire.greeting() + self.region.put(b"r", bytes(250 * MIB))[:-1]
        self.assert_stalled_requests_give_way(RPC, unfinished, b"basalt.rpc.max.pending.size")
        self.store({b"r": bytes(9 * MIB)})

    def test_large_thrift_calls_that_never_end(self) -> None:
        unfinished = wire.thrift_put(b"r", bytes(95 * MIB))[:-10]
        self.assert_stalled_requests_give_way(THRIFT, unfinished, b"basalt.thrift.max.pending.size")
        self.assertEqual(self.ask_thrift(wire.thrift_put(b"r", bytes(9 * MIB))), b"\0")

    def test_large_requests_that_end_wait_their_turn(self) -> None:
        too_long = self.region.put(b"r", bytes(11 * MIB))
        for peer in self.flood(RPC, 60, wire.greeting() + too_long, seconds=60):
            self.assertIn("10485760", wire.read_reply(peer).error)

    def test_one_client_that_reads_late_gets_every_reply(self) -> None:
        self.store_large_rows(1, MIB)
        peer = self.dial(RPC, wire.greeting() + self.region.get(b"z0") * 700)
        thrift = self.dial(THRIFT, wire.call(b"getRow", b"t", b"z0") * 700)
        self.assert_work_stops()
        self.assert_every_port_serves()
        for _ in range(700):
            self.assertGreater(len(wire.read_reply(peer).cells), MIB)
            self.assertGreater(len(wire.read_thrift(thrift)), MIB)

    def test_small_replies_that_are_never_read(self) -> None:
        self.store_large_rows(1, 20_000)
        self.flood(RPC, CROWD, wire.greeting() + self.region.get(b"z0") * 2000)
        self.flood(DISCOVERY, 20, wire.HANDSHAKE + wire.READ_ZNODE * 100_000, seconds=1)
        self.flood(HTTP, 20, b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n" * 500, seconds=1)
        self.assert_every_port_serves()

    def assert_unread_replies_give_way(self, port: int, requests: bytes) -> None:
        closed_before = self.log().count("left unread")
        self.flood(port, CROWD, requests)
        self.wait_until("one is closed", lambda: self.log().count("left unread") > closed_before)
        self.hang_up()

    def test_large_replies_that_are_never_read(self) -> None:
        self.store_large_rows(12, 9 * MIB)
        gets, scans = self.region.get(b"z0") * 20, self.region.scan(b"z", 1000) * 5
        self.assert_unread_replies_give_way(RPC, wire.greeting() + gets + scans)
        self.assertGreater(len(self.ask(self.region.get(b"z0")).cells), 9 * MIB)

    def test_large_scans_and_batches_of_old_clients_that_are_never_read(self) -> None:
        self.store_large_rows(12, 9 * MIB)
        requests = self.region.batch(wire.get_action(b"z0") * 1000) + self.region.scan(b"z", 1000)
        self.assert_unread_replies_give_way(RPC, wire.greeting(modern=False) + requests)

    def test_large_thrift_replies_that_are_never_read(self) -> None:
        self.store_large_rows(1, MIB)
        self.assertIn(b"128 MiB", self.ask_thrift(wire.call(b"getRows", b"t", [b"z0"] * 5000)))
        self.assert_unread_replies_give_way(THRIFT, wire.call(b"getRow", b"t", b"z0") * 50)
        self.assertGreater(len(self.ask_thrift(wire.call(b"getRows", b"t", [b"z0"] * 20))), 20 * MIB)

    def test_large_thrift_scans_that_are_never_read(self) -> None:
        self.store_large_rows(100, MIB)
        for _ in range(CROWD):
            (scanner,) = struct.unpack(">i", self.ask_thrift(wire.thrift_scan(b"z"))[3:7])
            self.dial(THRIFT, wire.call(b"scannerGetList", scanner, 1000))
        self.wait_until("one is closed", lambda: "left unread" in self.log())
        self.assert_every_port_serves()

    def test_clients_that_do_read_large_replies_are_all_served(self) -> None:
        self.store_large_rows(1, 9 * MIB)
        with ThreadPoolExecutor(40) as pool:
            replies = pool.map(lambda _: len(self.ask(self.region.get(b"z0")).cells), range(40))
            self.assertGreater(min(replies), 9 * MIB)
            replies = pool.map(lambda _: len(self.ask_thrift(wire.call(b"getRow", b"t", b"z0"))), range(40))
            self.assertGreater(min(replies), 9 * MIB)

    def abandon(self, opening: bytes, rounds: int, each: int) -> int:
        """Returns the first scanner."""
        peer = self.dial(RPC, wire.greeting() + opening)
        first = wire.number_in(wire.read_reply(peer).message, 2)
        for _ in range(rounds):
            peer.sendall(opening * each)
            for _ in range(each):
                self.assertRegex(wire.read_reply(peer).error, "^$|CallQueueTooBigException.*scanners")
        return first

    def assert_idle_scanners_give_way(self, first: int) -> None:
        self.wait_until("a scanner opens", lambda: not self.ask(self.region.scan(b"slow", 1)).error)
        self.assertIn("UnknownScannerException", self.ask(wire.next_rows(first, 1)).error)

    def test_abandoned_scanners(self) -> None:
        self.assert_idle_scanners_give_way(self.abandon(self.region.scan(b"slow", 1), 220, 500))

    def test_abandoned_scanners_with_large_filters(self) -> None:
        prefixes = b"".join(wire.field(1, b"q%d" % number) for number in range(20_000))
        where = wire.named(b"MultipleColumnPrefixFilter", wire.field(1, b"q") + prefixes)
        self.assert_idle_scanners_give_way(self.abandon(self.region.scan(b"slow", 1, where), 300, 1))

    def test_abandoned_scanners_amid_large_values(self) -> None:
        self.store_large_rows(3, 9 * MIB)
        self.shell("flush 't'")
        keys = wire.named(b"KeyOnlyFilter", wire.field(1, 0))
        self.assert_idle_scanners_give_way(self.abandon(self.region.scan(b"z", 1, keys, cache=False), 80, 1))

    def test_abandoned_thrift_scanners(self) -> None:
        peer = self.dial(THRIFT)
        for _ in range(201):
            peer.sendall(wire.thrift_scan(b"") * 500)
            replies = [wire.read_thrift(peer) for _ in range(500)]
        self.assertIn(b"basalt.thrift.max.scanners", replies[-1])
        self.assert_every_port_serves()
