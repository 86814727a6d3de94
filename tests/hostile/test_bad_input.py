"""Bytes that are wrong, and requests that are over a limit, get a refusal that says so."""

import contextlib
import random
import socket
import struct

import wire
from besieged import DISCOVERY, HTTP, LONGEST_GET_SECONDS, MASTER, MIB, RPC, THRIFT, Besieged

TWO_GIB = b"\x7f\xff\xff\xff"


class BadInputTest(Besieged):
    def last_words(self, port: int, sent: bytes) -> bytes:
        peer = self.dial(port, sent)
        peer.settimeout(LONGEST_GET_SECONDS)
        return wire.read_to_end(peer)

    def test_wrong_preambles_and_huge_lengths(self) -> None:
        for port in (MASTER, RPC):
            self.assertIn(b"Expected HEADER=HBas", self.last_words(port, b"GET / HTTP/1.1\r\n\r\n"))
            self.assertIn(b"WrongVersionException", self.last_words(port, b"HBas\x09\x50"))
            self.assertIn(b"too long", self.last_words(port, wire.PREAMBLE + TWO_GIB))
            huge = wire.greeting() + TWO_GIB + self.region.get(b"small")[4:]
            self.assertIn(b"hbase.ipc.max.request.size", self.last_words(port, huge))
        for sent in (wire.PREAMBLE, TWO_GIB):
            self.assertEqual(self.last_words(DISCOVERY, sent), b"")
        self.assertIn(b" 400 ", self.last_words(HTTP, wire.greeting() + b"\r\n\r\n"))
        self.assertIn(b" 431 ", self.last_words(HTTP, b"GET /" + b"x" * MIB))
        with_body = b"GET / HTTP/1.0\r\nContent-Length: 2147483648\r\n\r\n"
        self.assertIn(b" 413 ", self.last_words(HTTP, with_body))
        self.assertEqual(self.last_words(THRIFT, b"GET / HTTP/1.1\r\n\r\n"), b"")
        self.assertIn("does not speak Thrift", self.log())
        huge = wire.call_start(b"getRow") + struct.pack(">bh", wire.STRING, 1) + TWO_GIB
        self.assertIn(b"basalt.thrift.max.message.size", self.last_words(THRIFT, huge))
        self.assert_every_port_serves()

    def test_truncated_and_damaged_messages(self) -> None:
        where = wire.any_of(wire.regex_filter(b"a.c"), wire.named(b"KeyOnlyFilter", wire.field(1, 1)))
        calls = [
            self.region.get(b"other", where),
            self.region.scan(b"t", 5, where),
            self.region.batch(wire.get_action(b"other") * 2),
            self.region.put(b"other", b"value", condition=where),
        ]
        sound = [(RPC, wire.greeting() + call) for call in calls] + [
            (MASTER, wire.greeting(b"MasterService") + wire.request(b"GetTableNames", wire.field(1, b"t.*"))),
            (DISCOVERY, wire.HANDSHAKE + wire.READ_ZNODE),
            (HTTP, b"GET /table?name=t HTTP/1.1\r\nHost: localhost\r\n\r\n"),
            (THRIFT, wire.thrift_scan(b"t", b"PrefixFilter('a') OR KeyOnlyFilter()")),
        ]
        chance = random.Random(1)
        for port, message in sound:
            cases = [message[:length] for length in range(0, len(message), 3)]
            cases += [chance.randbytes(chance.randrange(1, 5000)) for _ in range(20)]
            for _ in range(200):
                damaged = bytearray(message)
                damaged[chance.randrange(len(damaged))] = chance.randrange(256)
                cases.append(bytes(damaged))
            for case in cases:
                with self.connect(port) as peer, contextlib.suppress(ConnectionError):
                    peer.sendall(case)
                    peer.shutdown(socket.SHUT_WR)
                    wire.read_to_end(peer)
        self.assert_every_port_serves()

    def test_garbage_fails_only_its_call(self) -> None:
        peer = self.dial(RPC, wire.greeting())
        for size, words in ((100, "not a valid"), (50 * MIB, "not a valid"), (250 * MIB, "outside its cell")):
            peer.sendall(wire.request(b"Get", b"\xff" * size))
            self.assertIn(words, wire.read_reply(peer).error)
        peer.sendall(self.region.get(b"small"))
        self.assertEqual(wire.read_reply(peer).error, "")

    def test_few_bytes_that_decode_to_many(self) -> None:
        empty_action = wire.field(3, b"")
        self.assertIn("too many parts", self.ask(self.region.batch(empty_action * 20_000_000)).error)
        self.assertIn("500000 actions", self.ask(self.region.batch(empty_action * 500_001)).error)
        self.assertIn(b"is empty", self.ask(self.region.batch(empty_action * 500_000)).message[:200])
        ranges = wire.named(b"MultiRowRangeFilter", wire.field(1, b"") * 5_000_000)
        self.assertIn("250000 parts", self.ask(self.region.get(b"small", ranges)).error)
        patterns = wire.any_of(*[wire.regex_filter(rb"\p{L}" * 8)] * 20_000)
        self.assertIn("once it is compiled", self.ask(self.region.get(b"small", patterns)).error)

    def test_many_batches_that_decode_to_much(self) -> None:
        batch = self.region.batch(wire.field(3, b"") * 100_000)
        for peer in self.flood(RPC, 100, wire.greeting() + batch):
            self.assertTrue(peer.recv(1))

    def test_deep_filters(self) -> None:
        for wrap in (wire.any_of, lambda inner: wire.named(b"SkipFilter", wire.field(1, inner))):
            deep = wire.named(b"KeyOnlyFilter", wire.field(1, 0))
            for _ in range(5000):
                deep = wrap(deep)
            for request in (
                self.region.get(b"small", deep),
                self.region.scan(b"", 1, deep),
                self.region.put(b"small", b"", condition=deep),
            ):
                self.assertIn("nested more than 100 deep", self.ask(request).error)
        for text in (b"(" * 5000 + b"KeyOnlyFilter()" + b")" * 5000, b"SKIP " * 5000 + b"KeyOnlyFilter()"):
            self.assertIn(b"nested more than 100 deep", self.ask_thrift(wire.thrift_scan(b"", text)))
        wide = b" OR ".join([b"KeyOnlyFilter()"] * 100_000)
        self.assertIn(b"1048576 bytes", self.ask_thrift(wire.thrift_scan(b"", wide)))

    def test_long_keys_and_cells(self) -> None:
        self.store({b"k" * 32767: b"the longest key", b"large": bytes(10 * MIB - 100)})
        self.assertIn(b"the longest key", self.ask(self.region.get(b"k" * 32767)).cells)
        for key in (b"k" * 32768, bytes(60 * MIB)):
            self.assertIn("32767", self.ask(self.region.get(key)).error)
            self.assertIn("32767", self.ask(self.region.put_in_message(key, b"")).error)
            self.assertIn(b"32767", self.ask_thrift(wire.call(b"getRow", b"t", key)))
        self.assertIn(b"32767", self.ask_thrift(wire.thrift_put(b"k" * 32768, b"")))
        self.assertIn("32767", self.ask(self.region.scan(bytes(60 * MIB), 1)).error)
        for size in (10 * MIB, 250 * MIB):
            self.assertIn("10485760", self.ask(self.region.put(b"r", bytes(size))).error)
        self.assertIn("10485760", self.ask(self.region.put(b"r", b"", qualifier=bytes(11 * MIB))).error)
        for size in (10 * MIB, 95 * MIB):
            self.assertIn(b"10485760", self.ask_thrift(wire.thrift_put(b"r", bytes(size))))
        self.assertEqual(self.ask(self.region.get(b"r")).cells, b"")
