"""`basalt shell` on a pipe and on a terminal.

The transcripts in ../shell-cases cover its answers. They ignore advice and layout, which are checked here.
"""

import fcntl
import json
import os
import re
import select
import socket
import struct
import subprocess
import tempfile
import termios
import unittest
from pathlib import Path
from unittest import mock

from served import BASALT, empty_server

TIMEOUT_SECONDS = 60
PROMPT = "basalt> "
UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"
BIG_TABLE_MIB = 100
FILL_BIG_TABLE = f"""
create 'big', 'f'
cells = (1..1024).map {{ |n| ["f:#{{n}}", 'x' * 1024] }}.to_h
{BIG_TABLE_MIB}.times {{ |n| put 'big', 'row%03d' % n, cells }}
"""

port = 0


def shell_command(*arguments: str, at: int | None = None) -> list[str]:
    return [BASALT, "shell", "-D", f"hbase.zookeeper.quorum=127.0.0.1:{at or port}", *arguments]


def run(script: str, *arguments: str, at: int | None = None) -> subprocess.CompletedProcess[str]:
    command = shell_command(*arguments, at=at)
    return subprocess.run(command, input=script, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)


def must(script: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    result = run(script, "-n", *arguments)
    assert result.returncode == 0, result.stderr
    return result


def setUpModule() -> None:
    global port
    port = unittest.enterModuleContext(empty_server())
    must(FILL_BIG_TABLE)


class WithTable(unittest.TestCase):
    def setUp(self) -> None:
        must("create 't', 'f', SPLITS => ['m']")
        self.addCleanup(must, "list('t.*').each { |table| disable table; drop table }")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))


