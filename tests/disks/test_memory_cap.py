"""Far more data than memory, under a limit on the address space."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from disk_case import BASALT, TIMEOUT_SECONDS, DiskCase, incompressible

CAP_MIB = 512
BUDGET_MIB = CAP_MIB // 8  # The default under that cap.
WRITERS = 4
VALUE_BYTES = 10_000
ROWS = 10 * (BUDGET_MIB << 20) // VALUE_BYTES + 1
NOISE = incompressible(1 << 20)


def line(number: int) -> str:
    start = number * VALUE_BYTES % (len(NOISE) - VALUE_BYTES)
    return f"{number:06},{NOISE[start : start + VALUE_BYTES]}\n"


class MemoryCapTest(DiskCase):
    def load(self, writer: int) -> None:
        source = self.folder / f"{writer}.csv"
        with source.open("w") as file:
            file.write("row,f:a\n")
            file.writelines(map(line, range(writer, ROWS, WRITERS)))
        self.succeeds("import", "t", str(source))

    def test_ten_times_the_budget_loads_and_reads_back(self) -> None:
        capped = ["prlimit", f"--as={CAP_MIB << 20}"]
        self.start(wrapper=capped)
        self.shell("create 't', 'f'")
        with ThreadPoolExecutor(WRITERS) as pool:
            list(pool.map(self.load, range(WRITERS)))
        peak = re.findall(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{self.server.pid}/status").read_text())[0]
        self.assertLess(int(peak) >> 10, 4 * BUDGET_MIB)
        self.stop()

        self.start(wrapper=capped)
        with subprocess.Popen(
            [BASALT, "export", "t", "-", *self.quorum], stdout=subprocess.PIPE, text=True
        ) as export:
            assert export.stdout is not None
            self.assertEqual(export.stdout.readline(), "row,f:a\n")
            for number, exported in zip(range(ROWS), export.stdout, strict=True):
                self.assertTrue(exported == line(number), number)
            self.assertEqual(export.wait(TIMEOUT_SECONDS), 0)
