"""Runs the same happybase work on Basalt and on HBase 2.6.4 with its ThriftServer, and compares their CPU.

CPU is the processor time of the server and its gateway, with the kernel's share, and not the client's.
Each server starts empty, with default settings. HBase does all the phases once to warm up, and is measured on
a second table. Basalt is measured with its default, which syncs each write to the disk, and on a table with
SYNC_WAL, which is what HBase does. Ratios above 1 favour Basalt.
"""

import argparse
import contextlib
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from thrift_peers import Process, connect, free_ports, gateway, server

LOADED_ROWS = 100_000
CALLS = 10_000
COLUMNS = [b"f:field%d" % number for number in range(10)]
VALUE_BYTES = 100
SAME_DURABILITY = "SYNC_WAL"


def key(number: int) -> bytes:
    return b"user%08d" % number


def record(chance: random.Random) -> dict[bytes, bytes]:
    return {column: chance.randbytes(VALUE_BYTES // 2).hex().encode() for column in COLUMNS}


# Each phase checks its answers, and returns the number of rows or calls that its CPU is shared among.


def load(table: Any, chance: random.Random) -> int:
    with table.batch(batch_size=1000 * len(COLUMNS)) as batch:
        for number in chance.sample(range(LOADED_ROWS), LOADED_ROWS):
            batch.put(key(number), record(chance))
    return LOADED_ROWS


def get(table: Any, chance: random.Random) -> int:
    for _ in range(CALLS):
        assert len(table.row(key(chance.randrange(LOADED_ROWS)))) == len(COLUMNS)
    return CALLS


def multi_get(table: Any, chance: random.Random) -> int:
    for _ in range(LOADED_ROWS // 100):
        assert len(table.rows([key(chance.randrange(LOADED_ROWS)) for _ in range(100)])) == 100
    return LOADED_ROWS


def scan(table: Any, _: random.Random) -> int:
    assert sum(1 for _ in table.scan()) == LOADED_ROWS
    return LOADED_ROWS


def filtered_scan(table: Any, _: random.Random) -> int:
    assert not list(table.scan(filter="SingleColumnValueFilter('f', 'field3', =, 'binary:none')"))
    return LOADED_ROWS


def short_scan(table: Any, chance: random.Random) -> int:
    for _ in range(CALLS // 10):
        first = chance.randrange(LOADED_ROWS - 20)
        assert len(list(table.scan(row_start=key(first), row_stop=key(first + 20)))) == 20
    return CALLS // 10


def put(table: Any, chance: random.Random) -> int:
    for _ in range(CALLS):
        table.put(key(chance.randrange(LOADED_ROWS)), record(chance))
    return CALLS


def counter(table: Any, _: random.Random) -> int:
    for expected in range(1, CALLS + 1):
        assert table.counter_inc(b"counter", b"f:n") == expected
    return CALLS


PHASES: dict[str, Callable[[Any, random.Random], int]] = {
    phase.__name__.replace("_", "-"): phase
    for phase in (load, get, multi_get, scan, filtered_scan, short_scan, put, counter)
}


def cpu_seconds(processes: list[Process]) -> float:
    """From each process's CPU clock, whose id Linux derives from the pid. /proc counts in 10 ms only."""
    return sum(time.clock_gettime((~each.process.pid << 3) | 2) for each in processes)


Figures = dict[str, tuple[float, int]]  # The CPU seconds and the count of each phase.


def run_phases(table: Any, processes: list[Process]) -> Figures:
    figures = {}
    chance = random.Random(1)
    for title, phase in PHASES.items():
        before = cpu_seconds(processes)
        count = phase(table, chance)
        figures[title] = (cpu_seconds(processes) - before, count)
    return figures


def measure(kind: str, in_one_process: bool, tables: list[str]) -> dict[str, Figures]:
    port = free_ports()
    thrift_port = port + 6
    with contextlib.ExitStack() as stack:
        if in_one_process:
            settings = ["--thrift", f"hbase.regionserver.thrift.port={thrift_port}"]
            processes = [stack.enter_context(server(kind, port, settings))]
        else:
            processes = [stack.enter_context(server(kind, port))]
            processes.append(stack.enter_context(gateway(kind, port, thrift_port)))
        connection = stack.enter_context(connect(thrift_port))
        for name in tables:
            connection.create_table(name, {"f": {}})
        if SAME_DURABILITY in tables:
            shell = [kind, "shell", "-n", "-D", f"hbase.zookeeper.quorum=127.0.0.1:{port}"]
            script = f"alter '{SAME_DURABILITY}', DURABILITY => 'SYNC_WAL'"
            subprocess.run(shell, input=script, text=True, check=True, stdout=subprocess.DEVNULL)
        return {name: run_phases(connection.table(name), processes) for name in tables}


def main() -> int:
    parser = argparse.ArgumentParser(prog="thrift", description=__doc__)
    parser.add_argument("--basalt", default=str(Path(__file__).resolve().parent.parent / "build/bin/basalt"))
    parser.add_argument("--apart", action="store_true", help="run `basalt thrift`, not `standalone --thrift`")
    parser.add_argument("--need", type=float, default=0, help="fail if either ratio of the totals is lower")
    options = parser.parse_args()
    results = measure(options.basalt, not options.apart, ["Basalt", SAME_DURABILITY])
    results["HBase"] = measure("hbase", False, ["cold", "warm"])["warm"]

    def show(title: str, numbers: list[float]) -> None:
        ratios = [numbers[-1] / number for number in numbers[:-1]]
        print(f"{title:<24}" + "".join(f"{number:10.2f}" for number in numbers + ratios))

    print(f"{'CPU':<24}" + "".join(f"{name:>10}" for name in [*results, "ratio", SAME_DURABILITY]))
    for title in PHASES:
        show(f"{title}, µs each", [1e6 * each[title][0] / each[title][1] for each in results.values()])
    totals = [sum(seconds for seconds, _ in each.values()) for each in results.values()]
    show("all of it, seconds", totals)
    return int(totals[2] < options.need * max(totals[:2]))


if __name__ == "__main__":
    sys.exit(main())