class PipeTest(WithTable):
    def test_advice_where_hbase_is_silent(self) -> None:
        must("put 't', 'b1', 'f:n', Bytes.toBytes(5)")
        only_z = "SingleColumnValueFilter('f', 'z', =, 'binary:1')"
        for script, advice in {
            "delete 't', 'r', 'f'": "Hint: .*deleteall",
            r"get 't', 'k\x01'": r'Hint: .*"k\\x01"',
            "scan 't', ROWPREFIXFILTER => 'b', STARTROW => 'b2'": "Warning: .*overrides STARTROW",
            f"scan 't', COLUMNS => 'f:n', FILTER => \"{only_z}\"": "Warning: .*f:z.*every row passes",
            "get 't', 'b1', 'f:n:toInt'": "Warning: .*4 of the 8 bytes.*toLong",
            "alter 't', NAME => 'ff', VERSIONS => 3": "Note: .*new family 'ff'",
            "truncate 't'": "Note: .*2 regions.*truncate_preserve",
            "create 't_copies', 'f', REGION_REPLICATION => 3": "Warning: .*from one server",
        }.items():
            with self.subTest(script):
                self.assertRegex(must(script).stderr, f"^{advice}.*\n$")

    def test_a_missing_family_is_one_line(self) -> None:
        expected = "ERROR: line 1: Unknown column family 'zz'; table t has f\n"
        self.assertEqual(run("put 't', 'r', 'zz:a', '1'").stderr, expected)

    def test_a_bad_filter_is_pointed_at(self) -> None:
        for text, fits, culprit in [
            ("ValueFilter(=,'1')", "binary:", "'1'"),
            ("ValueFilter(==,'binary:1')", "!=", "=="),
        ]:
            message, shown, pointer = run(f"scan 't', FILTER => \"{text}\"").stderr.splitlines()
            self.assertIn(fits, message)
            self.assertTrue(shown[pointer.index("^") :].startswith(culprit), pointer)

    def test_a_printed_timestamp_finds_its_cell_in_any_zone(self) -> None:
        self.enterContext(mock.patch.dict(os.environ, TZ="Asia/Shanghai"))
        printed = re.findall("timestamp=(.*),", must("put 't', 'r', 'f:a', 1; get 't', 'r'").stdout)[0]
        os.environ["TZ"] = "UTC"
        self.assertIn("1 row(s)", must(f"get 't', 'r', TIMESTAMP => '{printed}'").stdout)

    def test_every_codec_stores_and_reads(self) -> None:
        for codec in ["LZO", "LZ4", "ZSTD"]:
            result = must(f"""t = create 't_{codec}', NAME => 'f', COMPRESSION => '{codec}'
                              t.put 'r', 'f:a', 'kept'; t.flush; t.get 'r'; t.describe""")
            self.assertIn("value=kept", result.stdout)
            self.assertIn(f"COMPRESSION => '{codec}'", result.stdout)
            self.assertEqual("LZ4 in its place" in result.stderr, codec == "LZO")

    def test_several_columns_and_check_and_put(self) -> None:
        result = must("""put 't', 'r', {'f:a' => 1, 'f:b' => 'two'}, 7
                         check_and_put 't', 'r', 'f:a', 'other', 'lost'
                         check_and_put 't', 'r', 'f:b', nil, 'lost'
                         check_and_put 't', 'r', 'f:a', 1, {'f:c' => 3}, 8
                         check_and_put 't', 'r', 'f:d', nil, 'f:d', 4, 9
                         get 't', 'r'""")
        self.assertEqual(result.stdout.split()[:4], ["false", "false", "true", "true"])
        cells = re.findall(r"f:(\w) timestamp=(\d), value=(.*)", result.stdout)
        self.assertEqual(cells, [("a", "7", "1"), ("b", "7", "two"), ("c", "8", "3"), ("d", "9", "4")])

    def test_fast_writes_to_one_cell_keep_a_version_each(self) -> None:
        result = must("""alter 't', NAME => 'f', VERSIONS => 99
                         50.times { |n| put 't', 'r', 'f:a', n }
                         get 't', 'r', VERSIONS => 99""")
        self.assertEqual(result.stdout.count("value="), 50)

    def test_utf8_and_json(self) -> None:
        must(r"""put 't', "k\x00", 'f:a', "山\"\n\\", 5""")
        self.assertIn(r'value=\xE5\xB1\xB1"\x0A\x5C', must("scan 't'").stdout)
        self.assertIn(r'value=山"\x0A\x5C', must("scan 't'", "-D", "basalt.shell.format=utf8").stdout)
        self.assertEqual(
            json.loads(must("show_as 'json'; scan 't'").stdout),
            {"row": r"k\x00", "column": "f:a", "timestamp": 5, "value": r'山"\x0A\x5C'},
        )

    def test_answers_come_from_the_script(self) -> None:
        self.assertIn("nothing was changed", run("disable_all 't.*'\nis_enabled 't'").stderr)
        self.assertTrue(must("disable_all 't.*'\nn\nis_enabled 't'").stdout.endswith("true\n"))
        self.assertTrue(must("disable_all 't.*'\ny\nis_enabled 't'").stdout.endswith("false\n"))

    def test_a_script_file_takes_its_answer_from_standard_input(self) -> None:
        script = self.folder / "off.rb"
        script.write_text("disable_all 't.*'\nis_enabled 't'\n")
        self.assertTrue(must("y\n", str(script)).stdout.endswith("false\n"))

    def test_standard_input_follows_a_script_unless_that_exits(self) -> None:
        script = self.folder / "helpers.rb"
        script.write_text("x = 5\n")
        self.assertEqual(must("puts x", str(script)).stdout, "5\n")
        script.write_text("x = 5\nexit\n")
        self.assertEqual(must("puts x", str(script)).stdout, "")

    def test_answers_follow_a_redirected_stdout(self) -> None:
        path = self.folder / "out.txt"
        result = must(f"$stdout = File.open('{path}', 'w'); puts 1; count 't'; $stdout = STDOUT; exists 't'")
        self.assertEqual((path.read_text(), result.stdout), ("1\n0 row(s)\n", "Table t does exist\n"))

    def test_exit_status(self) -> None:
        self.assertEqual(run("exit 3").returncode, 3)
        self.assertEqual(run("exit 3", "-n").returncode, 3)
        stopped = run("scan 'absent'\nput 't', 'r', 'f:a', 1", "-n")
        self.assertEqual((stopped.returncode, must("count 't'").stdout), (1, "0 row(s)\n"))

    def test_no_server_is_needed_to_start_and_its_absence_is_named(self) -> None:
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            closed_port = closed.getsockname()[1]
            result = run("puts 1\nlist", "-n", at=closed_port)
        self.assertEqual((result.returncode, result.stdout), (1, "1\n"))
        self.assertIn(f"127.0.0.1:{closed_port}", result.stderr)

    def test_lost_output_is_a_failure(self) -> None:
        with Path("/dev/full").open("w") as full:
            result = subprocess.run(shell_command(), input=b"scan 'big'", stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"cannot write", result.stderr)

    def test_a_scan_streams(self) -> None:
        status = "puts File.read('/proc/self/status')"
        output = must(f"get 'big', 'none'\n{status}\nscan 'big'\n{status}").stdout
        self.assertGreater(len(output), BIG_TABLE_MIB << 20)
        before_kib, after_kib = map(int, re.findall(r"VmHWM:\s*(\d+)", output[:4096] + output[-4096:]))
        self.assertLess((after_kib - before_kib) >> 10, BIG_TABLE_MIB / 2)


