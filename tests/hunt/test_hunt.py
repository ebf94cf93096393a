"""`lagmap hunt`, its rounds, and `compare` without arguments."""
import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor

from support.case import Case
from support.findings import MAIN, App


def app(ms):
    return App().slice(10, ms, MAIN, "feed_load")


class Hunt(Case):
    def setUp(self):
        super().setUp()
        self.lagmap("hunt", "why is the feed slow?")
        self.kept = self.folder / ".lagmap/hunts/1"

    def rounds(self, *number):
        return json.loads(self.lagmap("hunt", "--show", *number, "--json").stdout)["rounds"]

    def compared(self, *flags):
        """feed_load before and after, and the note that names the rounds."""
        done = self.lagmap("compare", "--json", *flags)
        row = next(row for row in json.loads(done.stdout)["rows"]
                   if row["location"] == "feed_load" and row["detector"] == "main_thread_block")
        return row["before"], row["after"], done.stderr.splitlines()[0]

    def test_a_trace_that_is_written_over_stays_in_its_round(self):
        for command, ms in ("why", 300), ("analyze", 200), ("why", 100):
            self.lagmap(command, self.write("trace", app(ms)))
        for number, ms in enumerate((300, 200, 100), 1):
            self.assertEqual((self.kept / f"round-{number}/traces/trace").read_bytes(),
                             bytes(app(ms)))
        self.assertEqual([(each["traces"][0]["path"], each["report"]["worst"]["dur"])
                          for each in self.rounds()],
                         [("trace", ms * 10**6) for ms in (300, 200, 100)])
        self.assertEqual(self.compared(), (200, 100, "lagmap: comparing rounds 2 and 3 of hunt 1"))
        self.assertRegex(self.lagmap("hunt", "--show").stdout,
                         r"(?s)why is the feed slow\?.*Round 1.*took 300 ms.*Round 3.*took 100 ms")

    def test_looking_again_makes_no_round_and_replaces_no_report(self):
        self.lagmap("analyze", self.write("old", app(300)))
        self.lagmap("analyze", self.write("new", app(100)))
        first = (self.kept / "round-1/report.json").read_bytes()
        os.rename(self.folder / "new", self.folder / "moved")
        for words in (["why", "old"], ["analyze", "old"], ["why", "moved"],
                      ["analyze", self.kept / "round-1/traces"],
                      ["analyze", "old", "--set", "main_thread_block.min_slice_ms=20"]):
            self.lagmap(*words)
        self.assertEqual([each["reports"] for each in self.rounds()],
                         [["report.json", "report-2.json"], ["report.json"]])
        self.assertEqual((self.kept / "round-1/report.json").read_bytes(), first)
        self.assertEqual(self.compared()[:2], (300, 100))

    def test_an_earlier_hunts_trace_can_be_the_first_round(self):
        self.lagmap("why", self.write("trace", app(300)))
        self.lagmap("hunt", "and now?")
        self.lagmap("why", self.kept / "round-1/traces/trace")
        self.lagmap("why", self.write("trace", app(100)))
        self.assertEqual(self.compared(), (300, 100, "lagmap: comparing rounds 1 and 2 of hunt 2"))

    def test_repeats_count_once_even_if_each_was_looked_at(self):
        for side, ms in ("before", 300), ("after", 100):
            for run in range(3):
                self.lagmap("why", self.write(f"{side}/{run}/trace", app(ms + run)))
            self.lagmap("analyze", *(f"{side}/{run}/trace" for run in range(3)))
        self.assertEqual(self.compared(), (301, 101, "lagmap: comparing rounds 4 and 8 of hunt 1"))
        self.assertEqual(len(list(self.kept.glob("round-8/traces/*"))), 3)

    def test_rounds_of_another_scenario_are_passed_over(self):
        self.write("lagmap.yml", "scenarios: {start: {}, scroll: {}}")
        for scenario, ms in ("scroll", 400), ("start", 300), ("start", 200), ("scroll", 100):
            self.lagmap("analyze", self.write(str(ms), app(ms)), "--scenario", scenario)
        self.assertEqual(self.compared()[:2], (400, 100))
        self.assertEqual(self.compared("--scenario", "start")[:2], (300, 200))

    def test_flags_for_analysis_apply_to_the_kept_traces(self):
        for ms in 300, 100:
            self.lagmap("analyze", self.write("trace", app(ms).slice(60, 1, MAIN, "shown")))
        self.assertEqual(self.compared("--end", "shown")[:2], (50, 50))

    def test_a_pipe_leaves_its_report(self):
        for ms in 300, 100:
            self.lagmap("analyze", "-", stdin=bytes(app(ms)))
        self.assertEqual(self.compared()[:2], (300, 100))

    def test_runs_at_the_same_time_each_get_a_round(self):
        names = [self.write(f"t{ms}", app(ms)) for ms in range(100, 106)]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda name: self.lagmap("why", name), names))
        self.assertCountEqual([each["traces"][0]["path"] for each in self.rounds()], names)

    def test_a_private_trace_stays_private(self):
        os.chmod(self.folder / self.write("trace", app(100)), 0o600)
        self.lagmap("why", "trace")
        for name in "traces/trace", "report.json":
            self.assertEqual(stat.S_IMODE((self.kept / "round-1" / name).stat().st_mode), 0o600)

    def test_the_newest_open_hunt_takes_the_rounds(self):
        self.assertIn("hunt 1 stays open", self.lagmap("hunt", "and \x1b[2J this?").stderr)
        self.lagmap("why", self.write("a", app(100)))
        self.assertIn("a cache", self.lagmap("hunt", "--done", "a cache").stdout)
        self.lagmap("why", self.write("b", app(200)))
        self.lagmap("hunt", "--done", "1")
        self.lagmap("why", self.write("c", app(300)))
        self.assertEqual([[each["traces"][0]["path"] for each in self.rounds(n)] for n in (1, 2)],
                         [["b"], ["a"]])
        self.assertRegex(self.lagmap("hunt", "--list").stdout,
                         r"1  done .* 1  why is the feed slow\?\n +2  done .* and \\x1b\[2J this")

    def test_mistakes_are_told(self):
        self.lagmap("why", self.write("trace", app(100)))
        for words, cause in ((["compare"], "no two rounds"), (["hunt", "--show", "7"], "no hunt 7"),
                             (["hunt", "--show", "x"], "'x' is not the number"),
                             (["hunt", "why", "slow"], "in quotes"), (["hunt", " "], "in quotes"),
                             (["hunt", "--list", "--done"], "give one of")):
            self.assertIn(cause, self.lagmap(*words, status=2).stderr)
        self.lagmap("hunt", "--done")
        self.assertIn("done already", self.lagmap("hunt", "--done", status=2).stderr)

    def test_a_damaged_or_newer_hunt_is_named_and_left_as_it_is(self):
        sound = json.loads((self.kept / "hunt.json").read_text())
        self.write("trace", app(100))
        for text, cause in (('{"schema": 1,\n', "hunt.json:2: damaged"),
                            (json.dumps(sound | {"schema": 2}), "newer lagmap"),
                            (json.dumps(sound | {"rounds": [3]}), r".rounds[0]")):
            (self.kept / "hunt.json").write_text(text)
            self.assertIn(cause, self.lagmap("hunt", "--list", status=3).stderr)
            done = self.lagmap("why", "trace")
            self.assertIn("feed_load", done.stdout)
            self.assertIn("this round is not kept", done.stderr)
            self.assertEqual((self.kept / "hunt.json").read_text(), text)

    def test_keys_of_a_later_version_survive_a_round(self):
        sound = json.loads((self.kept / "hunt.json").read_text())
        (self.kept / "hunt.json").write_text(json.dumps(sound | {"owner": "x"}), encoding="utf-16")
        self.lagmap("why", self.write("trace", app(100)))
        stored = json.loads((self.kept / "hunt.json").read_text())
        self.assertEqual((stored["owner"], len(stored["rounds"])), ("x", 1))

    def test_nothing_is_written_through_a_link(self):
        os.rename(self.kept, self.folder / "elsewhere")
        self.kept.symlink_to(self.folder / "elsewhere")
        self.assertIn("not kept", self.lagmap("why", self.write("trace", app(100))).stderr)
        self.assertEqual(os.listdir(self.folder / "elsewhere"), ["hunt.json"])
