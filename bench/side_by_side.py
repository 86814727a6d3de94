"""Runs Basalt or HBase, and a Java program of this folder against it, for benchmarks that compare the two."""

import argparse
import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS = HERE.parent / "tests" / "peers"
PORT = subprocess.check_output([PEERS / "free-ports"], text=True).strip()
# For each phase, its figures by column.
Results = dict[str, dict[str, float]]


def add_server_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--basalt", default=str(HERE.parent / "build" / "bin" / "basalt"))
    parser.add_argument("--only", choices=["hbase", "basalt"])


def data_folder() -> tempfile.TemporaryDirectory[str]:
    """On a real disk, which /tmp may not be."""
    return tempfile.TemporaryDirectory(dir="/var/tmp")


@contextlib.contextmanager
def running(server: str, basalt: str, folder: str) -> Iterator[int]:
    """Yields the process id once the server serves, and kills it afterwards."""
    command = [str(PEERS / "serve"), "hbase" if server == "hbase" else basalt, folder, PORT]
    output = subprocess.DEVNULL if server == "hbase" else subprocess.PIPE
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=output, stderr=log, text=True) as process,
    ):
        try:
            if process.stdout is None:
                subprocess.run([PEERS / "peers", "wait", PORT], check=True)
            elif not any("ready" in line for line in process.stdout):
                log.seek(0)
                raise RuntimeError(f"{basalt} has ended before it was ready:\n{log.read()}")
            yield process.pid
        finally:
            process.kill()


def drive(program: str, jars: str, pid: int, columns: list[str], arguments: list[str]) -> Results:
    """Runs a program that prints a line for each phase: its name and its figures, separated by tabs."""
    sources = [HERE / f"{program}.java", HERE / "MeasuredServer.java"]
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
