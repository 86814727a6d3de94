"""Data folders that earlier builds wrote. fixture/make adds one."""

import shutil
import subprocess
from pathlib import Path

from disk_case import DiskCase

FIXTURE = Path(__file__).resolve().parent / "fixture"


class FixtureTest(DiskCase):
    def test_each_folder_opens_and_reads_whole(self) -> None:
        archives = sorted(FIXTURE.glob("*.tar.gz"))
        self.assertTrue(archives)
        for archive in archives:
            subprocess.run(["tar", "-xf", archive, "--no-same-owner", "-C", self.folder], check=True)
            self.log.touch()
            self.assertRegex(
                self.succeeds("check", "--data", str(self.data)), "^0 problems in 7 tables.* 1 snapshot"
            )
            self.start()
            output = self.shell((FIXTURE / "read.rb").read_text())
            answers = [line for line in output.splitlines() if line.startswith(('{"', "= "))]
            self.assertEqual(answers, (FIXTURE / "answers.txt").read_text().splitlines(), archive.name)
            self.assertIn("owner => 'sales'", output)
            self.stop()
            shutil.rmtree(self.data)
