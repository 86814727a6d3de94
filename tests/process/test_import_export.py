"""`basalt import` and `basalt export` as processes."""

import contextlib
import csv
import gzip
import json
import os
import pty
import resource
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from served import BASALT, empty_server

TIMEOUT_SECONDS = 120
PEOPLE = b"id,name\n1,Ann\n2,=1+1\n"
EXPORTED = b"row,d:id,d:name\n1,1,Ann\n2,2,'=1+1\n"


class ImportExportTest(unittest.TestCase):
    port: int

    @classmethod
    def setUpClass(cls) -> None:
        cls.port = cls.enterClassContext(empty_server())

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.table = self.id().rpartition(".")[2]

    def command(self, verb: str, *arguments: str) -> list[str]:
        return [BASALT, verb, "-D", f"hbase.zookeeper.quorum=127.0.0.1:{self.port}", self.table, *arguments]

    def basalt(
        self, verb: str, *arguments: str, status: int = 0, **how: Any
    ) -> subprocess.CompletedProcess[bytes]:
        command = self.command(verb, *arguments)
        result = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=TIMEOUT_SECONDS, **how)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def import_people(self) -> None:
        self.basalt("import", "-", "--key", "id", input=PEOPLE)

    def test_a_file_goes_in_and_out_with_a_summary_and_no_bar(self) -> None:
        (self.folder / "in.csv").write_bytes(PEOPLE)
        imported = self.basalt("import", "in.csv", "--key", "id")
        self.assertIn(b"Imported 2 records (4 cells) from 1 file", imported.stdout)
        exported = self.basalt("export", "out.csv", umask=0o027)
        self.assertIn(b"Exported 2 rows (4 cells)", exported.stdout)
        self.assertEqual(imported.stderr + exported.stderr, b"")
        self.assertEqual((self.folder / "out.csv").read_bytes(), EXPORTED)
        self.assertEqual((self.folder / "out.csv").stat().st_mode & 0o777, 0o640)

    def test_importtsv_flags_and_export_choices(self) -> None:
        flags = ["--columns", "HBASE_ROW_KEY,info:name,,info:age", "--separator", " ", "--null", "NULL"]
        self.basalt("import", *flags, "-", input=b"1 Ann x 30\n2 Bo y NULL\n3 Cy z 5\n")
        self.assertEqual(
            self.basalt("export", "-").stdout, b"row,info:age,info:name\n1,30,Ann\n2,,Bo\n3,5,Cy\n"
        )
        choices = ["--start-row", "2", "--limit", "1", "--columns", "info:name", "--format", "jsonl"]
        row = json.loads(self.basalt("export", "-", *choices).stdout)
        self.assertEqual((row["row"], [cell["value"] for cell in row["cells"]]), ("2", ["Bo"]))
        self.basalt("export", "-", "--limit", "-1", status=2)

    def test_gzip_of_several_members_through_a_pipe_and_back(self) -> None:
        self.basalt(
            "import",
            "/dev/stdin",
            "--key",
            "id",
            input=gzip.compress(PEOPLE[:11]) + gzip.compress(PEOPLE[11:]) + bytes(512),
        )
        self.basalt("export", "out.csv.gz")
        self.assertEqual(gzip.decompress((self.folder / "out.csv.gz").read_bytes()), EXPORTED)

    def test_streams_are_checked_whole_before_any_write(self) -> None:
        text = b"id,v\n" + b"".join(b"%d,x\n" % number for number in range(100_000))
        for content, cause in [
            (
                text + b"5,again\n",
                b"standard input line 100002: the key '5' is not unique: line 7 has it too",
            ),
            (gzip.compress(text + b"short\n"), b"standard input line 100002: 1 field"),
            (gzip.compress(text)[:-5], b"the gzip data is cut short"),
            (gzip.compress(text) + b"late,x\n", b"bytes that are not gzip follow the end of the gzip data"),
        ]:
            self.assertIn(cause, self.basalt("import", "-", "--key", "id", input=content, status=1).stderr)
        self.assertIn(self.table.encode(), self.basalt("export", "-", status=1).stderr)

    def test_another_reader_gets_the_same_fields(self) -> None:
        rows = [["row", "f:v"], ["a", 'say "hi",\r\nthen go'], ["b", " é; "]]
        with (self.folder / "in.csv").open("w", encoding="utf-16", newline="") as file:
            csv.writer(file, dialect="excel-tab").writerows(rows)
        self.basalt("import", "in.csv")
        self.basalt("export", "out.csv")
        with (self.folder / "out.csv").open(encoding="utf-8", newline="") as file:
            self.assertEqual(list(csv.reader(file, strict=True)), rows)

    def test_an_export_that_cannot_finish_leaves_only_the_old_file(self) -> None:
        def limit_size(reaction: signal.Handlers) -> None:
            signal.signal(signal.SIGXFSZ, reaction)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

        self.import_people()
        (self.folder / "out.csv").write_bytes(b"old")
        failed = self.basalt("export", "out.csv", status=1, preexec_fn=lambda: limit_size(signal.SIG_IGN))
        self.assertIn(b"cannot write out.csv", failed.stderr)
        self.basalt(
            "export", "out.csv", status=-signal.SIGXFSZ, preexec_fn=lambda: limit_size(signal.SIG_DFL)
        )
        self.assertEqual(
            {path.name: path.read_bytes() for path in self.folder.iterdir()}, {"out.csv": b"old"}
        )

    def test_a_terminal_gets_a_bar_that_makes_way_for_the_summary(self) -> None:
        (self.folder / "in.csv").write_bytes(PEOPLE)
        for arguments, bar, summary in [
            (
                ["import", "in.csv", "--key", "id"],
                rb"Checking +\[[# ]+\].*Writing +\[#+ *\] +\d+%",
                b"Created",
            ),
            (["export", "out.csv"], rb"Exporting \[[# ]+\]", b"Exported"),
        ]:
            screen, terminal = pty.openpty()
            self.addCleanup(os.close, screen)
            subprocess.run(
                self.command(*arguments), cwd=self.folder, stdout=terminal, stderr=terminal, check=True
            )
            os.close(terminal)
            shown = b""
            with contextlib.suppress(OSError):
                while piece := os.read(screen, 4096):
                    shown += piece
            self.assertRegex(shown, bar)
            self.assertIn(b"\r\x1b[K" + summary, shown)

    def test_checking_takes_no_more_memory_for_more_records(self) -> None:
        def peak_mib(records: int) -> int:
            with (self.folder / "in.csv").open("w") as file:
                subprocess.run(["seq", str(records)], stdout=file, check=True)
            command = self.command("import", "in.csv", "--columns", "n", "--key", "n", "--dry-run")
            with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL) as process:
                _, status, usage = os.wait4(process.pid, 0)
            self.assertEqual(status, 0)
            return usage.ru_maxrss >> 10

        # Keeping even eight bytes of each further key would take 46 MiB.
        self.assertLess(peak_mib(9_000_000) - peak_mib(3_000_000), 30)


if __name__ == "__main__":
    unittest.main()
