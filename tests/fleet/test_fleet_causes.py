"""What a fleet's summary says: its ranking, groups, comparison, places and page."""
import html.parser
import json

from support.fleets import PHONE, FleetCase, brief, redacted, session
from support.protobuf import packets
from support.schedules import APP, HOG, WORKER, Schedule
from why.test_functions import request

LOCK = ("monitor contention with owner worker (101) at void a.b.c()(SourceFile:30) waiters=0 "
        "blocking from void a.b.d()(SourceFile:61)")


def one_load(wait_ms=0, name="load"):
    """A single section, so no episode."""
    trace = Schedule().slice(1, 40 + wait_ms, APP, name).on(0, APP, 0, 20)
    trace.on(0, APP, 20 + wait_ms, 42 + wait_ms).on(1, WORKER, 19, 21 + wait_ms)
    return trace.waking(20 + wait_ms, WORKER, APP, 1)


def raised(comparison):
    return [(row["verdict"], row.get("thread")) for row in (comparison["total"],
                                                            *comparison["causes"])
            if row["verdict"] in ("regressed", "improved")]


class Ranking(FleetCase):
    def test_a_cause_has_its_time_share_percentiles_place_and_worst_traces(self):
        self.write("src/db.c", '\nvoid f(void)\n{\n\tATRACE_BEGIN("job");\n}\n')
        self.fill("all", [100 * n for n in range(1, 11)] + [0] * 10, noise=0)
        found = self.fleet("all", "--root", "src", "--process", "app")
        top, second = found["causes"][:2]
        self.assertEqual(brief(top), ("running", "db-#", "migrate #", 10, 5500))
        self.assertEqual([top[key] for key in ("traces_pct", "p50_ms", "p90_ms", "p99_ms")],
                         [50, 500, 900, 1000])
        self.assertEqual(top["best"], [{"trace": f"all/{n - 1}.trace", "ms": 100 * n}
                                       for n in (10, 9, 8)])
        self.assertEqual(brief(second), ("running", "app", "job", 10, 100))
        for place in second["places"][0], top["via"][0]["places"][0]:
            self.assertEqual((place["file"], place["line"]), ("db.c", 4))
        self.assertEqual((found["traces"], found["slow_traces"], found["ms"]), (20, 10, 5600))
        text = self.lagmap("fleet", "all", "--root", "src", "--process", "app").stdout
        self.assertRegex(text, r"5.50 s +10 \(50%\) +500 ms +900 ms +1.00 s +db-# ran, in migrate #"
                               r"\n +app, in job \(db.c:4\), waited for db-#\n +worst in all/9")

    def test_functions_are_placed_from_the_stored_rows(self):
        self.write("src/store.c", "\n" * 20)
        for name in "ab":
            self.write(f"all/{name}", request())
        self.lagmap("fleet", "all", "--process", "app", "--shard", "1/1", "--db", "part.db")
        top = self.fleet("part.db", "--root", ".")["causes"][0]
        self.assertEqual((top["thread"], top["ms"]), ("worker", 100))
        for function, line in (top["functions"][0], 15), (top["via"][0]["function"], 16):
            place, = function["places"]
            self.assertEqual((place["file"], place["line"]), ("src/store.c", line))
        self.assertIn("worker ran, in work › compact (store.c:15)\n",
                      self.lagmap("fleet", "part.db").stdout)

    def test_a_name_that_all_spell_alike_stays_whole(self):
        for name in "ab":
            self.write(f"all/{name}", session(1, 100, noise=0))
        self.assertRegex(self.fleet("all")["causes"][0]["thread"], r"^db-\d$")

    def test_a_lone_section_counts_where_it_stands_out_in_the_fleet(self):
        for number in range(6):
            self.write(f"all/{number}", one_load(2))
        found = self.fleet("all", "--process", "app")
        self.assertEqual((found["stands_in"], brief(found["causes"][0])),
                         (True, ("running", "app", "load", 6, 240)))
        self.write("all/slow", one_load(300))
        found = self.fleet("all", "--process", "app")
        self.assertEqual((found["stands_in"], brief(found["causes"][0])),
                         (False, ("running", "worker", None, 1, 300)))
        found = self.fleet("all", "--process", "app", "--slice", "load")
        self.assertEqual(brief(found["causes"][0]), ("running", "worker", None, 7, 312))

    def test_a_hog_that_is_busier_than_the_app_is_its_cause(self):
        self.fill("all", [0] * 3, noise=0)
        hogged = session(9, noise=0).slice(2000, 510, APP, "job").on(0, APP, 1999, 2001, "R")
        self.write("all/hogged", hogged.on(0, HOG, 2001, 2501).on(0, APP, 2501, 2511))
        for number in 0, 1:
            self.lagmap("fleet", "all", "--shard", f"{number}/2", "-o", "parts")
        for words in ["all"], ["all"], ["--merge", "parts"]:
            found = self.fleet(*words)
            self.assertEqual(found["processes"], [{"name": "app", "traces": 4}])
            self.assertEqual(brief(found["causes"][0]), ("cpu_contention", "hog", None, 1, 500))
        self.assertEqual(self.fleet("all/hogged")["processes"], [{"name": "hog", "traces": 1}])

    def test_a_redacted_trace_is_read_as_its_apps(self):
        self.write("up/a.perfetto-trace", redacted(41))
        found = self.fleet("up", "--by", "build")
        self.assertEqual(found["processes"], [{"name": "com.example.app", "traces": 1}])
        self.assertEqual([found["causes"][0][key] for key in ("kind", "process", "ms")],
                         ["cpu_contention", "Other-Processes", 80])
        self.assertEqual(found["groups"][0]["name"], "41")

    def test_missing_data_is_counted(self):
        self.write("all/a", Schedule().slice(1, 50, APP, "load"))
        self.write("all/b", bytes(session(1)) + b"CPU:0 [LOST 5 EVENTS]\n")
        found = self.fleet("all", "--start", "nowhere")
        self.assertEqual({each["id"]: each["text"][:13] for each in found["warnings"]},
                         {"no_scheduler_events": "1 of 2 traces", "data_loss": "1 of 2 traces",
                          "unmatched_start": "2 of 2 traces"})
        self.assertIn("such as all/b: data was lost", self.done.stderr)

    def test_findings_follow_the_detectors_parameters(self):
        self.fill("all", [100, 300], noise=0)
        for flags, traces in (["--findings"], 2), (["--set=main_thread_block.min_slice_ms=200"], 1):
            found = self.fleet("all", *flags)
            row, = [each for each in found["findings"] if each["detector"] == "main_thread_block"]
            self.assertEqual((row["row"]["location"], row["traces"]), ("job", traces))
            self.assertIn({"detector": "gc_pressure", "traces": 2}, found["unavailable"])

    def test_each_build_has_its_own_mapping(self):
        for build in "old", "new":
            self.write(f"all/{build}/t", one_load(100).slice(19, 102, APP, LOCK))
            self.write(f"maps/{build}.txt", f"x.{build} -> a.b:\n  30:30:void save():7:7 -> c\n")

        def owners(*flags):
            found = self.fleet("all", "--by", "folder", "--process", "app", *flags)
            return {group["name"]: group["causes"][0]["places"][0]["symbol"]
                    for group in found["groups"]}

        self.assertEqual(owners("--mappings", "maps"), {"old": "x.old.save", "new": "x.new.save"})
        (self.folder / "maps/old.txt").rename(self.folder / "all/old/mapping.txt")
        self.assertEqual(owners(), {"old": "x.old.save", "new": "a.b.c"})

    def test_the_page_needs_nothing_and_names_stay_text(self):
        name = '<script>alert("x")</script>&amp;'
        self.write("all/<img src=x>", one_load(1, name))
        self.write("all/<b>", "junk")
        self.lagmap("fleet", "all", "--html", "--by", "path:-1", "-o", "out")
        tags, texts = set(), []
        parser = html.parser.HTMLParser()
        parser.handle_starttag = lambda tag, _: tags.add(tag)
        parser.handle_data = texts.append
        parser.feed((self.folder / "out/fleet.html").read_text())
        self.assertEqual(tags, {"html", "meta", "title", "style", "body", "main", "h2", "p",
                                "table", "tr", "th", "td"})
        self.assertLessEqual({f"app ran, in {name}", "<img src=x>", "all/<b>"}, set(texts))
        self.assertEqual(json.loads((self.folder / "out/fleet.json").read_text())["traces"], 1)