class TerminalTest(WithTable):
    def setUp(self) -> None:
        super().setUp()
        self.start()

    def start(self) -> None:
        self.keyboard, screen = os.openpty()
        self.addCleanup(os.close, self.keyboard)
        fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
        command = ["setsid", "--ctty", *shell_command()]
        environment = os.environ | {"HOME": str(self.folder), "TERM": "xterm", "LC_ALL": "C"}
        self.shell = subprocess.Popen(command, stdin=screen, stdout=screen, stderr=screen, env=environment)
        self.enterContext(self.shell)
        self.addCleanup(self.shell.kill)
        os.close(screen)
        self.unread = b""
        self.await_prompt()

    def await_text(self, text: str) -> str:
        """Returns what was shown up to `text`, without control sequences."""
        while text.encode() not in self.unread:
            ready, _, _ = select.select([self.keyboard], [], [], TIMEOUT_SECONDS)
            self.assertTrue(ready, f"no {text!r} after {self.unread[-500:]!r}")
            self.unread += os.read(self.keyboard, 1 << 16)
        shown, _, self.unread = self.unread.partition(text.encode())
        return re.sub(r"\x1b\[[?\d]*\w|\r", "", shown.decode())

    def await_prompt(self) -> str:
        return self.await_text(PROMPT)

    def press(self, keys: str) -> None:
        os.write(self.keyboard, keys.encode())

    def enter(self, keys: str) -> str:
        """Returns the answer."""
        self.press(keys + "\r")
        self.await_text("\n")
        return self.await_prompt()

    def test_history_outlasts_the_shell(self) -> None:
        self.assertEqual(self.enter("'山' * 2"), '=> "山山"\n')
        self.assertEqual(self.enter(UP), '=> "山山"\n')
        self.press(CTRL_D)
        self.assertEqual(self.shell.wait(TIMEOUT_SECONDS), 0)
        self.start()
        self.assertEqual(self.enter(UP), '=> "山山"\n')
        self.assertEqual((self.folder / ".basalt_history").stat().st_mode & 0o077, 0)

    def test_tab_completes_commands_tables_and_families(self) -> None:
        self.assertIn("value=xxx", self.enter("sca\t'bi\t, LIM\t1, COLUMNS => '\t7'"))
        self.press("trunc\t\t")
        self.assertRegex(self.await_prompt(), "truncate +truncate_preserve")

    def test_pasted_tabs_stay_text(self) -> None:
        self.assertEqual(self.enter("\x1b[200~\t'a\tb'\x1b[201~"), '=> "a\\tb"\n')

    def test_wide_characters_line_up(self) -> None:
        self.enter("%w[ann 李小龙].each { |name| put 't', name, 'f:a', 1, 1 }; nil")
        self.assertIn("show_as 'utf8'", self.enter("scan 't'"))
        lines = self.enter("show_as 'utf8'; scan 't'").splitlines()
        self.assertEqual(lines[1].replace("ann   ", "李小龙"), lines[2])
        self.assertEqual(lines[0].index("COLUMN+CELL"), lines[1].index("column="))

    def test_a_long_key_stays_whole(self) -> None:
        shown = self.enter(r"""put 't', "\x01" * 40, 'f:a', 1; scan 't'""")
        self.assertIn(" " + r"\x01" * 40, shown.splitlines())
        self.assertIn("show_as 'json'", shown)

    def test_stored_control_characters_do_not_reach_the_terminal(self) -> None:
        shown = self.enter(r"""put 't', 'r', 'f:a', "\e[2J"; get 't', 'r', 'f:a:toString'""")
        self.assertIn(r"value=\x1B[2J", shown)

    def test_ctrl_c_stops_a_scan_and_keeps_the_shell(self) -> None:
        self.enter("kept = 7")
        self.press("scan 'big'\r")
        self.await_text("row000")
        self.press(CTRL_C)
        shown = self.await_prompt()
        self.assertIn("Interrupted", shown)
        self.assertNotIn("row(s)", shown)
        self.assertEqual(self.enter("kept"), "=> 7\n")
        self.assertIn("0 row(s)", self.enter("count 't'"))

    def test_ctrl_c_stops_a_loop(self) -> None:
        for loop in ["loop { }", "1.step { |i| put 't', i, 'f:a', i }"]:
            self.press(f"puts 'go' * 2; {loop}\r")
            self.await_text("gogo")
            self.press(CTRL_C)
            self.assertIn("Interrupted", self.await_prompt())
