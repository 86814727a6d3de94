"""A small tmpfs, which the server or another program fills."""

import errno
import os
import re
import signal
import subprocess
import unittest

from disk_case import DiskCase, incompressible

DISK_MIB = 96
VALUE = incompressible(60_000)


@unittest.skipUnless(
    os.environ.get("BASALT_TEST_MAY_MOUNT"), "tests/disks/run could not make a mount namespace"
)
class FullDiskTest(DiskCase):
    def setUp(self) -> None:
        super().setUp()
        self.disk = self.folder / "disk"
        self.disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MIB}m", "tmpfs", self.disk], check=True)
        self.addCleanup(lambda: subprocess.run(["umount", self.disk], check=True))
        self.data = self.disk / "data"
        self.filler = self.disk / "filler"
        self.acknowledged: dict[str, list[str]] = {"kept": [], "big": []}
        self.start()
        self.shell("create 'kept', 'f'; create 'big', 'f', SPLITS => ['3', '6']")
        self.assertEqual(self.write("kept", 3), "")

    def write(self, table: str, count: int = 1_000_000) -> str:
        """Returns the error that ended it, if any."""
        first = len(self.acknowledged[table])
        result = self.try_shell(
            f"value = '{VALUE}'\n"
            f"({first}...{first + count}).each do |i|\n"
            f"  put '{table}', i.to_s, 'f:a', value; puts 'wrote ' + i.to_s\n"
            "end"
        )
        self.acknowledged[table] += re.findall(r"^wrote (\d+)$", result.stdout, re.MULTILINE)
        return "" if result.returncode == 0 else result.stdout[-500:]

    def fill_disk(self) -> None:
        with self.filler.open("ab", buffering=0) as filler, self.assertRaises(OSError) as failure:
            while True:
                filler.write(bytes(1 << 20))
        self.assertEqual(failure.exception.errno, errno.ENOSPC)

    def assert_writes_are_refused(self, table: str = "big") -> None:
        self.assertRegex(self.write(table), f"the disk that holds {self.data} is (too )?full")

    def assert_all_is_there(self) -> None:
        for table, rows in self.acknowledged.items():
            self.assertTrue(self.rows(table) == dict.fromkeys(rows, VALUE), table)

    def drop_big_table(self) -> None:
        self.shell("disable 'big'; drop 'big'")
        del self.acknowledged["big"]

    def assert_writes_resume(self) -> None:
        self.eventually(lambda: self.write("kept", 20) == "")
        self.stop()
        self.start()
        self.assert_all_is_there()

    def test_filled_by_writes_and_freed_by_dropping_a_table(self) -> None:
        self.assert_writes_are_refused()
        self.assertGreater(len(self.acknowledged["big"]) * len(VALUE), (DISK_MIB << 20) // 3)
        self.assert_all_is_there()
        self.drop_big_table()
        self.assert_writes_resume()

    def test_filled_by_another_program_and_freed_by_it(self) -> None:
        self.assertEqual(self.write("big", 100), "")
        self.fill_disk()
        self.assert_writes_are_refused()
        self.assert_all_is_there()
        self.filler.unlink()
        self.assert_writes_resume()

    def test_a_table_with_unflushed_rows_is_dropped_with_not_a_byte_free(self) -> None:
        self.assertEqual(self.write("big", 150), "")
        self.fill_disk()
        self.shell("disable 'big'")
        self.fill_disk()
        self.shell("drop 'big'")
        del self.acknowledged["big"]
        self.assert_all_is_there()

    def test_restarts_with_not_a_byte_free(self) -> None:
        self.assertEqual(self.write("big", 150), "")
        for how in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
            self.stop(how)
            self.fill_disk()
            self.start()
            self.assert_all_is_there()
            self.assert_writes_are_refused("kept")
        self.drop_big_table()
        self.filler.unlink()
        self.assert_writes_resume()
