"""The commands of a real cluster: cluster, master, regionserver and check. $BASALT names the executable."""

import os
import re
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from collections import Counter
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
BASALT = os.environ.get("BASALT", str(HERE.parent.parent / "build" / "bin" / "basalt"))
TIMEOUT_SECONDS = 120
CREATE = "create 't', 'f', SPLITS => %w[1 2 3 4 5]\n60.times { |i| put 't', i.to_s, 'f:a', i.to_s }\n"
# It runs the command on this machine, and notes which host was meant.
SSH = """#!/bin/sh
echo "$1" >>"$(dirname "$0")/hosts"
[ "$1" != down.invalid ] || exit 255
exec sh -c "$2"
"""


class ClusterCase(unittest.TestCase):
    """A configuration with a session of three minutes, so that a test which waits one out times out."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()), "it's a folder")
        self.config = self.folder / "conf"
        self.root = self.folder / "data"
        self.config.mkdir(parents=True)
        self.port = int(subprocess.check_output([HERE.parent / "peers" / "free-ports"]))
        settings = {
            "hbase.rootdir": f"file://{self.root}",
            "hbase.zookeeper.property.clientPort": self.port,
            "hbase.master.port": self.port + 1,
            "hbase.regionserver.port": self.port + 2,
            "zookeeper.session.timeout": 180_000,
        }
        entries = (f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items())
        (self.config / "hbase-site.xml").write_text(f"<configuration>{''.join(entries)}</configuration>")
        self.servers = [f"localhost:{self.port + offset}" for offset in (2, 3, 4)]
        (self.config / "regionservers").write_text("\n".join(self.servers))
        (self.config / "backup-masters").write_text(f"localhost:{self.port + 5}\n")
        ssh = self.folder / "ssh"
        ssh.write_text(SSH)
        ssh.chmod(0o755)
        self.environment = os.environ | {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        self.addCleanup(self.basalt, "cluster", "stop", succeeds=None)

    def command(self, *words: str) -> list[str]:
        return [BASALT, *words, "--config", str(self.config)]

    def basalt(self, *words: str, script: str = "", succeeds: bool | None = True) -> str:
        done = subprocess.run(
            self.command(*words),
            input=script,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=TIMEOUT_SECONDS,
            env=self.environment,
            check=False,
        )
        if succeeds is not None:
            self.assertEqual(done.returncode, 0 if succeeds else 1, done.stdout)
        return done.stdout

    def shell(self, script: str, *words: str) -> str:
        return self.basalt("shell", "-n", *words, script=script)

    def spawn(self, *words: str) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            self.command(*words),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def await_line(self, process: subprocess.Popen[str], text: str) -> None:
        assert process.stdout is not None
        seen = ""
        for line in process.stdout:
            if text in line:
                return
            seen += line
        self.fail(f"no line has {text!r}: {seen}")

    def eventually(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)

    def placement(self) -> list[tuple[str, str]]:
        """Each region's server and encoded name."""
        grid = self.shell("list_regions 't', {}, ['SERVER_NAME', 'REGION_NAME']")
        return re.findall(r"(\S+,\d+,\d+) \| +\S+\.([0-9a-f]{32})\.", grid)

    def spread(self) -> list[int]:
        return sorted(Counter(server for server, _ in self.placement()).values())

    def kill(self, pattern: str) -> str:
        """Kills the process whose line of the status matches, and returns its address."""
        line = next(
            line for line in self.basalt("cluster", "status").splitlines() if re.search(pattern, line)
        )
        found = re.search(r"(\S+) +running as process (\d+)", line)
        assert found is not None
        os.kill(int(found[2]), signal.SIGKILL)
        self.eventually(lambda: "not running" in self.basalt("cluster", "status", succeeds=None))
        return found[1]


