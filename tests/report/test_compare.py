"""lagmap compare, on saved reports and on traces."""
import json
import os

from support.case import Case
from support.reports import (app_trace, detector, environment, report, row, startup, validate,
                             window)

BASE = [100, 103, 98, 101, 99]


def times(factor, values=BASE):
    return [round(value * factor, 2) for value in values]


def one_row(values, **more):
    return report(detector(row("load", values)), runs=len(values), **more)


class Comparing(Case):
    def compare(self, before, after, *flags, status=0):
        """Runs under the gate, and returns the document."""
        self.write("a.json", json.dumps(before))
        self.write("b.json", json.dumps(after))
        self.done = self.lagmap("compare", "a.json", "b.json", "--json", "--fail-on-regression",
                                *flags, status=status)
        return validate(json.loads(self.done.stdout))

    def outcomes(self, comparison, *keys):
        return {row["location"]: tuple(row[key] for key in keys) for row in comparison["rows"]}

    def markdown(self):
        return (self.folder / ".lagmap/out/comparison.md").read_text()


class Verdicts(Comparing):
    def test_a_clear_growth_regresses(self):
        after = report(detector(row("load", times(1.3), count=4)))
        comparison = self.compare(one_row(BASE), after, status=1)
        self.assertEqual(comparison["rows"], [{
            "test": None, "detector": "slow", "location": "load", "detail": None, "thread": None,
            "metric": "total_ms", "in_ms": True, "stalls": None, "causes": [],
            "before": 100, "after": 130, "delta_ms": 30, "ratio": 1.3, "p": round(2 / 252, 4),
            "shift": {"ms": 30, "low_ms": 26.4, "high_ms": 33.9}, "change": "grew",
            "verdict": "regressed", "gates": True, "note": None, "matched_by": "identity",
            "before_deviation_ms": 3, "after_deviation_ms": 3.9, "before_count": 1,
            "after_count": 4}])
        self.assertIn("load (slow), from 100.00 ms to 130.00 ms", self.done.stderr)
        self.lagmap("compare", "a.json", "b.json", status=0)

    def test_an_improvement_passes(self):
        comparison = self.compare(one_row(times(2)), one_row(BASE))
        self.assertEqual(self.outcomes(comparison, "change", "verdict"),
                         {"load": ("shrank", "improved")})

    def test_repeats_without_any_noise(self):
        comparison = self.compare(one_row([100] * 5), one_row([115] * 5), status=1)
        self.assertEqual(comparison["summary"]["regressed"], 1)

    def test_overlapping_repeats_are_noise(self):
        comparison = self.compare(one_row([100, 140, 90, 130, 110]),
                                  one_row([120, 150, 100, 145, 125]))
        self.assertEqual(self.outcomes(comparison, "change", "verdict"),
                         {"load": ("grew", "noise")})

    def test_one_stray_repeat_in_ten_hides_nothing(self):
        self.compare(one_row([900] + BASE[1:] + BASE), one_row(times(1.3) * 2), status=1)

    def test_a_slowdown_of_every_row_is_not_taken_for_shared_noise(self):
        def build(factor):
            return report(detector(*(row(name, times(factor)) for name in "abcdefghijklmno")))
        self.assertEqual(self.compare(build(1), build(1.2), status=1)["summary"]["regressed"], 15)

    def test_rows_with_different_numbers_of_repeats(self):
        def build(factor, extra):
            return report(detector(row("load", times(factor, BASE + extra))),
                          detector(row("draw", times(factor)), name="other"), runs=5 + len(extra))
        comparison = self.compare(build(1, [100]), build(1.3, [100, 102]), status=1)
        self.assertEqual(comparison["summary"]["regressed"], 2)

    def test_a_report_is_steady_against_itself(self):
        comparison = self.compare(one_row(BASE), one_row(BASE))
        self.assertEqual(comparison["summary"], {"regressed": 0, "improved": 0, "noise": 0,
                                                 "unconfirmed": 0, "steady": 1})
        self.assertEqual(comparison["warnings"], [])

    def test_a_move_must_exceed_both_floors(self):
        for before, after, flags, change in [
                (100.1, 110.11, [], "steady"), (100, 110.01, [], "grew"),
                (10, 15, [], "steady"), (10, 15.01, [], "grew"),
                (100, 106, ["--floor-pct", 5], "grew"), (10, 30, ["--floor-ms", 20], "steady")]:
            comparison = self.compare(one_row([before]), one_row([after]), *flags, status=4)
            self.assertEqual(comparison["rows"][0]["change"], change, (before, after))

    def test_few_repeats_are_unconfirmed(self):
        (found,) = self.compare(one_row(BASE[:3]), one_row(times(1.3)[:4]), status=4)["rows"]
        self.assertEqual((found["verdict"], found["p"], found["note"]), (
            "unconfirmed", None, "too few repeats to tell from noise (3 and 4); record 5 or more"))

    def test_too_few_repeats_cannot_be_judged_whatever_they_show(self):
        for before, after in [([40], [400]), ([40], [40]), (BASE, BASE[:4]), (BASE[:4], times(3))]:
            comparison = self.compare(one_row(before), one_row(after), status=4)
            self.assertEqual(comparison["gate"]["result"], "cannot_judge")
            self.assertIn("cannot judge: too few repeats", self.done.stderr)
            self.assertIn("lagmap: cannot judge", self.markdown())

    def test_nothing_to_compare_cannot_be_judged(self):
        self.compare(report(detector()), report(detector()), status=4)
        self.assertIn("nothing to compare", self.done.stderr)

    def test_a_gross_growth_fails_unless_chance_makes_such_rows_too(self):
        def build(load, other):
            return report(detector(row("load", load), row("other", other)))
        wild = [160, 390, 170, 9000, 200]
        for other, gates in ([20, 30, 20, 30, 20], True), ([20, 90, 20, 90, 20], False):
            mirror = [20 + max(other) - value for value in other]
            comparison = self.compare(build(BASE, other), build(wild, mirror), status=int(gates))
            self.assertEqual(self.outcomes(comparison, "verdict", "gates")["load"],
                             ("noise", gates))

    def test_a_stall_in_some_repeats(self):
        for repeats, stalls, status, verdict in (10, 4, 0, "noise"), (20, 9, 1, "regressed"):
            usual = BASE * (repeats // 5)
            comparison = self.compare(one_row(usual), one_row([2000] * stalls + usual[stalls:]),
                                      status=status)
            (found,) = comparison["rows"]
            self.assertEqual((found["verdict"], found["stalls"]["before"],
                              found["stalls"]["after"]), (verdict, 0, stalls))
            self.assertIn(f"0 → {stalls} stalls", self.markdown())
            self.assertNotIn("no regression found", self.markdown())

    def test_the_same_stalls_on_both_sides_are_steady(self):
        comparison = self.compare(one_row([2000] + BASE), one_row(BASE + [2050]))
        self.assertEqual(comparison["summary"]["steady"], 1)

    def test_the_window_counts_only_if_it_is_bounded(self):
        def build(factor, **more):
            return report(window=window(times(factor), startup=startup(times(factor)), **more))
        anchor = {"glob": "a", "matched": True}
        for more, names in [({}, ["startup"]), ({"start": anchor}, ["startup"]),
                            ({"launch": True}, ["startup", "window"]),
                            ({"start": anchor, "end": anchor}, ["startup", "window"])]:
            comparison = self.compare(build(1, **more), build(1.3, **more), status=1)
            self.assertEqual(self.outcomes(comparison, "verdict"),
                             {name: ("regressed",) for name in names})


class Pairing(Comparing):
    def compare(self, *sides, **more):
        """With a bounded window, so that there is always something to judge."""
        bounded = {"window": window(BASE, launch=True)}
        comparison = super().compare(*(side | bounded for side in sides), **more)
        return comparison | {"rows": [r for r in comparison["rows"] if r["detector"] != "window"]}

    def test_by_identity_then_family_then_below(self):
        before = detector(row("job 1", BASE), row("pool-1", BASE), row("pool-2", BASE),
                          row("gone", BASE), below=[row("edge", times(0.15))])
        after = detector(row("job 22", BASE), row("pool-3", BASE), row("edge", times(0.17)))
        comparison = self.compare(report(before), report(after), status=1)
        self.assertEqual(self.outcomes(comparison, "before", "change", "matched_by"), {
            "job 22": (100, "steady", "family"), "edge": (15, "steady", "below"),
            "gone": (100, "vanished", None), "pool-1": (100, "vanished", None),
            "pool-2": (100, "vanished", None), "pool-3": (0, "appeared", None)})

    def test_an_identity_of_several_columns(self):
        def build(*sizes):
            rows = [row("main", times(size), detail=state) for state, size in sizes]
            return report(detector(*rows, identity=["location", "detail"]))
        comparison = self.compare(build(("R", 2), ("R+", 1)), build(("R+", 1), ("R", 1)))
        self.assertEqual([(row["detail"], row["verdict"]) for row in comparison["rows"]],
                         [("R", "improved"), ("R+", "steady")])

    def test_waits_for_a_lock_pair_by_their_real_names(self):
        def build(short):
            places = [{"role": "owner", "symbol": "com.ex.Db.save", "retraced": True}]
            name = f"monitor contention with owner io at {short}() blocking from x.y()"
            return report(detector(row(name, BASE, places=places)))
        self.assertEqual(self.compare(build("a.b"), build("c.d"))["summary"]["steady"], 2)

    def test_a_row_that_may_be_off_the_end_of_below(self):
        listed = [row(f"group {i}", times(0.5)) for i in range(100)]
        before = report(detector(below=listed))
        comparison = self.compare(before, one_row(times(0.45)))
        self.assertEqual(self.outcomes(comparison, "verdict"), {"load": ("unconfirmed",)})
        self.compare(before, one_row(times(2)), status=1)

    def test_a_detector_that_could_not_look_is_not_compared(self):
        for status, code in ("unavailable", 4), ("off", 0):
            comparison = self.compare(one_row(BASE), report(detector(status=status)), status=code)
            self.assertEqual(comparison["rows"], [])
            self.assertEqual(comparison["not_compared"],
                             [{"test": None, "detector": "slow", "before": "fired",
                               "after": status}])
            self.assertIn("not compared", self.markdown())

    def test_temporary_markers_never_gate_and_the_config_names_them(self):
        after = report(detector(row("TMP_probe", BASE)), markers=[row("TMP_probe", BASE)])
        self.compare(report(detector()), after, status=1)
        self.write("lagmap.yml", "instrumentation: {temp_prefix: TMP_}")
        comparison = self.compare(report(detector()), after)
        self.assertEqual([warning["id"] for warning in comparison["warnings"]], ["temp_markers"])

    def test_a_marker_that_the_earlier_config_did_not_ask_for(self):
        after = report(markers=[row("feed", BASE)], config={"sha": "1"})
        self.compare(report(), after)
        self.compare(report(markers_absent=["fe*"]), after, status=1)


class Warnings(Comparing):
    def test_each_difference_is_told(self):
        before = report(detector(), environment=environment(cpu_mhz=2000))
        for name, change, text in [
                ("thresholds", {"detectors": [detector(params={"min_ms": 24.5})]},
                 "slow.min_ms: 16 before, 24.5 after"),
                ("detectors", {"detectors": []}, "slow is not compared"),
                ("config", {"config": {"sha": "ab"}}, "different configs"),
                ("repeats", {"runs": 7}, "5 before, 7 after"),
                ("data_loss", {"data_loss": [{"kind": "overruns"}]}, "lost after (overruns)"),
                ("unmatched_anchor", {"window": window(BASE, end={"glob": "x", "matched": False})},
                 "end anchor 'x'"),
                ("clocks", {"environment": environment(cpu_mhz=1890)}, "1890 MHz"),
                ("throttled", {"environment": environment(throttled=True)}, "after only"),
                ("sampling", {"environment": environment(sampling={"samples": 9})}, "after only"),
                ("compose_names", {"environment": environment(compose_names=True)}, "after only")]:
            warnings = self.compare(before, before | change, status=4)["warnings"]
            self.assertIn(text, {each["id"]: each["text"] for each in warnings}[name])
        near = before | {"environment": environment(cpu_mhz=1950, throttled=False)}
        self.assertEqual(self.compare(before, near, status=4)["warnings"], [])

    def test_another_process_is_not_comparable(self):
        comparison = self.compare(report(), report(process={"name": "other"}), status=2)
        self.assertFalse(comparison["comparable"])
        self.lagmap("compare", "a.json", "b.json", status=0)

    def test_another_scenario_is_refused(self):
        self.write("a.json", json.dumps(report(scenario="cold")))
        self.write("b.json", json.dumps(report(scenario="scroll")))
        self.assertIn("'scroll'", self.lagmap("compare", "a.json", "b.json", status=2).stderr)


class Pages(Comparing):
    def test_names_stay_text(self):
        name = "a|b `c` <img src=x> \"d\" @e \x1b[31m"
        self.compare(report(detector(params={name: 1})), report(detector(row(name, BASE))),
                     status=1)
        markdown = self.markdown()
        self.assertEqual(markdown.count(r"a\|b \`c\` \<img src=x\>"), 2)
        self.assertNotIn("@e", markdown)
        done = self.lagmap("compare", "a.json", "b.json", "--fail-on-regression", status=1)
        self.assertIn("a|b `c` <img src=x>", done.stdout)
        self.assertNotIn("\x1b", done.stdout + done.stderr + markdown)

    def test_a_long_comment_is_cut_but_keeps_what_failed(self):
        noisy = [5000, 9000, 3000, 7000, 4000]

        def build(small, large):
            rows = [row(f"row {i}", times(large, noisy)) for i in range(300)]
            return report(detector(*rows, row("culprit", times(small))))
        self.compare(build(1, 1), build(2, 1.2), status=1)
        self.assertIn("culprit", self.markdown())
        self.assertLess(len(self.markdown()), 20000)
        self.assertEqual(self.lagmap("compare", "a.json", "b.json").stdout.count("\nrow "), 300)


class Operands(Case):
    def setUp(self):
        super().setUp()
        for i, ms in enumerate(BASE):
            self.write(f"old/{i}.txt", app_trace(ms))
            self.write(f"new/{i}.txt", app_trace(ms + 30))

    def load_row(self, *words, **more):
        comparison = validate(json.loads(self.lagmap("compare", *words, "--json", **more).stdout))
        (found,) = [row for row in comparison["rows"] if row["detector"] == "main_thread_block"]
        return found["before"], found["after"], found["verdict"]

    def test_directories_traces_and_reports_mix(self):
        self.lagmap("analyze", "old", "-o", "saved")
        for before in "old", "saved/report.json", "saved":
            self.assertEqual(self.load_row(before, "new"), (100, 130, "regressed"))
        self.assertEqual(self.load_row("old/0.txt", "new"), (100, 130, "unconfirmed"))
        self.assertEqual(sorted(os.listdir(self.folder / ".lagmap/out")),
                         ["comparison.json", "comparison.md"])

    def test_either_kind_may_come_through_a_pipe(self):
        saved = self.lagmap("analyze", "old", "--json").stdout.encode()
        self.assertEqual(self.load_row("-", "new", stdin=saved)[2], "regressed")
        self.assertEqual(self.load_row("-", "new", stdin=bytes(app_trace(90)))[:2], (90, 130))

    def test_a_json_trace_is_not_taken_for_a_report(self):
        event = {"name": "schema", "ph": "X", "pid": 1, "tid": 1, "ts": 0, "dur": 50000}
        self.write("t.json", json.dumps({"traceEvents": [event]}))
        self.assertEqual(self.load_row("t.json", "t.json"), (50, 50, "steady"))

    def test_one_operand_meets_the_latest_report_of_its_scenario(self):
        self.write("lagmap.yml", "scenarios: {first: {}, second: {}}")
        self.lagmap("analyze", "old", "--scenario", "second", "-o", "saved")
        self.assertIn("lagmap analyze", self.lagmap("compare", "saved", status=3).stderr)
        latest = self.lagmap("analyze", "new", "--scenario", "second", "--json").stdout
        self.assertEqual(self.load_row("saved/report.json"), (100, 130, "regressed"))
        self.assertEqual((self.folder / ".lagmap/out/second/report.json").read_text(), latest)
        self.assertTrue((self.folder / ".lagmap/out/second/comparison.md").exists())

    def test_flags_for_analysis_reach_both_sides(self):
        done = self.lagmap("compare", "old", "new", "--json", "--set",
                           "main_thread_block.min_slice_ms=500")
        rows = json.loads(done.stdout)["rows"]
        self.assertNotIn("main_thread_block", [row["detector"] for row in rows])

    def test_an_unreadable_side_is_named(self):
        self.write("empty", "")
        self.write("cut.json", json.dumps(report())[:200])
        for name in "missing", "empty", "cut.json":
            self.assertIn(name, self.lagmap("compare", "old", name, status=3).stderr)
