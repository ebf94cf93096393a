"""The timeline page of every real trace."""
import gzip
import json

from support.case import CORPUS
from support.pages import PageCase

TRACES = sorted(path for kind in ("proto", "text", "json", "other")
                for path in (CORPUS / kind).iterdir())
VIEWER_CODE = 250_000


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

    def test_each_finding_lists_every_occurrence(self):
        trace = CORPUS / "proto/now-in-android.pftrace"
        report = json.loads(self.lagmap("analyze", trace, "--json").stdout)
        rows = {detector["name"]: detector["rows"] for detector in report["detectors"]}
        self.view(trace)

        for position, row in enumerate(rows["main_thread_block"][:4]):
            self.click(f"[data-detector=main_thread_block] .finding >> nth={position}")
            (count,), = self.sql(f"""SELECT count(*) FROM slice s
                JOIN thread_track t ON t.id = s.track_id JOIN thread USING (utid)
                WHERE s.name = '{row["location"]}' AND tid = {report["process"]["pid"]}""")
            self.assertEqual((self.selected(), *self.texts("#place")),
                             (row["location"], f"1 of {count}"))
        self.click("[data-detector=frame_jank] .finding")
        self.assertIn(f"worst: {self.selected().split(' on ')[0]} +",
                      rows["frame_jank"][0]["detail"])
        self.browser.call("fill", "#search", "deadline missed")
        (count,), = self.sql("""SELECT count(*) FROM actual_frame_timeline_slice
                                WHERE jank_type GLOB '*Deadline Missed*'""")
        self.assertEqual(self.texts("#matches"), [str(count)])

    def test_the_first_answer_is_the_commands_on_every_trace_with_a_known_cause(self):
        traces = [path for path in sorted(CORPUS.parent.glob("causes/*/*"))
                  if path.suffix not in (".json", ".tsv")]
        self.assertGreater(len(traces), 20)
        for trace in traces + [CORPUS / "proto/warm-start.pftrace",
                               CORPUS.parent / "profiles/sched-and-cpu.perf.data"]:
            with self.subTest(trace.name):
                self.view(trace)
                self.assert_answers_as()