class WholeClusterTest(ClusterCase):
    def test_starts_serves_the_shell_and_stops(self) -> None:
        self.assertEqual(self.basalt("cluster", "start").count("started as process"), 6)
        self.assertNotIn("started", self.basalt("cluster", "start"))
        self.assertRegex(
            self.basalt("cluster", "status"), rf":{self.port + 1} .* active\n.*:{self.port + 5} .* backup"
        )
        self.assertIn("1 backup masters, 3 servers, 0 dead", self.shell(CREATE + "status"))
        self.assertEqual(self.spread(), [2, 2, 2])

        target = self.placement()[0][0]
        self.shell(
            "balance_switch false\n" + "".join(f"move '{name}', '{target}'\n" for _, name in self.placement())
        )
        self.assertEqual(self.spread(), [6])
        self.assertIn("numberOfOnlineRegions=6", self.shell("status 'simple'"))
        self.shell("balance_switch true\nbalancer")
        self.assertEqual(self.spread(), [2, 2, 2])

        first, second, third = (name for _, name in self.placement()[:3])
        self.assertNotIn(
            third, self.shell(f"merge_region '{first}', '{second}'\nunassign '{third}'\nstatus 'detailed'")
        )
        self.assertIn(third, self.shell(f"assign '{third}'\nstatus 'detailed'"))
        for offset in (2, 5):
            registry = [
                "-D",
                "hbase.client.registry.impl=org.apache.hadoop.hbase.client.RpcConnectionRegistry",
            ]
            registry += ["-D", f"hbase.client.bootstrap.servers=127.0.0.1:{self.port + offset}"]
            self.assertIn("60 row(s)", self.shell("count 't'", *registry))
            # HBase's client starts with this. The region servers were there before the cluster had an id.
            with socket.create_connection(("127.0.0.1", self.port + offset), TIMEOUT_SECONDS) as connection:
                connection.sendall(b"Regist")
                cluster_id = (self.root / "BASALT").read_bytes().split()[-3]
                self.assertIn(cluster_id, connection.makefile("rb").read())
        self.assertRegex(self.basalt("check"), "0 problems in 1 table, 5 regions .* being served")

        self.assertEqual(self.basalt("cluster", "stop").count("stopped"), 6)
        self.assertIn("6 of 6 processes are not running", self.basalt("cluster", "status", succeeds=False))
        self.assertRegex(self.basalt("check"), "0 problems .* not in use")

    def test_a_rolling_restart_fails_no_call(self) -> None:
        self.basalt("cluster", "start")
        self.shell(CREATE)
        before = {server for server, _ in self.placement()}
        writer = self.spawn("shell", "-n")
        assert writer.stdin is not None
        restart = subprocess.Popen(self.command("cluster", "restart"), stdout=subprocess.PIPE, text=True)
        self.enterContext(restart)
        rounds = 0
        while restart.poll() is None:
            rounds += 1
            print(
                "6.times { |i| incr 't', i.to_s, 'f:n' }; puts 'done'; $stdout.flush",
                file=writer.stdin,
                flush=True,
            )
            self.await_line(writer, "done")
        self.assertEqual(restart.returncode, 0)
        self.assertEqual(
            self.shell("6.times { |i| get_counter 't', i.to_s, 'f:n' }").count(f"= {rounds}\n"), 6
        )
        self.eventually(lambda: self.spread() == [2, 2, 2])
        self.assertFalse(before & {server for server, _ in self.placement()})
        for log in (self.root / ".run").glob("*.log"):
            self.assertNotIn("closing the regions that are left", log.read_text())

    def test_a_server_with_a_skewed_clock_is_refused(self) -> None:
        self.basalt("cluster", "start", "zookeeper")
        self.basalt("cluster", "start", "master")
        for offset, word in (("+45s", "ahead of"), ("-45s", "behind")):
            done = subprocess.run(
                ["faketime", "-f", offset, *self.command("regionserver")],
                capture_output=True,
                text=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stderr, f"{word} the master's.*hbase.master.maxclockskew")

    def test_nobody_waits_out_a_session_that_is_known_to_be_over(self) -> None:
        self.basalt("cluster", "start")
        self.shell(CREATE)
        self.basalt("cluster", "start", "regionserver", self.kill("regionserver"))
        self.assertIn("60 row(s)", self.shell("count 't'"))
        self.basalt("cluster", "start", "master", self.kill("active"))
        self.assertIn("60 row(s)", self.shell("count 't'"))

        self.basalt("cluster", "stop", "regionserver", self.servers[0])
        self.assertEqual(self.spread(), [3, 3])
        self.eventually(lambda: "2 servers, 1 dead" in self.shell("status"))
        self.eventually(lambda: not list((self.root / "logs").glob("*.fenced")))
        self.basalt("cluster", "stop", "regionserver")
        self.assertIn("no server has it open", self.basalt("check", succeeds=False))

    def test_other_hosts_are_reached_through_ssh(self) -> None:
        listed = f"\ufeff# Comment\r\none.invalid\r\n\r\n two.invalid:{self.port + 3} # Another\r\n"
        (self.config / "regionservers").write_text(listed)
        (self.config / "backup-masters").write_text("down.invalid\n")
        output = self.basalt("cluster", "start", "-D", "a.key=$(exit 1) 'x'", succeeds=False)
        self.assertRegex(output, "down.invalid.*ssh down.invalid ended with status 255")
        self.assertEqual(
            (self.folder / "hosts").read_text().split(), ["one.invalid", "two.invalid", "down.invalid"]
        )
        self.assertIn("2 servers", self.shell("status"))
        self.assertEqual(self.basalt("cluster", "stop", "regionserver").count("stopped"), 2)
        lines = self.basalt("cluster", "status", "regionserver", succeeds=False).splitlines()
        self.assertEqual([line.endswith("  not running") for line in lines], [True, True, False])
        self.assertIn("2 of 2 processes are not running", lines[2])

    def test_a_backup_master_does_not_take_the_first_ones_name(self) -> None:
        first = ["-D", "hbase.master.hostname=127.0.0.2"]
        self.basalt("cluster", "start", "zookeeper")
        with socket.create_server(("127.0.0.2", self.port + 5)):
            backup = ["master", f"{socket.gethostname()}:{self.port + 5}", *first]
            self.assertIn("not running", self.basalt("cluster", "status", *backup, succeeds=False))
        self.addCleanup(self.basalt, "cluster", "stop", *backup)
        started = self.basalt("cluster", "start", *backup, "-D", "basalt.bind.address=127.0.0.1")
        words = Path("/proc", re.findall(r"as process (\d+)", started)[0], "cmdline").read_text().split("\0")
        names = [word for word in words if word.startswith("hbase.master.hostname=")]
        self.assertEqual(names[-1], f"hbase.master.hostname={socket.gethostname()}")

    def test_a_bad_list_starts_nothing(self) -> None:
        for listed, complaint in [
            ("localhost\n-oProxyCommand=x\n", "regionservers:2: '-oProxyCommand=x' is not host or host:port"),
            ("localhost:99999\n", "is not host or host:port"),
            ("localhost\n127.0.0.1\n", "lists two processes"),
        ]:
            (self.config / "regionservers").write_text(listed)
            self.assertIn(complaint, self.basalt("cluster", "start", succeeds=False))
        self.assertFalse(self.root.exists())


