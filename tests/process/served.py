"""What the tests of this folder share. $BASALT names the executable."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

PEERS = Path(__file__).resolve().parent.parent / "peers"
BASALT = str(Path(os.environ.get("BASALT", PEERS.parent.parent / "build" / "bin" / "basalt")).resolve())


@contextlib.contextmanager
def empty_server() -> Iterator[int]:
    """Yields its discovery port."""
    port = int(subprocess.check_output([PEERS / "free-ports"]))
    with tempfile.TemporaryDirectory() as data:
        command = [str(PEERS / "serve"), BASALT, data, str(port)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                assert server.stdout is not None and b"ready" in server.stdout.readline()
                yield port
            finally:
                server.kill()
