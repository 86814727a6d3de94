"""How the server process starts, refuses to start, and stops."""

import hashlib
import os
import signal
import socket
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from served import BASALT, PEERS

TIMEOUT_SECONDS = 60
PORTS_PER_SERVER = 5
# Easy to find in a log, which keeps values as they are.
FIRST_VALUE = "the-first-value"
WRITE_ROWS = f"""
create 't', 'f'
put 't', 'first', 'f:a', '{FIRST_VALUE}'
(1..50).each {{ |i| put 't', "row#{{i}}", 'f:a', i.to_s }}
"""


def contents(folder: Path) -> dict[Path, str]:
    return {
        path: hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else "a folder"
        for path in folder.rglob("*")
    }


def flip_byte(path: Path, offset: int) -> None:
    content = bytearray(path.read_bytes())
    content[offset] ^= 0xFF
    path.write_bytes(content)


class ServerProcessTest(unittest.TestCase):
    def setUp(self) -> None:
        self.data = Path(self.enterContext(tempfile.TemporaryDirectory()), "data")
        self.port = int(subprocess.check_output([PEERS / "free-ports"]))

    def command(self, port: int) -> list[str]:
        return [str(PEERS / "serve"), BASALT, str(self.data), str(port)]

    def start(self) -> subprocess.Popen[str]:
        log = self.enterContext(tempfile.TemporaryFile("w+"))
        server = subprocess.Popen(self.command(self.port), stdout=subprocess.PIPE, stderr=log, text=True)
        self.enterContext(server)
        self.addCleanup(server.kill)
        watchdog = threading.Timer(TIMEOUT_SECONDS, server.kill)
        watchdog.start()
        assert server.stdout is not None
        line = server.stdout.readline()
        watchdog.cancel()
        if "ready" not in line:
            log.seek(0)
            self.fail(f"the server did not start: {line}{log.read()}")
        return server

    def stop(self, server: subprocess.Popen[str], how: signal.Signals) -> int:
        server.send_signal(how)
        return server.wait(TIMEOUT_SECONDS)

    def shell(self, script: str) -> str:
        command = [BASALT, "shell", "-n", "-D", f"hbase.zookeeper.quorum=127.0.0.1:{self.port}"]
        result = subprocess.run(
            command, input=script, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def write_rows_and_stop(self, how: signal.Signals, then: str = "") -> int:
        server = self.start()
        self.shell(WRITE_ROWS + then)
        return self.stop(server, how)

    def assert_rows_are_there(self) -> None:
        self.assertIn("51 row(s)", self.shell("scan 't'"))

    def assert_refuses_to_start(self, naming: str, port: int | None = None) -> None:
        before = contents(self.data)
        command = self.command(port or self.port)
        result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
        self.assertGreater(result.returncode, 0, "it must exit with an error, and not by a signal")
        self.assertEqual(result.stdout, "")
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        self.assertIn(naming, result.stderr)
        self.assertEqual(contents(self.data), before)

    def assert_damage_is_refused(self, path: Path, offset: int) -> None:
        """Also checks that the refusal did no harm: with the byte put back, all is well."""
        flip_byte(path, offset)
        self.assert_refuses_to_start(naming=path.name)
        flip_byte(path, offset)
        self.start()
        self.assert_rows_are_there()

    def newest(self, pattern: str) -> Path:
        return max(self.data.rglob(pattern), key=lambda path: (path.stat().st_mtime_ns, path.name))

    def test_sigterm_stops_cleanly_and_keeps_the_rows(self) -> None:
        self.assertEqual(self.write_rows_and_stop(signal.SIGTERM), 0)
        self.start()
        self.assert_rows_are_there()

    def test_sigterm_does_not_wait_for_idle_connections(self) -> None:
        server = self.start()
        for offset in range(3):
            self.enterContext(socket.create_connection(("127.0.0.1", self.port + offset)))
        self.assertEqual(self.stop(server, signal.SIGTERM), 0)

    def test_second_server_on_one_folder_is_refused(self) -> None:
        first = self.start()
        self.shell(WRITE_ROWS)
        # Paused, the first server cannot change the folder by itself.
        first.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, first.pid, os.WSTOPPED)
        self.assert_refuses_to_start(naming=str(self.data), port=self.port + PORTS_PER_SERVER)
        first.send_signal(signal.SIGCONT)
        self.shell("put 't', 'first', 'f:a', 'still served'")
        self.assert_rows_are_there()

    def test_a_folder_inside_another_root_is_refused(self) -> None:
        self.write_rows_and_stop(signal.SIGTERM)
        self.data = self.data / "regions" / "nested"
        self.assert_refuses_to_start(naming="is inside the data folder")

    def test_a_budget_beyond_the_machine_is_refused(self) -> None:
        command = [*self.command(self.port), "basalt.memory.budget=900t"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
        self.assertEqual(result.returncode, 1)
        self.assertIn("this process may use only", result.stderr)
        self.assertFalse(self.data.exists())

    def test_a_new_server_restores_an_exported_snapshot(self) -> None:
        def basalt(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
            return subprocess.run(
                [BASALT, *arguments], capture_output=True, text=True, timeout=TIMEOUT_SECONDS
            )

        server = self.start()
        self.shell(WRITE_ROWS + "snapshot 't', 's', {TTL => 3600}; deleteall 't', 'first'")
        backup = self.data.with_name("backup")
        self.assertIn("1 store file,", basalt("export-snapshot", "s", backup, "--data", self.data).stdout)
        for name, complaint in [
            ("s", "already a snapshot s"),
            ("x", "no snapshot x"),
            ("../s", "not a valid"),
        ]:
            refused = basalt("export-snapshot", name, backup, "--data", self.data)
            self.assertEqual(refused.returncode, 1)
            self.assertIn(complaint, refused.stderr)
        inside = basalt("export-snapshot", "s", self.data / "regions" / "backup", "--data", self.data)
        self.assertIn("is inside the data folder", inside.stderr)
        self.assertFalse((self.data / "regions" / "backup").exists())
        self.stop(server, signal.SIGKILL)

        self.assertRegex(
            basalt("check", "--data", backup).stdout, "^0 problems .* 1 snapshot and 1 store file"
        )
        self.data = self.data.with_name("new")
        self.assertEqual(
            basalt("export-snapshot", "s", f"file://{self.data}", "--data", backup).returncode, 0
        )
        self.start()
        self.assertNotIn("expires", self.shell("list_snapshots; restore_snapshot 's'"))
        self.assert_rows_are_there()

        copy = next(backup.rglob("*.store"))
        flip_byte(copy, 10)
        self.assertIn(str(copy), basalt("check", "--data", backup).stdout)

    def test_port_in_use_is_refused(self) -> None:
        self.write_rows_and_stop(signal.SIGKILL)
        for port in range(self.port, self.port + 3):
            with self.subTest(port=port), socket.create_server(("127.0.0.1", port)):
                self.assert_refuses_to_start(naming=str(port))

    def test_port_in_use_makes_no_data_folder(self) -> None:
        with socket.create_server(("127.0.0.1", self.port)):
            self.assert_refuses_to_start(naming=str(self.port))
        self.assertFalse(self.data.exists())

    def test_damaged_manifest_is_refused(self) -> None:
        self.write_rows_and_stop(signal.SIGKILL, then="flush 't'")
        manifest = self.newest("*.manifest")
        self.assert_damage_is_refused(manifest, manifest.stat().st_size // 2)

    def test_damaged_store_file_footer_is_refused(self) -> None:
        self.write_rows_and_stop(signal.SIGKILL, then="flush 't'")
        self.assert_damage_is_refused(self.newest("*.store"), -12)

    def test_damaged_log_is_refused(self) -> None:
        self.write_rows_and_stop(signal.SIGKILL)
        value = FIRST_VALUE.encode()
        (log,) = (path for path in self.data.rglob("*") if path.is_file() and value in path.read_bytes())
        self.assert_damage_is_refused(log, log.read_bytes().index(value))
