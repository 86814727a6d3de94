"""The examples on local threads, and files and tables both ways with Hadoop and HBase."""

import os
import random
import signal
import subprocess
import time
from collections import defaultdict

from jobs import BIN, HERE, PEERS, SPLIT_SIZE, JobTestCase, hash_partition, parts_in

CHOSEN = ["Alabama", "Arkansas", "California", "Florida", "Indiana"]
STATES = [*CHOSEN, "Alaska", "New Mexico", "New York", "Ohio", "Utah", "Vermont", "Île"]


class LocalTest(JobTestCase):
    def write_counties(self) -> list[tuple[str, str, int, int, str]]:
        """Returns the state, county, cases, deaths and line of each."""
        chance = random.Random(1)
        counties = []
        for number in range(3000):
            state, name = chance.choice(STATES), f"Doña {number}"
            cases, deaths = chance.randrange(500), chance.randrange(9)
            counties.append(
                (state, name, cases, deaths, f"2021-01-28,{name},{state},,{cases},{deaths or ''}\n")
            )
        lines = "".join(county[4] for county in counties)
        (self.folder / "in.csv").write_text("date,county,state,fips,cases,deaths\n" + lines)
        return counties

    def covid_job(self, job: str, source: str, *flags: str) -> list[str]:
        self.call(BIN / "covid-jobs", job, source, job, "-D", f"{SPLIT_SIZE}=20000", *flags)
        return parts_in(self.folder / job)

    def oracle(self, *arguments: str) -> str:
        classes = self.call(PEERS / "peers", "compile", "hadoop", HERE / "hadoop" / "Oracle.java").stdout
        self.environment["EXTRA_CLASSPATH"] = classes.strip()
        return self.call(
            PEERS / "peers", "java", "hadoop", "-XX:TieredStopAtLevel=1", "Oracle", *arguments
        ).stdout

    def test_covid_jobs(self) -> None:
        counties = self.write_counties()
        by_state = defaultdict(list)
        for county in sorted(counties, key=lambda county: (county[0], -county[2], county[1])):
            by_state[county[0]].append(county)
        sums = {
            state: f"{state}\t{sum(county[2] for county in own)}\t{sum(county[3] for county in own)}\n"
            for state, own in by_state.items()
        }
        lines = list(sums.values())

        hashed = [
            "".join(sums[state] for state in sums if hash_partition(state, 3) == part) for part in range(3)
        ]
        self.assertEqual(self.covid_job("sum", "in.csv"), hashed)
        by_cases = sorted(lines, key=lambda line: -int(line.split("\t")[1]))
        self.assertEqual(self.covid_job("sort", "sum"), ["".join(by_cases)])
        self.assertEqual(
            self.covid_job("total-order", "sum"), ["".join(lines[at : at + 3]) for at in range(0, 12, 3)]
        )
        for count in 1, 3:
            top = "".join(
                f"{state}\t{name}\t{cases}\n"
                for own in by_state.values()
                for state, name, cases, *_ in own[:count]
            )
            self.assertEqual(self.covid_job(f"top{count}", "in.csv"), [top])
        groups = [*([state] for state in CHOSEN), sorted(set(STATES) - set(CHOSEN))]
        self.assertEqual(
            self.covid_job("partition", "in.csv"),
            [
                "".join(line for state in group for line in sorted(own[4] for own in by_state[state]))
                for group in groups
            ],
        )

        self.call(BIN / "covid-table", "file-to-table", "in.csv", "covid", "-D", self.quorum)
        self.assertEqual(self.basalt("rowcount", "covid"), "3000\n")
        self.assertIn("Copied 3,000 rows", self.basalt("copy", "covid", "covid_copy"))
        self.call(BIN / "covid-table", "table-to-file", "covid_copy", "out", "-D", self.quorum)
        self.assertEqual(parts_in(self.folder / "out"), ["".join(lines)])

    def test_mistakes_have_their_exit_statuses(self) -> None:
        (self.folder / "in").write_text("to be or\nnot to be")
        self.assertIn(
            "MAP_OUTPUT_RECORDS=6\n", self.call(BIN / "word-count", "in", "out", umask=0o027).stdout
        )
        self.assertEqual(parts_in(self.folder / "out"), ["be\t2\nnot\t1\nor\t1\nto\t2\n"])
        self.assertEqual((self.folder / "out" / "part-r-00000").stat().st_mode & 0o777, 0o640)
        for arguments, status, cause in [
            (["in", "out"], 1, "the output folder out already exists"),
            (["missing", "new"], 1, "cannot open missing"),
            (["in", "new", "--hadoop"], 1, "set HADOOP_CONF_DIR"),
            (["in"], 2, "OUTPUT is missing"),
            (["in", "new", "--memory", "1k"], 2, "--memory must be"),
        ]:
            self.assertIn(cause, self.call(BIN / "word-count", *arguments, status=status).stderr)
        self.assertEqual(self.names(), ["in", "out"])

    def test_hadoops_settings_are_obeyed_or_refused(self) -> None:
        (self.folder / "in").write_text("a b c\n")
        for output, flags, parts in [
            ("new", ["-D", "mapreduce.job.reduces=3"], 3),
            ("old", ["-D", "mapred.reduce.tasks=2"], 2),
            ("flag", ["-D", "mapreduce.job.reduces=3", "--reducers", "4"], 4),
        ]:
            self.call(BIN / "word-count", "in", output, *flags)
            self.assertEqual(len(parts_in(self.folder / output)), parts)
        for setting in ["mapreduce.job.reduces=0", "mapreduce.output.fileoutputformat.compress=true"]:
            refused = self.call(BIN / "word-count", "in", "out", "-D", setting, status=2)
            self.assertIn(setting.partition("=")[0], refused.stderr)

    def test_a_large_sort_keeps_to_its_budget_and_an_interrupted_one_leaves_nothing(self) -> None:
        with (self.folder / "in").open("w") as file:
            subprocess.run(["seq", "-f", f"%.0f\t{'x' * 80}", "2000000"], stdout=file, check=True)
        command = [str(BIN / "covid-jobs"), "total-order", "in", "out", "--memory", "64m", "--threads", "2"]
        # With splits this small it cannot end before the signal.
        with subprocess.Popen(
            [*command, "-D", f"{SPLIT_SIZE}=1000"], cwd=self.folder, stderr=subprocess.PIPE
        ) as process:
            while len(self.names()) == 1 and process.poll() is None:
                time.sleep(0.001)
            process.send_signal(signal.SIGTERM)
            process.send_signal(signal.SIGINT)
            self.assertIn(b"interrupted", process.communicate()[1])
        self.assertEqual(self.names(), ["in"])

        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss, 64 << 10)
        self.call("bash", "-c", "LC_ALL=C sort in | cmp - <(cat out/part-*)")

    def test_partitioners_and_sequence_files_agree_with_hadoop(self) -> None:
        self.oracle("write", "hadoop")
        self.environment["BASALT_TEST_HADOOP_FILES"] = str(self.folder / "hadoop")
        self.environment["BASALT_TEST_WRITTEN_FILES"] = str(self.folder / "basalt")
        tests = self.call(BIN.parent / "tests" / "mapreduce_test", "--gtest_filter=HadoopFilesTest.*")
        self.assertIn("[  PASSED  ] 2 tests", tests.stdout)
        kinds = {
            "plain": "NONE",
            "record-default": "RECORD DefaultCodec",
            "record-gzip": "RECORD GzipCodec",
            "block-default": "BLOCK DefaultCodec",
            "block-gzip": "BLOCK GzipCodec",
        }
        records = (self.folder / "hadoop" / "sequence" / "records.tsv").read_text()
        read = self.oracle("read", *(f"basalt/{name}/part-m-00000" for name in kinds))
        self.assertTrue(read == "".join(f"{kind}\n{records}" for kind in kinds.values()))

    def test_hadoop_reads_temperatures_in_total_order(self) -> None:
        chance = random.Random(2)
        lines = [f"station {number},1950-05-15,{round(chance.gauss(100, 120))}" for number in range(20_000)]
        (self.folder / "in").write_text("station,date,temperature\n" + "\n".join(lines))
        self.call(BIN / "temperatures", "prepare", "in", "unsorted")
        self.call(BIN / "temperatures", "sort", "unsorted", "sorted")
        parts = self.oracle("read", *(f"sorted/part-r-0000{part}" for part in range(4))).split(
            "BLOCK GzipCodec\n"
        )[1:]
        records = sorted(
            ((int(line.rpartition(",")[2]), line) for line in lines), key=lambda record: record[0]
        )
        self.assertTrue("".join(parts) == "".join(f"{key}\t{line}\n" for key, line in records))
        for part in parts:
            self.assertAlmostEqual(part.count("\n"), 5000, delta=700)

    def test_exports_go_both_ways_with_hbases_tools(self) -> None:
        def hbase(tool: str, *arguments: str) -> None:
            settings = [
                self.quorum,
                f"hadoop.tmp.dir={self.folder}/hadoop",
                "hbase.mapreduce.include.deleted.rows=true",
            ]
            flags = [f"-D{setting}" for setting in [*settings, "mapreduce.client.completion.pollinterval=50"]]
            java = [str(PEERS / "peers"), "java", "mapreduce", "-XX:TieredStopAtLevel=1"]
            self.call(*java, f"org.apache.hadoop.hbase.mapreduce.{tool}", *flags, *arguments)

        def raw_cells(table: str) -> list[str]:
            shown = self.basalt("shell", "-n", input=f"scan '{table}', RAW => true, VERSIONS => 9")
            return [line for line in shown.splitlines() if "timestamp=" in line]

        script = """
            create 'source', {NAME => 'a', VERSIONS => 3}, 'b', SPLITS => ['m']
            create 'by_hbase', {NAME => 'a', VERSIONS => 3}, 'b'
            ["\\x00\\xFF", 'gone', 'old', 'z'].each do |row|
              [1, 2].each { |time| put 'source', row, 'a:q', "v#{time}", time }
            end
            put 'source', 'z', 'b:', '', 5
            deleteall 'source', 'gone'
            deleteall 'source', 'old', 'a:q', 1
            delete 'source', 'z', 'a:q', 2
        """
        self.basalt("shell", "-n", input=script)
        cells = raw_cells("source")
        self.assertEqual(len(cells), 13)
        self.basalt("export", "source", "ours", "--format", "hbase", "--raw")
        hbase("Import", "by_hbase", "ours")
        self.assertEqual(raw_cells("by_hbase"), cells)
        hbase("Export", "source", "theirs", "9")
        self.basalt("import", "by_basalt", "theirs")
        self.assertEqual(raw_cells("by_basalt"), cells)