class Groups(FleetCase):
    def groups(self, *words):
        return {group["name"]: group["traces"] for group in self.fleet(*words)["groups"]}

    def test_by_what_traces_say_and_by_their_paths(self):
        self.write("up/eu/x/a", redacted(9))
        self.write("up/eu/b", redacted(10, "acme/p/fox:13/T/1:user/k", 33))
        self.write("up/us/c", redacted(11))
        for by, groups in (("build", {"9": 1, "10": 1, "11": 1}), ("sdk", {"34": 2, "33": 1}),
                           ("device", {"google oriole": 2, "acme fox": 1}),
                           ("path:2", {"eu": 2, "us": 1}), ("folder", {"x": 1, "eu": 1, "us": 1}),
                           ("path:4", {"a": 1, "(unknown)": 2})):
            self.assertEqual(self.groups("up", "--by", by), groups)
        comparison = self.fleet("up", "--by", "build")["comparison"]
        self.assertEqual((comparison["before"]["name"], comparison["after"]["name"]), ("10", "11"))
        self.assertIn("not 'colour'", self.lagmap("fleet", "up", "--by=colour", status=2).stderr)

    def test_a_system_is_a_build_only_where_no_trace_has_a_version(self):
        for version in 41, 42, 0:
            self.write(f"up/{version}", redacted(version))
        found = self.fleet("up", "--by", "build")
        self.assertEqual([found["comparison"][side]["name"] for side in ("before", "after")],
                         ["41", "42"])
        self.assertEqual(self.groups("up/0", "--by", "build"), {PHONE: 1})
        self.write("board", packets({45: {1: {1: "Linux", 3: "6.1.0"}}}) + redacted(0, ""))
        self.assertEqual(self.groups("board", "--by", "build"), {"6.1.0": 1})

    def test_by_a_table_however_it_was_saved(self):
        self.fill("up/day", [0, 0, 0])
        for table in ('trace,Ring\n0.trace,"a, ""b"""\nday/1.trace,c\n./day/2.trace,c\n',
                      '\ufeffUploads\r\n\r\nring; id; File\r\n"a, ""b""";7;0\r\n;;\r\nc;8;1\r\n'
                      'c ;9;day\\2.trace',
                      'name\tring\n0\ta, "b"\n1\tc\n2\tc\n'.encode("utf-16")):
            self.write("up/uploads.csv", table)
            self.assertEqual(self.groups("up", "--by", "ring"), {'a, "b"': 1, "c": 2})
        self.write("up/day/uploads.csv", "trace,lane\n0,x\n1,x\n2,y")
        self.assertEqual(self.groups("up/*/*.trace", "--by", "lane"), {"x": 2, "y": 1})
        self.write("twice.csv", "trace,ring\n0.trace,a\n0.trace,b\n")
        done = self.lagmap("fleet", "up", "--by", "ring", "--csv", "twice.csv", status=3)
        self.assertIn("gives '0.trace' both 'a' and 'b'", done.stderr)

    def test_tables_of_several_folders_keep_to_their_own(self):
        for folder in "ab":
            self.fill(f"up/{folder}", [0])
            self.write(f"up/{folder}/about.csv", f"trace,build\n0.trace,{folder}1\n")
        self.assertEqual(self.groups("up", "--by", "build"), {"a1": 1, "b1": 1})
        self.write("up/b/about.csv", "trace,build\n1,b1\n")
        for name in "a/1", "b/1", "c/0":
            self.write(f"up/{name}.trace", session(1))
        for words in ["up"], ["up/*/*.trace"], ["up", "--csv=./up/a/about.csv",
                                                "--csv=up/b/about.csv"]:
            self.assertEqual(self.groups(*words, "--by", "build"),
                             {"a1": 1, "b1": 1, "(unknown)": 3})


