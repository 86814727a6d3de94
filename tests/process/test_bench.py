"""`basalt bench` as a process."""

import subprocess
import unittest

from served import BASALT, empty_server

SMALL = ["--rows", "500", "--fields", "3", "--seconds", "0.3"]


class BenchTest(unittest.TestCase):
    def setUp(self) -> None:
        self.port = self.enterContext(empty_server())

    def basalt(self, verb: str, *arguments: str, script: str = "", status: int = 0) -> str:
        command = [BASALT, verb, "-D", f"hbase.zookeeper.quorum=127.0.0.1:{self.port}", *arguments]
        result = subprocess.run(command, input=script, capture_output=True, text=True, timeout=120)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr if status else result.stdout

    def bench(self, *arguments: str) -> dict[str, list[float]]:
        lines = map(str.split, self.basalt("bench", *SMALL, *arguments).splitlines()[1:])
        return {phase: [float(word) for word in words if word[0].isdigit()] for phase, *words in lines}

    def test_every_phase_runs_and_gives_rising_percentiles(self) -> None:
        results = self.bench("--connections", "3")
        self.assertEqual(results.pop("load")[0], 500)
        self.assertEqual(sorted(results), list("abcdef"))
        for operations, _, *percentiles in results.values():
            self.assertGreater(operations, 0)
            self.assertEqual(percentiles, sorted(percentiles))
        self.bench("load")
        self.assertEqual(self.basalt("rowcount", "basalt_bench").split()[0], "500")

    def test_a_fixed_rate_is_not_exceeded(self) -> None:
        self.assertLessEqual(self.bench("load", "a", "--rate", "100", "--connections", "2")["a"][0], 30)

    def test_a_users_table_is_left_alone(self) -> None:
        self.basalt("shell", "-n", script="create 'mine', 'f'; put 'mine', 'r', 'f:q', 'kept'")
        for phase in ("load", "a"):
            self.assertIn("was not made by", self.basalt("bench", phase, "--table", "mine", status=1))
        self.assertEqual(self.basalt("export", "mine", "-"), "row,f:q\nr,kept\n")

    def test_mistakes_are_named(self) -> None:
        self.assertIn("no phase 'g'", self.basalt("bench", "g", status=1))
        self.assertIn("run the phase `load` first", self.basalt("bench", "c", status=1))
        self.bench("load")
        self.assertIn("--rows 500 --fields 3", self.basalt("bench", "c", status=1))
        self.basalt("shell", "-n", script="truncate_preserve 'basalt_bench'")
        for phase in "ce":
            self.assertIn("has 0 fields", self.basalt("bench", phase, *SMALL[:4], status=1))
