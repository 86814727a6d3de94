"""A standalone server's signals, and who gets to see its pages."""

import re
import socket
import ssl
import subprocess

from support import BASALT, TESTS, TIMEOUT_SECONDS, WebCase, fetch, metrics, part

PATHS = ["/master-status", "/rs-status", "/table?name=hbase:meta", "/metrics", "/ready", "/live"]


class SignalsTest(WebCase):
    def test_metrics_count_what_clients_do(self) -> None:
        self.start()
        self.shell("""create 't', 'f'
            10.times { |i| put 't', i.to_s, 'f:a', 'v' }
            flush 't'
            7.times { |i| get 't', i.to_s }
            scan 't'
            major_compact 't'""")
        self.eventually("1.0", lambda: metrics(self.worker)["basalt_compactions_total"])
        samples = metrics(self.worker)
        gets = '{role="regionserver",service="ClientService",method="Get"'
        expected = {
            "basalt_ready": 1,
            "basalt_rows_written_total": 10,
            "basalt_rows_read_total": 17,
            f"basalt_rpc_calls_total{gets}}}": 7,
            f"basalt_rpc_failures_total{gets}}}": 0,
            f'basalt_rpc_duration_seconds_bucket{gets},le="+Inf"}}': 7,
            "basalt_flushes_total": 1,
            'basalt_table_store_files{table="t"}': 1,
            'basalt_table_store_file_bytes{table="t"}': samples["basalt_compaction_written_bytes_total"],
            'basalt_cluster_region_servers{state="serving"}': 1,
        }
        self.assertEqual({name: samples[name] for name in expected}, expected)
        self.assertGreater(samples["basalt_block_cache_hits_total"], 0)

        manual = (TESTS.parent / "docs" / "monitoring.md").read_text()
        for name in re.findall(r"# TYPE basalt_(\w+)", fetch(self.master, "/metrics").text):
            self.assertIn(f"`{name}`", manual)

    def test_a_full_disk_is_live_and_not_ready(self) -> None:
        self.start("basalt.disk.reserve=1000000t")
        self.eventually("is full", lambda: fetch(self.worker, "/ready").text)
        self.assertEqual([fetch(self.worker, path).status for path in ("/ready", "/live")], [503, 200])
        self.assertEqual(metrics(self.worker)["basalt_ready"], 0)
        self.assertRegex(part(self.master, "/master-status", "banner"), "Unhealthy.*is full")
        held = [path.stat().st_size for path in self.log.parent.rglob("reserve")]
        self.assertLess(max(held), 64 << 20, "a huge reserve must leave the disk to other programs")

    def test_only_slow_calls_are_logged(self) -> None:
        script = "put 't', \"two\\nlines\", 'f:a', 'v'"
        server = self.start("hbase.ipc.warn.response.time=600000")
        self.shell(f"create 't', 'f'\n{script}")
        self.assertRegex(self.log.read_text(), r"table t: create took \d+ ms")
        self.assertNotIn("slow call", self.log.read_text())
        server.kill()
        server.wait()

        self.start("hbase.ipc.warn.response.time=0")
        self.shell(script)
        self.assertRegex(
            self.log.read_text(),
            r"slow call: Mutate from 127.0.0.1:\d+ took \d+ ms on table t, region \w+, row 'two\\x0Alines'",
        )
        self.assertIn("two\\x0Alines", part(self.worker, "/rs-status", "slow-calls"))

    def test_a_snapshot_is_listed_and_logged(self) -> None:
        self.start()
        self.shell("create 't', 'f'\nsnapshot 't', 'monday'")
        self.assertRegex(part(self.master, "/master-status", "operations"), "<td>snapshot<td>.*?>t</a>")
        self.assertRegex(self.log.read_text(), r"table t: snapshot took \d+ ms")

    def test_the_heat_map_names_keys_that_follow_the_time(self) -> None:
        self.start()
        self.shell("""create 'bad', 'f'
            create 'good', 'f', SPLITS => %w[3 6]
            began = Time.now
            while Time.now - began < 9
              key = (Time.now.to_f * 1e6).to_i.to_s
              put 'bad', key, 'f:a', 'v'
              put 'good', key.reverse, 'f:a', 'v'
              sleep 0.002
            end""")
        self.assertIn("Sequential keys", part(self.master, "/table?name=bad", "heat"))
        self.assertIn("No hot spot", part(self.master, "/table?name=good", "heat"))

    def test_a_table_that_is_missing_or_disabled_is_explained(self) -> None:
        self.start()
        self.shell("create_namespace 'n'\ncreate 'n:t', 'f'\ndisable 'n:t'")
        self.assertIn("is disabled", part(self.master, "/table?name=n%3At", "rows"))
        self.assertIn("n:t,", part(self.master, "/table?name=hbase:meta", "rows"))
        for path, status in {
            "/table?name=t": 404,
            "/table?name=%FF%": 404,
            "/table": 400,
            "/../x": 404,
        }.items():
            self.assertEqual(fetch(self.master, path).status, status, path)


