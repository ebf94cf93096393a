"""lagmap query: where SQL comes from, and how rows are printed."""
import csv
import io
import json
import os
import pty
import select
import signal
import subprocess

from support.case import LAGMAP, SANITIZERS, Case
from support.systrace import Systrace, Thread

TRACE = Systrace().slice(1, 4, Thread("app", 7, 7), "work")
MANY = ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60000) "
        "SELECT i FROM n")


class QueryCase(Case):
    def query(self, *words, **options):
        return self.lagmap("query", self.write("trace", TRACE), *words, **options)


class Output(QueryCase):
    def test_a_table_is_aligned_and_sends_no_escape_sequence(self):
        out = self.query("SELECT name, dur, 2.0 AS r FROM slice UNION ALL "
                         "SELECT 'a longer', NULL, 0.25").stdout
        self.assertEqual(out, "name          dur     r\n--------  -------  ----\n"
                              "work      4000000   2.0\na longer     NULL  0.25\n")
        self.assertNotIn("\x1b", self.query("SELECT char(27) || '[2J'").stdout)

    def test_json_is_exact(self):
        out = self.query("SELECT 9223372036854775807 AS a, 0.1 + 0.2 AS a, NULL AS [\"], "
                         "'\"\\' || char(10) AS t, x'00ff' AS b, -9e999 AS i, "
                         "CAST(x'ff' AS TEXT) AS bad", "--format", "json").stdout
        self.assertEqual(json.loads(out), [{"a": 2**63 - 1, "a:1": 0.1 + 0.2, '"': None,
                                            "t": '"\\\n', "b": "00FF", "i": -float("inf"),
                                            "bad": "\ufffd"}])

    def test_csv_keeps_text_as_text(self):
        out = self.query("SELECT '=cmd()' AS [a,b], 'say \"x\"' || char(10) AS c, -1 AS d, "
                         "NULL AS e", "--format", "csv").stdout
        self.assertEqual(list(csv.reader(io.StringIO(out, newline=""))),
                         [["a,b", "c", "d", "e"], ["'=cmd()", 'say "x"\n', "-1", ""]])
        self.assertEqual(self.query("SELECT NULL AS a", "--format", "csv").stdout, 'a\r\n""\r\n')

    def test_no_rows(self):
        for kind, out in ("table", "ts\n--\n"), ("csv", "ts\r\n"), ("json", "[]\n"):
            self.assertEqual(self.query("SELECT ts FROM sched", "--format", kind).stdout, out)

    def test_a_long_result_is_whole(self):
        self.assertEqual(self.rows(TRACE, MANY), [(i,) for i in range(1, 60001)])
        numbers = [word for word in self.query(MANY).stdout.split() if word.isdigit()]
        self.assertEqual(numbers, [str(i) for i in range(1, 60001)])


class Input(QueryCase):
    def test_files_run_in_order_before_the_argument(self):
        self.write("a.sql", "CREATE TABLE t AS SELECT 1 AS x; SELECT 'not printed'")
        self.write("b.sql", "UPDATE t SET x = x + 1 -- no line end")
        out = self.query("SELECT x FROM t", "-f", "a.sql", "-f", "b.sql", "--format", "csv").stdout
        self.assertEqual(out, "x\r\n2\r\n")

    def test_files_as_editors_save_them(self):
        for encoding in "utf-8-sig", "utf-16":
            self.write("q.sql", "-- note\r\nSELECT\xa0'é'\xa0 AS x;\r\n".encode(encoding))
            self.assertEqual(self.query("-f", "q.sql", "--format", "csv").stdout, "x\r\né\r\n")

    def test_either_may_come_through_a_pipe(self):
        self.assertIn("work", self.query(stdin=b"SELECT name FROM slice;").stdout)
        self.assertIn("work", self.lagmap("query", "-", "SELECT name FROM slice",
                                          stdin=bytes(TRACE)).stdout)
        self.assertIn("give the SQL as an argument",
                      self.lagmap("query", "-", stdin=bytes(TRACE), status=2).stderr)

    def test_mistakes(self):
        self.write("q.sql", "SELECT 1")
        self.assertIn("no SQL", self.query(status=2).stderr)
        self.assertIn("empty.sql: no SQL",
                      self.query("-f", self.write("empty.sql", "-- ;\n;"), status=2).stderr)
        self.assertIn("give it with -f", self.query("q.sql", status=2).stderr)
        self.assertIn("missing.sql", self.query("-f", "missing.sql", status=3).stderr)
        self.assertIn("csv", self.query("SELECT 1", "--format", "cvs", status=2).stderr)
        self.write("q.sql", b"SELECT 1\0\0\0 anything")
        self.assertIn("q.sql: ", self.query("-f", "q.sql", status=2).stderr)


class Prompt(Case):
    def start(self):
        self.terminal, inside = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        self.program = subprocess.Popen(
            [LAGMAP, "query", self.write("trace", TRACE)], cwd=self.folder, stdin=inside,
            stdout=inside, stderr=inside, start_new_session=True,  # libedit signals its whole group
            env=os.environ | SANITIZERS | {"XDG_STATE_HOME": str(self.folder), "TERM": "xterm"})
        self.addCleanup(self.program.kill)
        os.close(inside)
        self.type("")

    def type(self, keys, until="lagmap> "):
        """Returns what the terminal shows up to the next prompt."""
        os.write(self.terminal, keys.encode())
        shown = ""
        while not shown.endswith(until):
            self.assertTrue(select.select([self.terminal], [], [], 60)[0], shown)
            shown += os.read(self.terminal, 4096).decode()
        return shown

    def leave(self):
        os.write(self.terminal, b".quit\n")
        self.assertEqual(self.program.wait(60), 0)

    def test_lines_errors_completion_and_history(self):
        self.start()
        self.assertIn("no such column: oops", self.type("SELECT oops;\n"))
        self.assertIn("thread_state", self.type(".tables\n"))
        self.type(".format csv\n")
        self.type("SELECT end_ts - start_ts\n", until="...> ")
        self.assertIn("4000000\r", self.type("FROM trace_b\t;\n"))
        self.leave()

        self.start()
        self.assertIn("4000000", self.type("\x10\x10\n"))
        self.leave()

    def test_an_interrupt_stops_only_the_query(self):
        self.start()
        self.type(".format csv\n")
        self.type(MANY.replace("60000", "9e999") + ";\n", until="\r\n")
        while "1000" not in os.read(self.terminal, 4096).decode():
            pass
        self.program.send_signal(signal.SIGINT)
        self.assertIn("interrupted", self.type(""))
        self.leave()
