"""The installed package gives what the program gives, as Python's objects, pandas and Arrow."""
import gc
import importlib.util
import io
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lagmap
import pandas

from support.case import ROOT, Case
from support.fleets import session
from support.protobuf import bundle, packets

PROGRAM = Path(lagmap.__file__).with_name("lagmap")
GALLERY = ROOT / "examples/gallery.trace.gz"
EMPTY = b"# tracer: nop\n"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
LARGE = 2**62 + 1
KINDS = f"""SELECT 1 AS whole, {LARGE} AS ts, 0.5 AS part, 1 AS number, 'é' AS text,
                   x'00ff' AS blob, NULL AS nil, 7 AS mixed, {LARGE} AS exact
            UNION ALL SELECT -2, NULL, NULL, 2.5, NULL, x'', NULL, 'seven', 0.25
            UNION ALL SELECT 3, 4, 9e999, NULL, CAST(x'61ff0062' AS TEXT), NULL, NULL, 1.5, NULL"""
needs_arrow = unittest.skipUnless(importlib.util.find_spec("pyarrow"), "Debian has no pyarrow")


def counting(count):
    return (f"WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT {count}) "
            "SELECT i, nullif(i % 7, 0) AS some, 'n' || (i % 5000) AS name FROM n")


class PackageCase(Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)

    def printed(self, *words):
        return self.run_tool(PROGRAM, *map(str, words)).stdout

    def repeats(self, folder, stall_ms):
        return [self.write(f"{folder}/{seed}.trace", session(seed, stall_ms + seed, noise=0))
                for seed in range(6)]