class PortsTest(WebCase):
    def test_a_port_that_is_asked_for_must_be_free_and_minus_one_is_none(self) -> None:
        with socket.create_server(("127.0.0.1", self.master)):
            self.assertEqual(self.standalone().wait(TIMEOUT_SECONDS), 1)
            self.assertIn("hbase.master.info.port", self.log.read_text())
            line = self.ready_line(self.standalone("hbase.master.info.port=-1"))
        self.assertIn(f"http://127.0.0.1:{self.worker}/", line)
        self.assertEqual(fetch(self.worker, "/").headers["Location"], "/rs-status")

    def test_servers_that_ask_for_no_port_each_get_one(self) -> None:
        ports = set()
        for name in ("first", "second"):
            keys = ("zookeeper.property.clientPort", "master.port", "regionserver.port")
            server = self.spawn(
                BASALT, "standalone", "--data", self.folder / name, *(f"-Dhbase.{key}=0" for key in keys)
            )
            (port,) = re.findall(r"http://127.0.0.1:(\d+)/", self.ready_line(server))
            self.assertIn(str(self.folder / name), fetch(int(port), "/master-status").text)
            ports.add(port)
        self.assertEqual(len(ports), 2)

    def test_pages_take_only_reads_under_their_own_names(self) -> None:
        self.start("basalt.web.host.names=db.example")
        for port in (self.master, self.worker):
            for path in PATHS:
                self.assertEqual(fetch(port, path, host="DB.example:443").status, 200, path)
                self.assertEqual(fetch(port, path, host=f"other.example:{port}").status, 421, path)
                self.assertEqual(fetch(port, path, method="POST").status, 405, path)

    def test_another_address_needs_authentication(self) -> None:
        self.assertEqual(
            self.standalone("hbase.regionserver.info.bindAddress=0.0.0.0").wait(TIMEOUT_SECONDS), 1
        )
        self.assertRegex(self.log.read_text(), "region server's pages .* basalt.allow.unauthenticated.access")


class TlsTest(WebCase):
    def setUp(self) -> None:
        super().setUp()
        subprocess.run([TESTS / "security" / "certificates", self.folder], check=True)
        self.stores = [
            f"hbase.rpc.tls.keystore.location={self.folder / 'address.pem'}",
            f"hbase.rpc.tls.truststore.location={self.folder / 'ca.crt'}",
        ]

    def client(self, key_store: str | None, version: ssl.TLSVersion) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.folder / "ca.crt")
        context.maximum_version = version
        if key_store:
            context.load_cert_chain(self.folder / key_store)
        return context

    def test_only_a_trusted_certificate_gets_in(self) -> None:
        self.assertIn("https://", self.ready_line(self.standalone("hbase.ssl.enabled=true", *self.stores)))
        for port in (self.master, self.worker):
            for version in (ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3):
                for path in PATHS:
                    self.assertEqual(fetch(port, path, tls=self.client("elsewhere.pem", version)).status, 200)
                for key_store in (None, "stranger.pem", "expired.pem"):
                    with self.subTest(key_store), self.assertRaises(OSError):
                        fetch(port, "/live", tls=self.client(key_store, version))
            with socket.create_connection(("127.0.0.1", port), TIMEOUT_SECONDS) as plain:
                plain.sendall(b"GET /live HTTP/1.0\r\n\r\n")
                self.assertNotIn(b"HTTP", plain.makefile("rb").read())

    def test_open_pages_show_no_rows_that_rpc_protects(self) -> None:
        tls_only = ["hbase.server.netty.tls.enabled=true", "hbase.server.netty.tls.supportplaintext=false"]
        self.start(*tls_only, *self.stores, "hbase.ipc.warn.response.time=0")
        self.shell(
            "create 't', 'f', SPLITS => ['secret']\n150.times { put 't', 'secret-row', 'f:a', 'secret' }",
            "hbase.client.netty.tls.enabled=true",
            *self.stores,
        )
        self.eventually("Hot row", lambda: part(self.master, "/table?name=t", "heat"))
        for path in [*PATHS, "/table?name=t"]:
            self.assertNotIn("secret", fetch(self.master, path).text, path)
