"""The memory that connections share is counted under TLS too. The bystander stays in plaintext."""

import contextlib
import ssl
import subprocess

import wire
from besieged import MIB, PEERS, RPC, Besieged

CROWD = 100


class TlsHoardingTest(Besieged):
    def settings(self) -> list[str]:
        subprocess.run([PEERS.parent / "security" / "certificates", self.folder], check=True)
        return [
            "hbase.server.netty.tls.enabled=true",
            "hbase.server.netty.tls.supportplaintext=true",
            f"hbase.rpc.tls.keystore.location={self.folder / 'address.pem'}",
            f"hbase.rpc.tls.truststore.location={self.folder / 'ca.crt'}",
        ]

    def dial_with_tls(self) -> ssl.SSLSocket:
        context = ssl.create_default_context(cafile=self.folder / "ca.crt")
        context.load_cert_chain(self.folder / "address.pem")
        self.peers.append(peer := context.wrap_socket(self.connect(RPC), server_hostname="127.0.0.1"))
        return peer

    def test_large_replies_that_are_never_read(self) -> None:
        self.store_large_rows(12, 9 * MIB)
        for _ in range(CROWD):
            self.dial_with_tls().sendall(
                wire.greeting() + self.region.get(b"z0") * 20 + self.region.scan(b"z", 1000)
            )
        self.wait_until("one is closed", lambda: "left unread" in self.log())
        self.hang_up()
        peer = self.dial_with_tls()
        peer.sendall(wire.greeting() + self.region.get(b"z0"))
        self.assertGreater(len(wire.read_reply(peer).cells), 9 * MIB)

    def test_large_requests_that_never_end(self) -> None:
        unfinished = (wire.greeting() + self.region.put(b"r", bytes(20 * MIB)))[:-1]
        for _ in range(CROWD):
            peer = self.dial_with_tls()
            peer.settimeout(0.05)
            with contextlib.suppress(OSError):
                peer.sendall(unfinished)
        self.wait_until("one is refused", lambda: "basalt.rpc.max.pending.size" in self.log())