class Commands(PackageCase):
    def test_why_is_the_programs(self):
        answer = lagmap.why(GALLERY, slice="load_cover", root=ROOT / "examples", top=1)
        words = "why", GALLERY, "--slice", "load_cover", "--root", ROOT / "examples", "--top", 1
        self.assertEqual(answer, json.loads(self.printed(*words, "--json")))
        self.assertEqual(str(answer), self.printed(*words))
        first = next(iter(answer.rows))
        self.assertEqual((first.name, first.kind, first.thread),
                         ("load_cover", "running", "decoder"))
        self.assertEqual(str(pickle.loads(pickle.dumps(answer))), str(answer))

    def test_a_keyword_takes_an_underscore(self):
        answer = lagmap.why(GALLERY, thread=91, from_="0.75s", to="0.8s")
        self.assertEqual(answer["answers"][0]["dur"], 50_000_000)

    def test_analyze_is_the_programs_and_writes_nothing(self):
        change = "main_thread_block.min_slice_ms=8"
        report = lagmap.analyze(GALLERY, set=[change], process=None, defaults=False)
        self.assertEqual(os.listdir(), [])
        self.assertEqual(report,
                         json.loads(self.printed("analyze", GALLERY, "--set", change, "--json")))
        self.assertIn(("main_thread_block", "sort_by_date"),
                      [(row.detector, row.location) for row in report.rows])

    def test_compare_takes_folders_and_reports(self):
        before, after = self.repeats("before", 40), self.repeats("after", 140)
        comparison = lagmap.compare("before", Path("after"), floor_ms=2.5)
        self.assertEqual(comparison, json.loads(
            self.printed("compare", "before", "after", "--floor-ms", 2.5, "--json")))
        self.assertEqual(comparison["gate"]["result"], "failed")
        self.assertIn("regressed", set(comparison.rows.to_pandas().verdict))
        again = lagmap.compare(lagmap.analyze(before), lagmap.analyze(*after), floor_ms=2.5)
        self.assertEqual(again["rows"], comparison["rows"])

    def test_a_loaded_trace_needs_no_file(self):
        data = GALLERY.read_bytes()
        with lagmap.Trace(self.write("gone", data)) as trace:
            Path("gone").write_bytes(b"")
            self.assertEqual(trace.why()["answers"], lagmap.why(data)["answers"])
            os.unlink("gone")
            self.assertEqual(trace.analyze()["detectors"],
                             lagmap.analyze(io.BytesIO(data))["detectors"])
            trace.query("CREATE PERFETTO TABLE kept AS SELECT 5 AS n")
            rows = trace.query("SELECT n FROM kept")
        self.assertEqual(list(rows.tuples()), [(5,)])
        self.assertRaisesRegex(lagmap.UsageError, "closed", trace.why)

    def test_a_name_need_not_be_utf_8(self):
        name = self.write(os.fsdecode(b"-caf\xe9.trace"), session(1))
        self.assertEqual(list(lagmap.query(name, "SELECT count(*) FROM slice").tuples()), [(7,)])

    def test_failures_are_exceptions_with_the_cause(self):
        for kind, text, call in (
                (lagmap.InputError, "absent: .*No such file", lambda: lagmap.Trace("absent")),
                (lagmap.InputError, "junk", lambda: lagmap.why(self.write("junk", "hello"))),
                (lagmap.UsageError, "query:1:8: no such column",
                 lambda: lagmap.query(EMPTY, "SELECT x FROM slice")),
                (lagmap.UsageError, "overflow",
                 lambda: lagmap.query(EMPTY, "SELECT 1 UNION ALL SELECT abs(1 << 63)")),
                (lagmap.UsageError, "process", lambda: lagmap.why(GALLERY, proces="x")),
                (lagmap.UsageError, "command line", lambda: lagmap.analyze(GALLERY, html=True)),
                (lagmap.UsageError, "NUL", lambda: lagmap.Trace("a\0b")),
                (lagmap.NoAnswerError, "launch", lambda: lagmap.why(GALLERY, launch=True)),
                (TypeError, "top takes", lambda: lagmap.why(GALLERY, top=object())),
                (ValueError, "null", lambda: lagmap.query(EMPTY, "SELECT 1\0; x"))):
            with self.subTest(text):
                self.assertRaisesRegex(kind, text, call)

    def test_each_trace_that_lost_data_warns_at_the_callers_line(self):
        whole = packets(*(bundle((ms * 10**6, 7, 3, {2: "B|7|job\n"})) for ms in (1, 2, 3)))
        name = self.write("cut", whole[:-3])
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default")
            for _ in range(2):
                lagmap.Trace(name)
        self.assertEqual([(seen.category, seen.filename) for seen in caught],
                         [(lagmap.TraceWarning, __file__)] * 2)
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            self.assertRaises(lagmap.TraceWarning, lagmap.Trace, name)

    def test_the_manuals_examples(self):
        os.symlink(ROOT / "examples", "examples")
        page = (ROOT / "docs/python.md").read_text()
        blocks = re.findall(r"(?ms)^```pycon\n(.*?)^```", page)
        self.assertGreater(len(blocks), 2)
        if not importlib.util.find_spec("polars"):
            blocks = [block for block in blocks if "polars" not in block]
        self.write("examples.txt", "\n".join(blocks))
        done = subprocess.run([sys.executable, "-m", "doctest", "-o", "ELLIPSIS", "examples.txt"],
                              capture_output=True, text=True)
        self.assertEqual((done.stdout, done.returncode), ("", 0))


class Threads(PackageCase):
    def test_python_runs_during_a_query_and_can_interrupt_it(self):
        """The query never ends, so the other thread gets on only if the GIL is free."""
        trace = lagmap.Trace(GALLERY)

        def interrupt():
            start = time.process_time()
            while time.process_time() < start + 0.2:
                time.sleep(0.05)
            lagmap.query(EMPTY, "SELECT 1")
            os.kill(os.getpid(), signal.SIGINT)

        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))
        threading.Thread(target=interrupt).start()
        self.assertRaises(KeyboardInterrupt, trace.query, ENDLESS)
        self.assertEqual(list(trace.query("SELECT count(*) > 0 FROM slice").tuples()), [(1,)])

    def test_threads_share_a_trace(self):
        trace = lagmap.Trace(GALLERY)
        sql = "SELECT state, sum(dur) FROM thread_state GROUP BY 1"

        def ask(number):
            asked = trace if number % 2 else lagmap.Trace(GALLERY)
            return list(asked.query(sql).tuples()), asked.why()

        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(ask, range(12)))
        self.assertEqual(answers, [ask(1)] * 12)


