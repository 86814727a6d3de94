"""A standalone server on a folder that a test fills or damages. $BASALT names the executable."""

import base64
import os
import random
import signal
import subprocess
import tempfile
import threading
import time
import unittest
from collections.abc import Callable, Sequence
from pathlib import Path

PEERS = Path(__file__).resolve().parent.parent / "peers"
BASALT = str(Path(os.environ.get("BASALT", PEERS.parent.parent / "build" / "bin" / "basalt")).resolve())
TIMEOUT_SECONDS = 120


def incompressible(size: int, seed: int = 0) -> str:
    return base64.b32encode(random.Random(seed).randbytes(size))[:size].decode()


class DiskCase(unittest.TestCase):
    server: subprocess.Popen[str]

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.data = self.folder / "data"
        self.log = self.folder / "server.log"
        self.port = int(subprocess.check_output([PEERS / "free-ports"]))
        self.quorum = ["-D", f"hbase.zookeeper.quorum=127.0.0.1:{self.port}"]

    def try_to_start(self, *settings: str, wrapper: Sequence[str] = ()) -> bool:
        command = [*wrapper, str(PEERS / "serve"), BASALT, str(self.data), str(self.port), *settings]
        with self.log.open("w") as log:
            self.server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        self.enterContext(self.server)
        self.addCleanup(self.server.kill)
        watchdog = threading.Timer(TIMEOUT_SECONDS, self.server.kill)
        watchdog.start()
        assert self.server.stdout is not None
        line = self.server.stdout.readline()
        watchdog.cancel()
        return "ready" in line

    def start(self, *settings: str, wrapper: Sequence[str] = ()) -> None:
        self.assertTrue(self.try_to_start(*settings, wrapper=wrapper), self.log.read_text())

    def stop(self, how: signal.Signals = signal.SIGKILL) -> None:
        self.assertIsNone(self.server.poll(), self.log.read_text())
        self.server.send_signal(how)
        self.assertEqual(
            self.server.wait(TIMEOUT_SECONDS), 0 if how == signal.SIGTERM else -how, self.log.read_text()
        )

    def basalt(self, *arguments: str, script: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [BASALT, *arguments, *self.quorum],
            input=script,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )

    def succeeds(self, *arguments: str, script: str = "") -> str:
        result = self.basalt(*arguments, script=script)
        self.assertEqual(result.returncode, 0, result.stdout[-2000:] + self.log.read_text())
        return result.stdout

    def try_shell(self, script: str) -> subprocess.CompletedProcess[str]:
        return self.basalt("shell", "-n", script=script)

    def shell(self, script: str) -> str:
        return self.succeeds("shell", "-n", script=script)

    def rows(self, table: str) -> dict[str, str]:
        """Of a table with one column, whose values need no quotes."""
        lines = self.succeeds("export", table, "-").splitlines()[1:-1]
        return dict(line.split(",", 1) for line in lines)

    def eventually(self, holds: Callable[[], object]) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS / 2
        while not holds():
            self.assertLess(time.monotonic(), deadline, self.log.read_text())
            time.sleep(0.1)
