"""Runs Basalt or HBase, and a Java program of this folder against it, for benchmarks that compare the two."""

import argparse
import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS = HERE.parent / "tests" / "peers"
PORT = subprocess.check_output([PEERS / "free-ports"], text=True).strip()
QUORUM = f"-Dhbase.zookeeper.quorum=127.0.0.1:{PORT}"
# For each phase, its figures by column.
Results = dict[str, dict[str, float]]


def add_basalt_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--basalt", default=str(HERE.parent / "build" / "bin" / "basalt"))


def add_server_arguments(parser: argparse.ArgumentParser) -> None:
    add_basalt_argument(parser)
    parser.add_argument("--only", choices=["hbase", "basalt"])


def data_folder() -> tempfile.TemporaryDirectory[str]:
    """On a real disk, which /tmp may not be."""
    return tempfile.TemporaryDirectory(dir="/var/tmp")


@contextlib.contextmanager
def running(
    server: str, basalt: str, folder: str, cgroup: Path | None = None, wait: bool = True
) -> Iterator[int]:
    """Yields the process id, once the server serves if it is to wait, and kills it afterwards."""
    command = [str(PEERS / "serve"), "hbase" if server == "hbase" else basalt, folder, PORT]
    if server == "hbase":
        # Or files that a compaction has replaced would count as its data for two minutes.
        command.append("hbase.hfile.compaction.discharger.interval=2000")
    if cgroup:
        command = ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', str(cgroup), *command]
    output = subprocess.DEVNULL if server == "hbase" else subprocess.PIPE
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=output, stderr=log, text=True) as process,
    ):
        try:
            if wait and process.stdout is None:
                subprocess.run([PEERS / "peers", "wait", PORT], check=True)
            elif process.stdout and not any("ready" in line for line in process.stdout):
                log.seek(0)
                raise RuntimeError(f"{basalt} has ended before it was ready:\n{log.read()}")
            yield process.pid
        finally:
            process.kill()


def drive(program: str, jars: str, pid: int, columns: list[str], arguments: list[str]) -> Results:
    """Runs a program that prints a line for each phase: its name and its figures, separated by tabs."""
    sources = [HERE / f"{program}.java", HERE / "Batches.java", HERE / "MeasuredServer.java"]
    classes = subprocess.check_output([PEERS / "peers", "compile", jars, *sources], text=True).strip()
    output = subprocess.check_output(
        [PEERS / "peers", "java", jars, "-Xmx3g", f"bench.{program}", PORT, str(pid), *arguments],
        env={**os.environ, "EXTRA_CLASSPATH": classes},
        text=True,
    )
    return {
        phase: dict(zip(columns, map(float, figures), strict=True))
        for phase, *figures in (line.split("\t") for line in output.splitlines())
    }


def run_bench(basalt: str, *arguments: str) -> list[float]:
    """The figures that `basalt bench` prints for its last phase."""
    output = subprocess.check_output([basalt, "bench", QUORUM, *arguments], text=True)
    return [float(word) for word in output.splitlines()[-1].split() if word[0].isdigit()]


def cpu_seconds(pid: int) -> float:
    numbers = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(numbers[11]) + int(numbers[12])) / os.sysconf("SC_CLK_TCK")


def await_idle(pid: int) -> None:
    """Until the server has used less than a twentieth of a core for three seconds."""
    before = -1.0
    while (used := cpu_seconds(pid)) - before > 0.15:
        before = used
        time.sleep(3)


def bytes_under(folder: str) -> int:
    """Of the tables of either server, without its logs."""
    roots = [Path(folder, "regions"), Path(folder, "root", "data")]
    return sum(path.stat().st_size for root in roots for path in root.rglob("*") if path.is_file())


def show(title: str, results: Results) -> None:
    width = max(15, *(len(name) + 1 for name in [title, *results]))
    columns: dict[str, float] = next(iter(results.values()), {})
    print(f"{title:{width}}" + "".join(f"{column:>11}" for column in columns))
    for phase, figures in results.items():
        print(
            f"{phase:{width}}"
            + "".join(f"{figure:11.{0 if figure >= 1000 else 2}f}" for figure in figures.values()),
            flush=True,
        )