class Results(PackageCase):
    def test_cells_keep_their_types(self):
        self.assertEqual(list(lagmap.query(EMPTY, KINDS).tuples()), [
            (1, LARGE, 0.5, 1, "é", b"\0\xff", None, 7, LARGE),
            (-2, None, None, 2.5, None, b"", None, "seven", 0.25),
            (3, 4, float("inf"), None, "a\ufffd\0b", None, None, 1.5, None)])

    def test_pandas_rounds_no_integer(self):
        frame = lagmap.query(EMPTY, KINDS).to_pandas()
        self.assertEqual(list(map(str, frame.dtypes)),
                         ["int64", "Int64", "float64", "float64"] + ["object"] * 5)
        self.assertEqual(frame.astype(object).where(frame.notna(), None).values.tolist(),
                         list(map(list, lagmap.query(EMPTY, KINDS).tuples())))
        frame.loc[0, "whole"] = 9
        self.assertEqual(frame.whole.sum(), 10)

    def test_no_rows_no_columns_and_equal_names(self):
        none = lagmap.query(EMPTY, "SELECT ts, name FROM slice")
        self.assertEqual((list(none), list(none.to_pandas())), ([], ["ts", "name"]))
        self.assertEqual(lagmap.query(EMPTY, "CREATE TABLE t(a)").to_pandas().shape, (0, 0))
        twice, = lagmap.query(EMPTY, "SELECT 1 AS a, 2 AS a, 3 AS self")
        self.assertEqual(vars(twice), {"a": 1, "a:1": 2, "self": 3})

    def test_many_rows(self):
        rows = lagmap.query(EMPTY, counting(10_000))
        expected = [(i, i % 7 or None, f"n{i % 5000}") for i in range(10_000)]
        self.assertEqual([(row.i, row.some, row.name) for row in rows], expected)
        self.assertEqual([(i, None if some is pandas.NA else some, name)
                          for i, some, name in rows.to_pandas().values], expected)

    @needs_arrow
    def test_arrow_has_a_type_that_loses_nothing(self):
        import pyarrow
        table = pyarrow.table(lagmap.query(EMPTY, KINDS))
        table.validate(full=True)
        self.assertEqual(list(map(str, table.schema.types)), [
            "int64", "int64", "double", "double", "large_string", "large_binary", "null",
            "large_string", "large_string"])
        self.assertEqual(table.to_pydict(), {
            "whole": [1, -2, 3], "ts": [LARGE, None, 4], "part": [0.5, None, float("inf")],
            "number": [1, 2.5, None], "text": ["é", None, "a\ufffd\0b"],
            "blob": [b"\0\xff", b"", None], "nil": [None] * 3, "mixed": ["7", "seven", "1.5"],
            "exact": [str(LARGE), "0.25", None]})
        self.assertEqual(pyarrow.table(lagmap.query(EMPTY, "SELECT ts FROM slice")).shape, (0, 1))

    @needs_arrow
    def test_polars_duckdb_and_pandas_take_the_stream(self):
        import duckdb
        import polars
        import pyarrow
        count = 300_000  # several batches
        rows = lagmap.query(EMPTY, counting(count))
        expected = list(rows.tuples())
        self.assertTrue(polars.DataFrame(rows).rows() == expected)
        self.assertTrue(duckdb.sql("SELECT * FROM rows ORDER BY i").fetchall() == expected)
        self.assertEqual(pandas.DataFrame.from_arrow(rows).name.iloc[-1], "n4999")
        causes = lagmap.why(GALLERY).rows
        self.assertEqual(polars.DataFrame(causes)["thread"][0], "backup")
        reader = pyarrow.RecordBatchReader.from_stream(rows)
        rows.__arrow_c_stream__()  # which nobody takes
        del rows
        gc.collect()
        self.assertEqual(reader.read_all().num_rows, count)
