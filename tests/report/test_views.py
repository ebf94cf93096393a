"""lagmap report, and what it makes of files that are not quite reports."""
import copy
import json

from support.case import Case
from support.reports import app_trace, detector, report, row, startup, window

ROWS = [row(f"task {name}", [90 - i]) for i, name in enumerate("abcdefgh")]
SAVED = report(
    detector(*ROWS), detector(name="calm"), detector(name="asleep", status="off"),
    detector(name="blind", status="unavailable", missing="no wakers", how_to_record="add them"),
    runs=1, window=window([700], startup=startup([650])),
    markers=[row(f"mark {i}", [50 - i], threads=["main"]) for i in range(20)],
    markers_absent=["never*"])


class Views(Case):
    def show(self, *flags, saved=SAVED, status=0):
        self.write(".lagmap/out/report.json", json.dumps(saved))
        done = self.lagmap("report", *flags, status=status)
        return done.stderr if status else done.stdout

    def test_one_line_for_each_detector(self):
        lines = [" ".join(line.split()) for line in self.show().splitlines()]
        self.assertEqual(lines[-4:], ["slow fired 8 90.00 ms task a", "calm clean 0", "asleep off",
                                      "blind unavailable could not look: no wakers"])

    def test_lost_data_is_told_in_every_view(self):
        saved = SAVED | {"data_loss": [{"kind": "overruns", "text": "9 events were lost"}]}
        for flags in [], ["-d", "calm"], ["--window"], ["--markers"]:
            self.assertIn("9 events were lost", self.show(*flags, saved=saved))
        self.assertIn("calm: clean (data was lost)", self.show("-d", "calm", saved=saved))

    def test_a_detector(self):
        self.assertEqual(self.show("-d", "slow").count("task "), 5)
        self.assertEqual(self.show("-d", "slow", "--top", 7).count("task "), 7)
        self.assertIn("could not look: no wakers. Next time, add them", self.show("-d", "blind"))
        self.assertIn("slow, calm, asleep, blind; did you mean 'slow'?",
                      self.show("-d", "slwo", status=2))

    def test_window_and_markers(self):
        self.assertIn("cold, 650.00 ms", self.show("--window"))
        self.assertEqual(self.show("--markers").count("mark "), 15)
        self.assertIn("never*", self.show("--markers"))
        self.assertIn("No markers", self.show("--markers", saved=report()))

    def test_json_is_cut_only_on_request(self):
        self.assertEqual(json.loads(self.show("--json")), SAVED)
        view = json.loads(self.show("-d", "slow", "--json"))
        self.assertEqual((view["kind"], view["detectors"]), ("view", SAVED["detectors"][:1]))
        self.assertFalse({"window", "markers"} & set(view))
        view = json.loads(self.show("--markers", "--window", "--top", 2, "--json"))
        self.assertEqual((view["markers"], view["window"]), (SAVED["markers"][:2], SAVED["window"]))

    def test_a_pipe_gets_whole_names_without_control_characters(self):
        name = "a|`b` <c> \"d\" " + "x" * 300
        saved = report(detector(row(name + "\x1b[2J", [20])))
        for flags in [], ["-d", "slow"]:
            self.assertIn(name + r"\x1b[2J", self.show(*flags, saved=saved))

    def test_each_scenario_has_its_report(self):
        self.write("lagmap.yml", "scenarios: {one: {}, two: {}}")
        self.lagmap("analyze", self.write("trace", app_trace()), "--scenario", "two")
        self.assertIn("80.00 ms  load", self.lagmap("report", "--scenario", "two").stdout)
        self.assertIn(".lagmap/out/one/report.json", self.lagmap("report", status=3).stderr)


def members(value, path=()):
    items = value.items() if isinstance(value, dict) else \
        enumerate(value[:1]) if isinstance(value, list) else []
    for key, member in items:
        yield path + (key,)
        yield from members(member, path + (key,))


class Loading(Case):
    def test_refusals_name_the_file_and_the_cause(self):
        text = json.dumps(SAVED, indent=1)
        for content, cause in [
                ("", "the file is empty"), (app_trace(), "not a lagmap report"),
                ("[1]", "not a lagmap report"), (text[:900], "cut short"),
                (text.replace(",", ";", 1), "line 2, column"),
                (json.dumps(SAVED | {"kind": "comparison"}), "its kind is 'comparison'"),
                (json.dumps(SAVED | {"schema": 2, "detectors": 0}), "has schema 2"),
                (json.dumps(SAVED | {"schema": "1"}), ".schema should be"),
                (json.dumps(report(detector(), detector())), "'slow' is there twice"),
                (json.dumps(report(detector(row("a", [1], spread={"values": [1, "2"]})))),
                 ".detectors[0].rows[0].spread.values[1] should be a number"),
                ('{"a":' * 100000, "not valid JSON")]:
            stderr = self.lagmap("report", self.write("r.json", content), status=3).stderr
            self.assertIn("r.json: ", stderr)
            self.assertIn(cause, stderr)

    def test_a_report_as_shells_save_it(self):
        saved = SAVED | {"from_the_future": {"x": 1}}
        text = json.dumps(saved, indent=1, sort_keys=True).replace("\n", "\r\n")
        for encoding in "utf-8-sig", "utf-16", "utf-16-be":
            self.write("r.json", text.encode(encoding))
            self.assertEqual(json.loads(self.lagmap("report", "r.json", "--json").stdout), saved)
            self.lagmap("compare", "r.json", "r.json")

    def test_no_wrong_value_crashes(self):
        good = self.write("good.json", json.dumps(SAVED))
        wrong = [None, "x", -1e18, [], {}, True, [None]]
        for number, path in enumerate(members(SAVED)):
            damaged = parent = copy.deepcopy(SAVED)
            for key in path[:-1]:
                parent = parent[key]
            parent[path[-1]] = wrong[number % len(wrong)]
            bad = self.write("bad.json", json.dumps(damaged))
            with self.subTest(path):
                self.lagmap("report", bad, "--window", "--markers", "-d", "calm", status=(0, 3))
                self.lagmap("compare", good, bad, status=(0, 3))