class RolesTest(ClusterCase):
    def test_roles_start_in_any_order_and_refuse_another_root(self) -> None:
        server, master = self.spawn("regionserver"), self.spawn("master")
        self.await_line(server, "waiting for it")
        self.basalt("cluster", "start", "zookeeper")
        self.await_line(master, "ready")
        self.await_line(server, "ready")
        self.assertIn("60 row(s)", self.shell(CREATE + "count 't'"))
        self.assertIn("did not start it", self.basalt("cluster", "status", "master", "localhost"))
        self.assertIn("left running", self.basalt("cluster", "stop", "regionserver", "localhost"))
        self.assertIn(
            "in use", self.basalt("cluster", "restart", "regionserver", "localhost", succeeds=False)
        )

        other = ["--data", str(self.folder / "other")]
        refusal = self.basalt(
            "regionserver", *other, "-D", f"hbase.regionserver.port={self.port + 3}", succeeds=False
        )
        self.assertIn("does not share the master's hbase.rootdir", refusal)
        refusal = self.basalt("master", *other, "-D", f"hbase.master.port={self.port + 5}", succeeds=False)
        self.assertIn("whose data is not in", refusal)
        for process in (master, server):
            process.terminate()
            self.assertEqual(process.wait(TIMEOUT_SECONDS), 0)

    def test_a_role_listens_under_the_host_name_that_it_is_given(self) -> None:
        self.basalt("cluster", "start", "zookeeper")
        for role, host in [("master", "127.0.0.2"), ("regionserver", "127.0.0.3")]:
            self.await_line(self.spawn(role, "-D", f"hbase.{role}.hostname={host}"), f"ready: {host},")
        self.assertIn("60 row(s)", self.shell(CREATE + "count 't'"))

    def test_a_folder_goes_from_standalone_to_a_cluster_and_back(self) -> None:
        standalone = self.spawn("standalone")
        self.await_line(standalone, "ready")
        self.shell(CREATE)
        refusal = self.basalt(
            "regionserver", "-D", f"hbase.regionserver.port={self.port + 3}", succeeds=False
        )
        self.assertIn("in use", refusal)
        standalone.kill()
        standalone.wait()

        self.basalt("cluster", "start")
        self.assertIn("61 row(s)", self.shell("put 't', 'new', 'f:a', 'x'\ncount 't'"))
        self.eventually(lambda: self.spread() == [2, 2, 2])
        ports = ["hbase.zookeeper.property.clientPort", "hbase.master.port", "hbase.regionserver.port"]
        elsewhere = [word for i, key in enumerate(ports) for word in ("-D", f"{key}={self.port + 6 + i}")]
        self.assertIn("in use", self.basalt("standalone", *elsewhere, succeeds=False))
        self.kill("regionserver")
        self.basalt("cluster", "stop")

        self.await_line(self.spawn("standalone"), "ready")
        self.assertIn("61 row(s)", self.shell("count 't'"))