class Comparison(FleetCase):
    def test_a_cause_in_a_twentieth_of_one_build_is_found_and_equal_builds_raise_nothing(self):
        self.fill("all/v1", [0] * 1000)
        self.fill("all/v2", [0] * 950 + [80] * 50, seed=1000)
        found = self.fleet("all", "--by", "folder", "--fail-on-regression", status=1)
        self.assertEqual(found["traces"], 2000)
        times = [cause["ms"] for cause in found["causes"]]
        self.assertEqual(times, sorted(times, reverse=True))
        self.assertIn(("running", "db-#", "migrate #", 50, 4000), map(brief, found["causes"][:2]))
        top = found["comparison"]["causes"][0]
        self.assertEqual((top["thread"], top["verdict"], top["delta_ms"], top["before"]["traces"]),
                         ("db-#", "regressed", 4, 0))
        self.assertFalse({"hog"} & {thread for _, thread in raised(found["comparison"])})

        back = self.fleet("all", "--by", "folder", "--before", "v2", "--after", "v1",
                          "--fail-on-regression")
        self.assertIn(("improved", "db-#"), raised(back["comparison"]))

        self.fill("all/v2", [0] * 1000, seed=1000)
        found = self.fleet("all", "--by", "folder", "--fail-on-regression")
        self.assertEqual(raised(found["comparison"]), [])
        self.assertGreater(len(found["comparison"]["causes"]), 2)

    def test_a_lone_section_that_always_got_slower(self):
        for number in range(8):
            self.write(f"all/old/{number}", one_load(2 + number))
            self.write(f"all/new/{number}", one_load(32 + number))
        found = self.fleet("all", "--by", "folder", "--process", "app")
        self.assertEqual(raised(found["comparison"]),
                         [("regressed", None), ("regressed", "worker")])

    def test_a_lone_section_is_compared_among_traces_with_episodes(self):
        def compare(wait_ms, stalls):
            for side, wait, count in ("old", 2, stalls[0]), ("new", wait_ms, stalls[1]):
                for number in range(40):
                    self.write(f"all/{side}/{number}.trace", one_load(wait + number % 4))
                self.fill(f"all/{side}", [100] * count, noise=0)
            return self.fleet("all", "--by", "folder", "--process", "app")["comparison"]

        found = compare(32, (4, 4))
        self.assertEqual(raised(found), [("regressed", "worker")])
        self.assertEqual((found["causes"][0]["delta_ms"], found["causes"][0]["stands_in"],
                          found["gate"]["result"]), (30, True, "failed"))
        self.assertIn("worker ran (in traces without episodes)",
                      self.lagmap("fleet", "all", "--by=folder", "--process=app").stdout)
        self.assertEqual(compare(2, (30, 2))["gate"]["result"], "passed")

    def test_a_side_that_was_recorded_without_sections_is_not_judged(self):
        self.fill("all/a", [100] * 6)
        for number in range(6):
            self.write(f"all/b/{number}", Schedule().on(0, APP, 1, 500))
        found = self.fleet("all", "--by", "folder", "--fail-on-regression", status=4)
        self.assertIn("one side", found["comparison"]["gate"]["reason"])
        self.lagmap("fleet", "all", "--by=folder", "--before=a", "--after=a", status=2)

    def gate(self, *words, status=4):
        found = self.fleet(*words, "--fail-on-regression", status=status)
        return found["comparison"]["gate"].get("reason")

    def test_a_build_that_could_not_be_read_does_not_pass(self):
        for version in 41, 42:
            for number in range(20):
                self.write(f"up/{version}/{number}", redacted(version))
        named = "up", "--by=build", "--before=41", "--after=42"
        self.gate("up", "--by=build", status=0)
        self.assertIn("no traces", self.gate("up", "up/43/*", "--by=build"))
        self.write("up/42/bad", "junk")
        self.gate("up", "--by=folder", status=0)
        self.gate(*named, status=0)
        self.assertIn("later group", self.gate("up", "--by=build"))
        self.write("up/43/bad", "junk")
        self.assertIn("later group", self.gate("up", "--by=folder"))
        self.assertIn("over 5%", self.gate(*named))
        self.assertEqual(self.fleet("up", "--by=build")["failed_count"], 2)
        self.write("other", redacted(0))
        self.assertIn("no build", self.gate("up/*/[0-9]*", "other", "--by=build"))
        self.lagmap("fleet", "up/*/[0-9]*", "--shard=1/2", "--db=part.db")
        self.assertIn("shard", self.gate("part.db", "--by=build"))

    def test_too_few_traces_are_not_judged(self):
        self.fill("all/a", [0] * 4)
        self.fill("all/b", [500] * 9)
        found = self.fleet("all", "--by", "folder", "--fail-on-regression", status=4)
        self.assertEqual(found["comparison"]["causes"][0]["verdict"], "unconfirmed")
        done = self.lagmap("fleet", "all", "--by=folder", "--before=a", "--after=c", status=2)
        self.assertIn("no group is called 'c'", done.stderr)
