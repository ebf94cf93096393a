"""Files that earlier releases wrote or accepted still open. The samples are never edited."""
import json
import shutil
from pathlib import Path

from support.case import Case
from support.findings import MAIN, App, detector_of, numbers

STORED = Path(__file__).with_name("stored")
RELEASES = sorted(path.parent for path in STORED.glob("*/report.json"))


class Stored(Case):
    def test_reports_show_what_they_hold(self):
        for release in RELEASES:
            path = release / "report.json"
            stored = json.loads(path.read_text())
            fired = [each for each in stored["detectors"] if each["status"] == "fired"]
            self.assertTrue(fired)
            for detector in fired:
                shown = self.lagmap("report", path, "--detector", detector["name"]).stdout
                self.assertIn(detector["rows"][0]["location"], shown)
                self.assertIn(f"{detector['rows'][0]['total_ms']:.2f}", shown)
                self.assertIn(detector["rows"][0].get("code") or "", shown)
            self.assertIn(stored["markers"][0]["location"],
                          self.lagmap("report", path, "--markers").stdout)
            self.assertIn(stored["window"]["startup"]["type"],
                          self.lagmap("report", path, "--window").stdout)

    def test_reports_serve_as_a_baseline(self):
        self.write("lagmap.yml", "scenario: {name: cold_start, window: launch}")
        slower = App().launch(10, 900).slice(20, 800, MAIN, "feed_load")
        for release in RELEASES:
            done = self.lagmap("compare", release / "report.json", self.write("new", slower),
                               "--json")
            rows = json.loads(done.stdout)["rows"]
            self.assertLessEqual({"feed_load", "startup"},
                                 {row["location"] for row in rows if row["change"] == "grew"})

    def test_a_fleets_rows_open_without_their_traces(self):
        for name in "causes.db", "query.db":
            shutil.copy(STORED / "fleet-1" / name, self.folder)
        self.write("db.c", 'void f(void) { ATRACE_BEGIN("job"); }')
        found = json.loads(self.lagmap("fleet", "causes.db", "--by", "build", "--root", ".",
                                       "--json").stdout)
        top = found["causes"][0]
        self.assertEqual([top[key] for key in ("kind", "thread", "section", "traces", "ms")],
                         ["running", "db-#", "migrate #", 2, 400])
        self.assertEqual(top["via"][0]["places"][0]["file"], "db.c")
        self.assertEqual([(group["name"], group["traces"]) for group in found["groups"]],
                         [("(unknown)", 2), ("41", 1)])
        self.assertEqual([each["trace"] for each in found["failed"]], ["up/bad"])
        self.assertIn("main_thread_block", [row["detector"] for row in found["findings"]])
        self.assertEqual(self.lagmap("fleet", "query.db", "--format", "csv").stdout.split(),
                         ["trace,name,ms", "up/a,job,110", "up/b,job,310"])

    def test_configs_and_detectors_keep_their_meaning(self):
        trace = App().launch(10, 300).slice(20, 22, MAIN, "db:items")
        trace.slice(50, 100, MAIN, "feed_load")
        for release in RELEASES:
            project = self.folder / release.name
            shutil.copytree(release / "detectors", project / ".lagmap/detectors")
            config = shutil.copy(release / "lagmap.yml", project)
            report = json.loads(self.lagmap("analyze", self.write("trace", trace), "--json",
                                            "--config", config).stdout)

            def rows(name):
                return list(map(numbers, detector_of(report, name)["rows"]))

            self.assertEqual((report["scenario"], report["window"]["dur_ms"]), ("cold_start", 300))
            self.assertEqual(rows("main_thread_block"), [("feed_load", 1, 100, 100)])
            self.assertEqual(rows("slow_queries"), [("db:items", 1, 22, 22)])
            self.assertEqual(detector_of(report, "gc_pressure")["status"], "off")
            self.assertEqual(report["markers_absent"], ["never_seen"])

    def test_hunts_show_their_rounds_and_take_more(self):
        for hunts in STORED.glob("*/hunts"):
            shutil.rmtree(self.folder / ".lagmap", ignore_errors=True)
            shutil.copytree(hunts, self.folder / ".lagmap/hunts")
            self.assertRegex(self.lagmap("hunt", "--show", "1").stdout,
                             "(?s)the start slow.*Conclusion: +a cache.*took 400 ms")
            self.assertRegex(self.lagmap("compare").stdout, r"feed_load .* 300.00 +200.00")
            self.lagmap("why", self.write("trace", App().slice(10, 100, MAIN, "feed_load")))
            self.assertRegex(self.lagmap("compare", "--defaults").stdout,
                             r"feed_load .* 200.00 +100.00")
        self.assertTrue((self.folder / "trace").exists())