class CheckTest(ClusterCase):
    def test_names_each_damaged_file_and_changes_nothing(self) -> None:
        standalone = self.spawn("standalone")
        self.await_line(standalone, "ready")
        self.shell(CREATE + "flush 't'\n20.times { |i| put 't', '0', 'f:a', \"only-logged-#{i}\" }")
        regions = [self.root / "regions" / name for _, name in self.placement()]
        self.assertIn("0 problems", self.basalt("check"))
        standalone.kill()
        standalone.wait()

        log = next(path for path in self.root.glob("logs/*/*") if b"only-logged-0" in path.read_bytes())
        block, manifest = next(regions[1].glob("*.store")), next(regions[2].glob("*.manifest"))
        for path, offset in [(log, log.read_bytes().index(b"only-logged-0")), (block, 10), (manifest, 20)]:
            content = bytearray(path.read_bytes())
            content[offset] ^= 0xFF
            path.write_bytes(content)
        missing = next(regions[3].glob("*.store"))
        missing.unlink()
        next(regions[4].glob("*.manifest")).unlink()

        before = {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}
        report = self.basalt("check", succeeds=False)
        for named in (
            log,
            block,
            manifest,
            f"{missing} is missing",
            f"{regions[4]} holds no manifest",
            "5 problems",
        ):
            self.assertIn(str(named), report)
        self.assertEqual(before, {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()})

        next(self.root.glob("regions/1588230740/*.manifest")).write_bytes(b"")
        self.assertIn("hbase:meta cannot be read", self.basalt("check", succeeds=False))
