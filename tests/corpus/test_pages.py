"""The timeline page of every real trace."""
import gzip
import json

from support.case import CORPUS
from support.pages import PageCase

TRACES = sorted(path for kind in ("proto", "text", "json", "other")
                for path in (CORPUS / kind).iterdir())
VIEWER_CODE = 150_000


class Pages(PageCase):
    def test_every_trace_opens_whole_and_small(self):
        self.assertGreater(len(TRACES), 20)
        for trace in TRACES:
            with self.subTest(trace.name):
                self.view(trace)
                self.assertEqual(self.texts("#status"), [])
                (count,), = self.sql("SELECT count(*) FROM slice")
                self.assertIn(f" {count:,} slice", *self.texts("#about"))
                self.press("ArrowRight", "f", "0")
                self.settle()
                self.assertEqual(self.browser.take_faults(), [])
                self.assertLess((self.folder / "page.html").stat().st_size,
                                len(gzip.compress(trace.read_bytes(), 6)) + VIEWER_CODE)

    def test_a_range_of_a_real_startup_equals_sql(self):
        self.view(CORPUS / "proto/warm-start.pftrace")
        ruler = self.box("#ruler")
        self.drag((ruler["x"] + 60, ruler["y"] + 8), (ruler["right"] - 60, ruler["y"] + 8))
        self.assert_range_equals_sql()

    def test_each_finding_selects_a_slice_as_long_as_its_worst(self):
        trace = CORPUS / "proto/now-in-android.pftrace"
        report = json.loads(self.lagmap("analyze", trace, "--json").stdout)
        rows = {detector["name"]: detector["rows"] for detector in report["detectors"]}
        self.view(trace)

        def chosen(detector, position, columns, table):
            self.click(f"[data-detector={detector}] .finding >> nth={position}")
            selected = self.facts()["Slice id"]
            return self.sql(f"SELECT {columns} FROM {table} WHERE id = {selected}")[0]

        for position, row in enumerate(rows["main_thread_block"][:4]):
            name, ms = chosen("main_thread_block", position, "name, dur / 1e6", "slice")
            self.assertEqual((name, round(ms, 2)), (row["location"], row["max_ms"]))
        (worst,) = chosen("frame_jank", 0, "name", "actual_frame_timeline_slice")
        self.assertIn(f"worst: frame {worst} +", rows["frame_jank"][0]["detail"])
        frame = self.box("#ink")["x"] + self.box("#ink")["width"] * 0.8
        self.assertEqual(self.pixel(frame, self.box(".label.selected")["y"] + 8),
                         self.color("frame-late"))
