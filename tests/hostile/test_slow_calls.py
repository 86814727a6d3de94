"""Calls that would compute for ever hold nobody else up, and end when nobody wants them."""

import struct

import wire
from besieged import MASTER, MIB, RPC, THRIFT, Besieged

EXPONENTIAL = wire.regex_filter(b"^(a|aa)+$")
# At each start it passes over the rest of the value, without backtracking.
QUADRATIC = wire.regex_filter(b"a*+[bc]")
# A few milliseconds on the row "slow and long".
SEARCH = wire.value_filter(wire.named(b"SubstringComparator", wire.field(1, b"ab")))


class SlowCallsTest(Besieged):
    def test_slow_patterns_are_refused(self) -> None:
        self.assertIn("backtracks too much", self.ask(self.region.get(b"slow", EXPONENTIAL)).error)
        for where in (QUADRATIC, wire.regex_filter(b"(a|aa){1,20}[bc]")):
            self.assertIn("backtracks too much", self.ask(self.region.get(b"slow and long", where)).error)
        opened = self.ask_thrift(wire.thrift_scan(b"slow", b"ValueFilter(=, 'regexstring:^(a|aa)+$')"))
        (scanner,) = struct.unpack(">i", opened[3:7])
        self.assertIn(b"backtracks too much", self.ask_thrift(wire.call(b"scannerGetList", scanner, 1)))
        self.shell(f"create '{'a' * 60}_', 'f'")
        listing = wire.request(b"GetTableNames", wire.field(1, b"(a|aa)+"))
        peer = self.dial(MASTER, wire.greeting(b"MasterService") + listing)
        self.assertIn("backtracks too much", wire.read_reply(peer).error)

    def test_many_slow_gets_leave_room_for_other_reads(self) -> None:
        self.flood(RPC, 200, wire.greeting() + self.region.get(b"slow and long", QUADRATIC) * 50)
        self.wait_until_busy()
        self.assert_every_port_serves()
        self.assertIn(b"a small value", self.ask(self.region.scan(b"small", 1000)).cells)
        self.hang_up()
        self.assert_work_stops()

    def test_one_client_with_many_slow_gets_lets_another_pattern_in(self) -> None:
        self.dial(RPC, wire.greeting() + self.region.get(b"slow", EXPONENTIAL) * 5000)
        self.wait_until_busy()
        self.assertIn(b"a small value", self.ask(self.region.get(b"small", wire.regex_filter(b"sm"))).cells)

    def endless_calls(self) -> list[bytes]:
        searches = wire.any_of(*[SEARCH] * 500)
        return [
            self.region.batch(wire.get_action(b"slow and long", SEARCH) * 50_000),
            self.region.batch(wire.get_action(b"slow", EXPONENTIAL) * 1000),
            self.region.get(b"wide", searches),
            self.region.scan(b"wide", 1, searches),
        ]

    def store_wide_row(self) -> None:
        for number in range(100):
            self.assertEqual(self.ask(self.region.put(b"wide", b"a" * MIB, b"%d" % number)).error, "")
        self.measure_from_now()

    def test_work_stops_when_its_caller_has_gone(self) -> None:
        self.store_wide_row()
        for call in self.endless_calls():
            self.flood(RPC, 4, wire.greeting() + call)
            self.wait_until_busy()
            self.hang_up()
            self.assert_work_stops()

    def test_work_stops_at_its_deadline(self) -> None:
        self.store_wide_row()
        get = self.region.get(b"wide", wire.any_of(*[SEARCH] * 5000), timeout_ms=300)
        self.assertIn("CallTimeoutException", wire.read_reply(self.dial(RPC, wire.greeting() + get)).error)
        self.assert_work_stops()

    def test_a_thrift_scan_stops_when_its_caller_has_gone(self) -> None:
        self.store_wide_row()
        searches = b" OR ".join([b"ValueFilter(=, 'substring:ab')"] * 500)
        (scanner,) = struct.unpack(">i", self.ask_thrift(wire.thrift_scan(b"wide", searches))[3:7])
        self.dial(THRIFT, wire.call(b"scannerGetList", scanner, 1))
        self.wait_until_busy()
        self.hang_up()
        self.assert_work_stops()

    def test_thrift_scans_that_find_nothing_for_long_leave_memory_to_others(self) -> None:
        self.store({b"x%04d" % number: b"a" * 20_000 for number in range(1000)})
        searches = b" OR ".join([b"ValueFilter(=, 'substring:ab')"] * 500)
        for _ in range(10):
            (scanner,) = struct.unpack(">i", self.ask_thrift(wire.thrift_scan(b"x", searches))[3:7])
            self.dial(THRIFT, wire.call(b"scannerGetList", scanner, 1))
        self.wait_until_busy()
        (scanner,) = struct.unpack(">i", self.ask_thrift(wire.thrift_scan(b"small"))[3:7])
        self.assertIn(b"a small value", self.ask_thrift(wire.call(b"scannerGetList", scanner, 1)))

    def test_slow_conditions_do_not_hold_their_region(self) -> None:
        searches = wire.any_of(*[SEARCH] * 500)
        for where in (QUADRATIC, searches):
            put = self.region.put(b"slow and long", b"", condition=where)
            peers = self.flood(RPC, 8, wire.greeting() + put)
            for _ in range(20):
                self.store({b"other": b"a put that waits for the region's lock"})
            for peer in peers:
                self.assertRegex(wire.read_reply(peer).error, "takes too long|backtracks too much")

    def test_many_clients_with_thousands_of_calls_each(self) -> None:
        for number in range(2000):
            self.assertEqual(self.ask(self.region.put(b"wide", b"a", b"%d" % number)).error, "")
        self.flood(RPC, 200, wire.greeting() + self.region.get(b"wide", SEARCH) * 2000)
        self.wait_until_busy()
        self.assert_every_port_serves()
