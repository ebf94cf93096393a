"""The demo's trace shows the four mistakes that examples/gallery.c makes."""
import gzip
import json
import re

from support.case import ROOT, Case

TRACE = ROOT / "examples/gallery.trace.gz"


def section_ms(name):
    """The length of a section with nothing inside it, straight from the kernel's text."""
    text = gzip.decompress(TRACE.read_bytes()).decode()
    begin = re.search(rf"-(\d+) .* ([\d.]+): tracing_mark_write: B\|\d+\|{name}\n", text)
    end = re.search(rf"-{begin[1]} .* ([\d.]+): tracing_mark_write: E", text[begin.end():])
    return (float(end[1]) - float(begin[2])) * 1000


class Demo(Case):
    def setUp(self):
        super().setUp()
        self.report = json.loads(self.lagmap("analyze", TRACE, "--json").stdout)
        self.findings = {detector["name"]: detector["rows"] for detector in self.report["detectors"]
                         if detector["status"] == "fired"}

    def test_the_gallery_is_chosen_and_nothing_was_lost(self):
        self.assertEqual(self.report["process"]["name"], "gallery")
        self.assertEqual(self.report["data_loss"], [])

    def test_only_the_planted_problems_fire(self):
        self.assertEqual(set(self.findings), {"main_thread_block", "main_thread_waits",
                                              "runnable_starvation", "uninstrumented_cpu"})

    def test_the_slow_sort(self):
        row = self.findings["main_thread_block"][0]
        self.assertEqual(row["location"], "sort_by_date")
        self.assertAlmostEqual(row["self_ms"], section_ms("sort_by_date"), delta=0.01)

    def test_the_wait_for_the_decoder(self):
        row = self.findings["main_thread_waits"][0]
        self.assertEqual(row["location"], "decoder")
        self.assertIn("blocked in load_cover", row["detail"])
        self.assertAlmostEqual(row["total_ms"] / section_ms("blur_cover"), 1, delta=0.2)

    def test_the_starved_main_thread(self):
        starved = {row["location"]: row["total_ms"] for row in self.findings["runnable_starvation"]}
        self.assertGreater(starved["gallery"], 100)

    def test_the_backup_without_markers(self):
        row, = self.findings["uninstrumented_cpu"]
        self.assertEqual((row["location"], row["count"], row["covered_ms"]), ("backup", 0, 0))
