"""The executable with its root on the HDFS of `tests/peers/with-hdfs --ha`, as an operator meets it."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Any

BASALT = os.environ["BASALT"]
HADOOP_FOLDER = Path(os.environ["BASALT_TEST_HDFS"])
PEERS = Path(__file__).resolve().parent.parent / "peers"
ROWS = 300


def ports() -> list[str]:
    first = int(subprocess.check_output([PEERS / "free-ports"]))
    keys = ["zookeeper.property.clientPort", "master.port", "regionserver.port"]
    return [f"-Dhbase.{key}={first + offset}" for offset, key in enumerate(keys)]


def hadoop(*arguments: str | Path) -> str:
    environment = os.environ | {"HADOOP_CONF_DIR": str(HADOOP_FOLDER / "conf")}
    return subprocess.check_output([PEERS / "hadoop", *arguments], env=environment, text=True)


def second_name_nodes_pages() -> str:
    site = (HADOOP_FOLDER / "conf" / "hdfs-site.xml").read_text()
    return str(re.findall(r"http-address.ns1.nn2</name><value>([^<]*)", site)[0])


def metric(address: str, bean: str, name: str) -> Any:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://{address}/jmx?qry=Hadoop:{bean}") as page:
        return json.load(page)["beans"][0][name]


def syncs_by_data_node() -> dict[str, int]:
    nodes = json.loads(metric(second_name_nodes_pages(), "service=NameNode,name=NameNodeInfo", "LiveNodes"))
    bean = "service=DataNode,name=DataNodeActivity*"
    return {name: metric(node["infoAddr"], bean, "FsyncCount") for name, node in nodes.items()}


class ServerOnHdfsTest(unittest.TestCase):
    def setUp(self) -> None:
        self.config = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ["core-site.xml", "hdfs-site.xml"]:
            shutil.copy(HADOOP_FOLDER / "conf" / name, self.config)
        # With no scheme, it is on fs.defaultFS.
        site = subprocess.check_output([PEERS / "peers", "site", f"hbase.rootdir=/{self.config.name}"])
        (self.config / "hbase-site.xml").write_bytes(site)
        self.flags = ["--config", str(self.config), *ports()]

    def basalt(self, *arguments: str, script: str = "") -> subprocess.CompletedProcess[str]:
        command = [BASALT, arguments[0], *self.flags, *arguments[1:]]
        return subprocess.run(command, input=script, capture_output=True, text=True, timeout=120, check=False)

    def shell(self, script: str) -> str:
        result = self.basalt("shell", "-n", script=script)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def spawn(self, command: Sequence[str | Path]) -> subprocess.Popen[str]:
        process = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        self.addCleanup(process.kill)
        return process

    def first_line(self, process: subprocess.Popen[str]) -> str:
        assert process.stdout
        return str(process.stdout.readline())

    def start(self) -> subprocess.Popen[str]:
        server = self.spawn([BASALT, "standalone", *self.flags])
        self.assertIn(f"hdfs://ns1/{self.config.name}", self.first_line(server))
        return server

    def put_rows(self, prefix: str) -> None:
        self.shell(f"{ROWS}.times {{ |i| put 't', \"{prefix}#{{i}}\", 'f:q', 'v' }}")

    def test_keeps_rows_through_a_kill_and_a_stop(self) -> None:
        server = self.start()
        self.shell("create 't', 'f'")
        self.put_rows("flushed")
        self.shell("flush 't'")
        self.put_rows("logged")
        self.assertIn("is in use by the server at", self.basalt("standalone", *ports()).stderr)
        self.assertRegex(self.basalt("check").stdout, "^0 problems .* being served")

        server.kill()
        server.wait()
        self.assertRegex(self.basalt("check").stdout, "^0 problems .* not in use")
        server = self.start()
        self.assertIn(f"{2 * ROWS} row(s)", self.shell("count 't'"))

        server.send_signal(signal.SIGTERM)
        self.assertEqual(server.wait(), 0)
        self.assertRegex(self.basalt("check").stdout, "^0 problems .* not in use")

    def syncs_after_durable_puts(self, before: dict[str, int]) -> dict[str, int]:
        """A DataNode repeats its counts for ten seconds, so only one that has grown is of this moment."""
        puts = 50
        self.shell(f"{puts}.times {{ |i| put 'durable', i.to_s, 'f:q', 'v' }}")
        deadline = time.monotonic() + 60
        while True:
            after = syncs_by_data_node()
            if all(after[node] >= count + puts for node, count in before.items()):
                return after
            self.assertLess(time.monotonic(), deadline, (before, after))
            time.sleep(0.5)

    def test_every_replica_syncs_a_write_unless_it_asks_for_sync_wal(self) -> None:
        self.start()
        self.shell("create 't', 'f', DURABILITY => 'SYNC_WAL'; create 'durable', 'f'")
        before = self.syncs_after_durable_puts(syncs_by_data_node())
        self.assertEqual(len(before), 3)
        self.put_rows("flushed")
        after = self.syncs_after_durable_puts(before)
        self.assertLess(max(after[node] - count for node, count in before.items()), ROWS)

    def test_data_is_private_whatever_the_sites_umask(self) -> None:
        self.flags.append("-Dfs.permissions.umask-mode=022")
        self.start()
        self.shell("create 't', 'f'\nput 't', 'r', 'f:q', 'v'\nflush 't'")
        listing = hadoop("fs", "-ls", "-R", f"/{self.config.name}")
        self.assertEqual({line.split()[0] for line in listing.splitlines()}, {"drwx------", "-rw-------"})

    def test_goes_on_when_every_data_node_has_restarted(self) -> None:
        server = self.start()
        self.shell("create 't', 'f'")
        self.put_rows("before")
        for number in [1, 2, 3]:
            hadoop("kill", HADOOP_FOLDER, f"datanode{number}")
        hadoop("revive", HADOOP_FOLDER)
        self.put_rows("after")
        self.assertIsNone(server.poll())

        server.kill()
        server.wait()
        self.start()
        self.assertIn(f"{2 * ROWS} row(s)", self.shell("count 't'"))

    def test_restores_a_snapshot_that_went_to_a_local_folder_and_back(self) -> None:
        server = self.start()
        self.shell("create 't', 'f', SPLITS => ['row2']")
        self.put_rows("row")
        self.shell("snapshot 't', 's'")
        backup = self.enterContext(tempfile.TemporaryDirectory())
        new_root = f"hdfs://ns1/{self.config.name}-new"
        for arguments in [("s", backup), ("s", new_root, "--data", backup)]:
            result = self.basalt("export-snapshot", *arguments)
            self.assertIn("2 store files", result.stdout, result.stderr)
        server.send_signal(signal.SIGTERM)
        self.assertEqual(server.wait(), 0)

        self.flags.append(f"-Dhbase.rootdir={new_root}")
        self.start()
        self.assertIn(f"{ROWS} row(s)", self.shell("restore_snapshot 's'; count 't'"))
        self.assertRegex(self.basalt("check").stdout, "^0 problems .* 1 snapshot ")

    def test_an_idle_server_ends_when_it_is_fenced(self) -> None:
        server = self.start()
        logs = f"/{self.config.name}/logs"
        hadoop("fs", "-mv", logs, f"{logs}-taken")
        self.assertEqual(server.wait(timeout=120), 1)

    def assert_refused(self, complaint: str, *arguments: str) -> None:
        result = self.basalt(*arguments)
        self.assertEqual(result.returncode, 1)
        self.assertIn(complaint, result.stderr)

    def test_says_why_it_cannot_use_hdfs(self) -> None:
        self.assert_refused(
            "does not support: Kerberos", "standalone", "-Dhadoop.security.authentication=kerberos"
        )
        self.assert_refused(
            "is a web server", "standalone", "--data", f"hdfs://{second_name_nodes_pages()}/hbase"
        )

        port = str(int(self.flags[-1].partition("=")[2]) + 1)
        root = ["--data", f"hdfs://127.0.0.1:{port}/hbase"]
        self.assert_refused(f"NameNode 127.0.0.1:{port}: Connection refused", "check", *root)
        source = Path(__file__).with_name("KerberosServer.java")
        java: list[str | Path] = [PEERS / "peers", "java", "hadoop", "-XX:TieredStopAtLevel=1", source, port]
        self.assertIn("ready", self.first_line(self.spawn(java)))
        self.assert_refused(f"127.0.0.1:{port} demands Kerberos", "standalone", *root)
