"""Flipped bits and wider damage, and the ways back that docs/reliability.md gives."""

import signal
from pathlib import Path

from disk_case import DiskCase, incompressible

FLUSHED = {f"row{number:03}": incompressible(1000, number) for number in range(100)}
LOGGED = {"x": "a-logged-value", "y": "a-later-value"}
TABLES = ("hit", "spared")


def flip(path: Path, offset: int, count: int = 1) -> None:
    with path.open("r+b") as file:
        file.seek(offset, 0 if offset >= 0 else 2)
        damaged = bytes(byte ^ 0x10 for byte in file.read(count))
        file.seek(-count, 1)
        file.write(damaged)


class DamageTest(DiskCase):
    def setUp(self) -> None:
        super().setUp()
        self.start()
        for table in TABLES:
            self.shell(f"create '{table}', 'f'\n" + self.puts(table, FLUSHED) + f"flush '{table}'")
            if table == "hit":
                (self.store,) = self.data.glob("regions/*/*.store")
        self.shell("".join(self.puts(table, LOGGED) for table in TABLES))
        self.stop()
        (self.manifest,) = self.store.parent.glob("*.manifest")
        value = LOGGED["x"].encode()
        (self.segment,) = (path for path in self.data.glob("logs/*/*.log") if value in path.read_bytes())
        self.logged_value_offset = self.segment.read_bytes().index(value)

    def puts(self, table: str, rows: dict[str, str]) -> str:
        return "".join(f"put '{table}', '{row}', 'f:a', '{value}'\n" for row, value in rows.items())

    def assert_only_one_table_fails(self, path: Path) -> None:
        self.start()
        self.assertIn(path.name, self.log.read_text())
        scan = self.try_shell("scan 'hit'")
        self.assertNotEqual(scan.returncode, 0)
        self.assertIn(path.name, scan.stdout)
        self.shell(self.puts("spared", LOGGED))
        self.assertEqual(self.rows("spared"), FLUSHED | LOGGED)

    def assert_repair_loses_nothing(self, path: Path) -> None:
        self.assertRegex(self.succeeds("repair", "--data", str(self.data)), f"mended .*{path.name}")
        self.start()
        for table in TABLES:
            self.assertEqual(self.rows(table), FLUSHED | LOGGED)

    def assert_flip_is_contained_and_mended(self, path: Path, offset: int) -> None:
        flip(path, offset)
        self.assert_only_one_table_fails(path)
        self.assertIn("in use", self.basalt("repair", "--data", str(self.data)).stdout)
        self.stop(signal.SIGTERM)
        self.assert_repair_loses_nothing(path)

    def salvage(self) -> dict[str, str]:
        refused = self.basalt("repair", "--data", str(self.data))
        self.assertEqual(refused.returncode, 1)
        self.assertIn("--accept-loss", refused.stdout)
        self.assertIn(
            "of table hit has lost", self.succeeds("repair", "--accept-loss", "--data", str(self.data))
        )
        self.start()
        self.assertEqual(self.rows("spared"), FLUSHED | LOGGED)
        return self.rows("hit")

    def test_a_bit_in_a_block(self) -> None:
        self.assert_flip_is_contained_and_mended(self.store, self.store.stat().st_size // 2)

    def test_a_bit_in_a_footer(self) -> None:
        self.assert_flip_is_contained_and_mended(self.store, -20)

    def test_a_bit_in_a_manifest(self) -> None:
        self.assert_flip_is_contained_and_mended(self.manifest, 30)

    def test_a_bit_in_a_log(self) -> None:
        self.assert_flip_is_contained_and_mended(self.segment, self.logged_value_offset)

    def test_a_bit_in_the_masters_files_stops_the_start_until_it_is_mended(self) -> None:
        for pattern in (
            "BASALT",
            f"logs/*,{self.port + 1},*[0-9]/*.log",
            "regions/1588230740/*.manifest",
            "regions/1588230740/*.store",
        ):
            path = max(self.data.glob(pattern), key=lambda path: path.stat().st_mtime_ns)
            flip(path, path.read_bytes().index(b"spared") if path.suffix == ".log" else 40)
            self.assertFalse(self.try_to_start(), pattern)
            self.assertRegex(self.log.read_text(), f"{path.name}.*basalt repair")
            self.assert_repair_loses_nothing(path)
            self.stop()

    def test_a_file_that_is_put_back_is_taken_up_without_a_restart(self) -> None:
        flip(self.manifest, 30, 8)
        self.assert_only_one_table_fails(self.manifest)
        flip(self.manifest, 30, 8)
        self.eventually(lambda: self.try_shell("count 'hit'").returncode == 0)
        self.assertEqual(self.rows("hit"), FLUSHED | LOGGED)

    def test_a_smashed_block_costs_only_its_rows(self) -> None:
        flip(self.store, self.store.stat().st_size // 2, 16)
        saved = self.salvage()
        self.assertLess(saved.items(), (FLUSHED | LOGGED).items())
        self.assertGreater(len(saved), 80)

    def test_a_smashed_log_costs_only_that_write(self) -> None:
        flip(self.segment, self.logged_value_offset, 8)
        self.assertEqual(self.salvage(), FLUSHED | {"y": LOGGED["y"]})

    def test_a_missing_store_file_costs_only_its_cells(self) -> None:
        self.store.unlink()
        self.assertEqual(self.salvage(), LOGGED)
