"""Scripts written for Perfetto's Python API."""
import io
import json
import unittest

from lagmap import TraceProcessor, TraceProcessorConfig, TraceProcessorException

from support.case import ROOT

GALLERY = ROOT / "examples/gallery.trace.gz"
COVER = "SELECT name, dur / 1000000 AS ms FROM slice WHERE name = 'load_cover'"


class Perfetto(unittest.TestCase):
    def test_each_way_to_give_a_trace(self):
        data = GALLERY.read_bytes()
        config = TraceProcessorConfig(bin_path="absent", verbose=True, ingest_ftrace_in_raw=True)
        with open(GALLERY, "rb") as file:
            for how in ({"trace": str(GALLERY)}, {"file_path": str(GALLERY)}, {"trace": file},
                        {"trace": io.BytesIO(data)}, {"trace": GALLERY, "config": config},
                        {"trace": (data[at:at + 999] for at in range(0, len(data), 999))}):
                with self.subTest(how), TraceProcessor(**how) as tp:
                    self.assertEqual([(row.name, row.ms) for row in tp.query(COVER)],
                                     [("load_cover", 105)])

    def test_a_result_is_its_own_iterator(self):
        rows = TraceProcessor().query("SELECT 1 AS n, NULL AS x UNION ALL SELECT 2, 'b'")
        self.assertIsInstance(rows, TraceProcessor.QueryResultIterator)
        self.assertEqual((len(rows), rows.row_count, rows.column_count, rows.column_names),
                         (2, 2, 2, ["n", "x"]))
        first = next(rows)
        self.assertIsInstance(first, TraceProcessor.Row)
        self.assertEqual((first.__dict__, str(first)), ({"n": 1, "x": None}, "{'n': 1, 'x': None}"))
        self.assertEqual([row.n for row in rows], [2])
        self.assertEqual(list(rows), [])
        self.assertEqual(len(rows.as_pandas_dataframe()), 2)

    def test_a_frame_holds_pythons_objects(self):
        frame = TraceProcessor().query(
            "SELECT (1 << 62) + 1 AS ts, 0.5 AS a, 'x' AS a, NULL AS id "
            "UNION ALL SELECT 2, NULL, NULL, 3").as_pandas_dataframe()
        self.assertEqual(list(frame.columns), ["ts", "a", "a", "id"])
        self.assertEqual(json.dumps([list(row) for _, row in frame.iterrows()]),
                         f'[[{2**62 + 1}, 0.5, "x", null], [2, null, null, 3]]')

    def test_statements_run_at_once_and_stay(self):
        tp = TraceProcessor(trace=str(GALLERY))
        self.assertEqual(len(tp.query("INCLUDE PERFETTO MODULE slices.with_context;")), 0)
        row, = tp.query("SELECT thread_name, count(*) FROM thread_slice WHERE name = 'load_cover'")
        self.assertEqual((row.thread_name, getattr(row, "count(*)")), ("gallery", 1))
        self.assertRaises(TraceProcessorException, tp.query, "SELECT * FROM absent")
        tp.close()
        tp.close()

    def test_what_lagmap_lacks_is_refused(self):
        for text, call in (
                ("No such file", lambda: TraceProcessor(trace="absent")),
                ("not both", lambda: TraceProcessor(trace="a", file_path="b")),
                ("no server", lambda: TraceProcessor(addr="localhost:9001")),
                ("extra_flags", lambda: TraceProcessor(config=TraceProcessorConfig(
                    extra_flags=["--full-sort"]))),
                ("metrics", lambda: TraceProcessor().metric(["android_cpu"]))):
            self.assertRaisesRegex(TraceProcessorException, text, call)
