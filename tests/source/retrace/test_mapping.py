"""Frames through R8's mapping: lines, inlining, outlines, and whether the mapping fits."""
import gzip
import json

from support.dumps import STORE_MAPPING, DumpCase, spelled, thread, wants
from support.findings import MAIN, App, ReportCase, detector_of, warning_ids

SAVE, HASH = "com.ex.Store.save", "com.ex.Util.hash"
R8 = "com.android.tools.r8"
KEPT = """\
com.ex.Main -> com.ex.Main:
    1:5:void onCreate():50:54 -> onCreate
    1:2:void helper():80:81 -> a
"""
OUTLINED = f"""\
com.ex.Shared$$ExternalSyntheticOutline0 -> o.o:
# {{"id":"sourceFile","fileName":"R8$$SyntheticClass"}}
    1:1:void m():0:0 -> m
      # {{'id':'{R8}.outline'}}
    2:3:void m():1:1 -> m
com.ex.Feed -> f.f:
    4:4:void first():10:10 -> x
    5:5:void com.ex.Parser.second():90:90 -> x
    5:5:void first():11 -> x
    27:27:void first():12:12 -> x
      # {{ id: '{R8}.outlineCallsite', positions: {{ '1': 4, '2': 5 }}, outline: 'Lo/o;m()V' }}
"""


class Lines(DumpCase):
    def test_each_kind_of_frame(self):
        self.use_mapping(STORE_MAPPING)
        for frame, expected in {
                "a.b.c(SourceFile:3)": [f"{SAVE}(Store.kt:22)"],
                "a.b.c(SourceFile:6)": [f"{HASH}(Util.java:71)", f"{SAVE}(Store.kt:24)"],
                "a.b.c(unavailable:8)": ["com.ex.Store.load(Store.kt:40)"],
                "a.b.c(SourceFile:-1)": [f"com.ex.Store.load | {SAVE}(Store.kt)"],
                "a.b.c(Unknown Source:0)": [f"com.ex.Store.load | {SAVE}(Store.kt)"],
                "a.b.c(SourceFile:99)": ["com.ex.Store.c(Store.kt)"],
                "a.b.z(SourceFile:1)": ["com.ex.Store.z(Store.kt)"],
                "a.b.a(SourceFile:1)": ["com.ex.Store.a(Store.kt)"],
                "a.b.d(SourceFile:33)": ["com.ex.Store.reset(Store.kt:33)"],
                "a.x.c(SourceFile:3)": ["a.x.c(SourceFile:3)"]}.items():
            self.assertEqual(self.retrace(frame), expected, frame)

    def test_the_original_line(self):
        self.use_mapping("""x.A -> a:
            10:19:void same() -> a
            10:19:void single():7 -> b
            10:19:void collapsed():7:7 -> c
            10:10:void widened():7:9 -> d
            10:19:void clamped():7:9 -> e
            10:19:void none():0:0 -> f
            0:65535:void whole():3:3 -> g
            10:19:void ranged():1:10 -> h
            void otherwise() -> h
            void twin(int) -> i
            void twin(long) -> i
            void one() -> j
            void other() -> j""")
        frames = "a:15 b:15 c:15 d:10 e:11 e:15 f:15 g:0 h:12 h:30 i:4 j:4".split()
        self.assertEqual(
            self.retrace(*(f"a.{frame[0]}(SourceFile{frame[1:]})" for frame in frames)),
            [f"x.A.{method}(A.java{line})" for method, line in [
                ("same", ":15"), ("single", ":7"), ("collapsed", ":7"), ("widened", ":7"),
                ("clamped", ":8"), ("clamped", ":9"), ("none", ""), ("whole", ":3"),
                ("ranged", ":3"), ("otherwise", ":30"), ("twin", ":4"), ("one | x.A.other", "")]])

    def test_ranges_may_overlap_and_come_in_any_order(self):
        self.use_mapping("""x.A -> a:
            30:39:void late():3 -> a
            1:25:void wide():1 -> a
            10:12:void narrow():2 -> a""")
        self.assertEqual(self.retrace(*(f"a.a(SourceFile:{line})" for line in (11, 20, 27, 39))),
                         ["x.A.narrow | x.A.wide(A.java)", "x.A.wide(A.java:1)", "x.A.a(A.java)",
                          "x.A.late(A.java:3)"])

    def test_the_file_is_the_own_classs_else_the_outer_ones_else_a_guess(self):
        self.use_mapping("""x.Early -> e:
            # {"id":"sourceFile","fileName":"Before.kt"}
            x.Host$Inner -> h:
            # {"id":"sourceFile","fileName":"R8$$SyntheticClass"}
                1:1:void x.Early.f():1:1 -> a
                1:1:void x.Late$1.g():2 -> a
                1:1:void x.Absent$Nested.h():3 -> a
                1:1:void run():4 -> a
            x.Late -> R8$$REMOVED$$CLASS$$0:
            # {fileName: 'After.kt', id: sourceFile}""")
        self.assertEqual(self.retrace("h.a(SourceFile:1)"),
                         ["x.Early.f(Before.kt:1)", "x.Late$1.g(After.kt:2)",
                          "x.Absent$Nested.h(Absent.java:3)", "x.Host$Inner.run(Host.java:4)"])

    def test_compiler_made_frames_leave_the_outer_end_unless_alone(self):
        self.use_mapping(f"""x.A -> a:
                1:1:void work():5:5 -> a
                1:1:void access$work():0 -> a
                # {{"id":"{R8}.synthesized"}}
                2:2:void work():6:6 -> a
                2:2:void access$work():0 -> a
                3:3:void bridge():9:9 -> b
                # {{"id":"{R8}.synthesized"}}
            x.A$$ExternalSyntheticLambda0 -> b:
            # {{"id":"{R8}.synthesized"}}
                1:1:void x.A.lambda$go$0():7:7 -> run
                1:1:void run():0 -> run""")
        self.assertEqual(
            self.retrace("a.a(SourceFile:1)", "a.a(SourceFile:2)", "a.a(SourceFile)",
                         "a.b(SourceFile:3)", "b.run(SourceFile:1)"),
            ["x.A.work(A.java:5)", "x.A.work(A.java:6)", "x.A.work(A.java)",
             "x.A.bridge(A.java:9)", "x.A.lambda$go$0(A.java:7)"])

    def test_an_outline_gives_its_line_to_its_caller(self):
        self.use_mapping(OUTLINED)
        for line, expected in {
                1: ["com.ex.Feed.first(Feed.java:10)"],
                2: ["com.ex.Parser.second(Parser.java:90)", "com.ex.Feed.first(Feed.java:11)"],
                3: ["com.ex.Feed.first(Feed.java:12)"]}.items():
            self.assertEqual(self.retrace(f"o.o.m(SourceFile:{line})", "f.f.x(SourceFile:27)"),
                             expected)
        self.assertEqual(self.retrace("f.f.x(SourceFile:27)"), ["com.ex.Feed.first(Feed.java:12)"])

    def test_rewriting_for_exceptions_and_unknown_lines_do_nothing(self):
        rewrite = (f'# {{"id":"{R8}.rewriteFrame","conditions":["throws(Ljava/lang/Error;)"],'
                   '"actions":["removeInnerFrames(1)"]}\n# {"id":"synthesized"}\nwhat is this\n')
        self.use_mapping(STORE_MAPPING.replace("    7:9", rewrite + "    7:9"))
        self.assertEqual(self.retrace("a.b.c(SourceFile:6)"),
                         [f"{HASH}(Util.java:71)", f"{SAVE}(Store.kt:24)"])

    def test_a_guessed_java_file_finds_the_kotlin_one(self):
        self.use_mapping(STORE_MAPPING)
        self.write("src/Util.kt", "package com.ex\n" + "\n" * 67 +
                   "object Util {\n  fun hash(): Int {\n    return 1\n  }\n}\n")
        frame = self.explain(thread("main", 1, "Runnable", "a.b.c(SourceFile:6)"))["main"]["top"]
        self.assertEqual((frame["place"], frame["retraced"], frame["inlined"]),
                         ({"file": "src/Util.kt", "line": 71, "exact": True}, True, True))

    def test_a_monitors_class_is_retraced_and_not_counted(self):
        """Nor does it make frames that a crash console has retraced count as minified."""
        self.use_mapping(KEPT + STORE_MAPPING)
        for recorded, real in ("a.b", "com.ex.Store"), ("java.lang.Class<a.b>",
                                                        "java.lang.Class<com.ex.Store>"):
            report = self.explain(thread("main", 1, "Blocked", "com.ex.Main.onCreate(Main.kt:50)",
                                         wants(1, 2, recorded)))
            self.assertEqual((report["chains"][0]["locks"][0]["class"], report["retraced"]),
                             (real, None))


class Fit(DumpCase):
    def test_a_class_that_kept_its_name_needs_a_sign_of_minifying(self):
        self.use_mapping(KEPT + STORE_MAPPING)
        debug, real = "com.ex.Main.onCreate(Main.kt:53)", "com.ex.Main.onCreate(Main.java:52)"
        kept = "com.ex.Main.onCreate(Main.kt:3)"
        self.assertEqual(self.retrace(debug, "com.ex.Main.load(Native method)"),
                         [debug, "com.ex.Main.load()"])
        self.assertEqual(self.retrace("com.ex.Main.a(Main.kt:2)"),
                         ["com.ex.Main.helper(Main.java:81)"])
        for frames in (["com.ex.Main.onCreate(SourceFile:3)"],
                       ["com.ex.Main.onCreate(Unknown Source:3)"], [kept, "a.b.d(Store.kt:3)"]):
            self.assertEqual(self.retrace(*frames)[0], real)

    def test_a_line_above_the_methods_own_is_such_a_sign(self):
        self.use_mapping("com.ex.Main -> com.ex.Main:\n"
                         "  1:2:void sort():81:82 -> open\n  1:2:void open():20 -> open\n"
                         "  3:90:void open():22:22 -> open\n"
                         "  1:2:void shut():40:41 -> shut\n  7:9:void same() -> same\n")
        self.assertEqual(self.retrace("com.ex.Main.open(Main.kt:2)",
                                      "com.ex.Main.open(Main.kt:22)"),
                         ["com.ex.Main.sort(Main.java:82)", "com.ex.Main.open(Main.java:20)",
                          "com.ex.Main.open(Main.java:22)"])
        for debug in (["com.ex.Main.open(Main.kt:21)"], ["com.ex.Main.same(Main.kt:7)"],
                      ["com.ex.Main.open(Main.kt:19)", "com.ex.Main.shut(Main.kt:40)"]):
            self.assertEqual(self.retrace(*debug), debug)

    def test_a_catch_all_range_places_a_frame_that_has_no_line(self):
        self.use_mapping("com.ex.Store -> a.b:\n"
                         "  0:65535:void com.ex.Disk.flush():70:70 -> a\n"
                         "  0:65535:void save():24 -> a\n  0:65535:void load():33:33 -> b\n"
                         "  1:1:void com.ex.Disk.flush():70:70 -> c\n  1:1:void drop():5 -> c\n")
        for position in "SourceFile:-1", "SourceFile", "Unknown Source", "unavailable:12":
            self.assertEqual(self.retrace(f"a.b.a({position})", f"a.b.b({position})"),
                             ["com.ex.Disk.flush(Disk.java:70)", "com.ex.Store.save(Store.java:24)",
                              "com.ex.Store.load(Store.java:33)"])
        self.assertEqual(self.retrace("a.b.c(SourceFile)"), ["com.ex.Store.drop(Store.java)"])

    def test_ids_match_if_either_begins_the_other(self):
        self.use_mapping(STORE_MAPPING)
        for named in "127b", "127b14c0123456789":
            self.assertEqual(
                self.retrace(f"a.b.c(r8-map-id-{named}:3)", "a.b.c(r8-map-id-ffff:3)"),
                [f"{SAVE}(Store.kt:22)", "a.b.c(r8-map-id-ffff:3)"])

    def test_another_id_retraces_nothing(self):
        self.use_mapping(STORE_MAPPING)
        frames = ["a.b.c(r8-map-id-0123456789abcdef:3)", "a.b.c(SourceFile:3)"]
        report = self.explain(thread("main", 1, "Runnable", *frames))
        self.assertEqual(list(map(spelled, report["main"]["stack"])), frames)
        self.assertEqual(report["warnings"][0]["id"], "mapping_id_differs")
        self.assertRegex(report["warnings"][0]["text"], r"0123456789ab,.* 127b14c;")

    def test_a_tenth_unplaced_and_at_least_two_is_a_wrong_mapping(self):
        self.use_mapping(STORE_MAPPING)
        for unplaced, total, file, expected in (
                (2, 20, "SourceFile", ["wrong_mapping"]), (2, 21, "SourceFile", []),
                (1, 2, "SourceFile", []), (2, 2, "r8-map-id-127b14c", [])):
            lines = [99] * unplaced + [3] * (total - unplaced)
            report = self.explain(thread("main", 1, "Runnable",
                                         *(f"a.b.c({file}:{line})" for line in lines)))
            self.assertEqual(
                (warning_ids(report), report["retraced"]),
                (expected, {"mapping": "mapping.txt", "frames": total, "unplaced": unplaced}))

    def test_what_counts_as_a_minified_name(self):
        for name, expected in {"a": True, "zk3$A$1": True, "abcd": False, "Ab": False,
                               "aB": False, "a$Long": False}.items():
            report = self.explain(thread("main", 1, "Runnable", f"x.{name}.f(SourceFile:1)"))
            self.assertEqual(warning_ids(report), ["still_minified"] * expected, name)


class Files(DumpCase):
    def test_however_it_was_saved(self):
        filler = "".join(f"x.Größe{n} -> z.z{n}:\n    void f() -> a\n" for n in range(9000))
        text = filler + STORE_MAPPING.replace("reset", "räumen")
        for saved in (text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"),
                      text.replace("\n", "\r"), text.replace("    ", "").rstrip(),
                      "Mapping of 1.2\n\n" + text.replace("    ", "\t").replace("\n", " \n")):
            self.use_mapping(saved)
            self.assertEqual(self.retrace("a.b.c(SourceFile:3)", "a.b.d(SourceFile:5)"),
                             [f"{SAVE}(Store.kt:22)", "com.ex.Store.räumen(Store.kt:5)"])

    def test_another_kind_of_file_is_refused(self):
        self.write("dump.txt", thread("main", 1, "Runnable", "a.b.c(SourceFile:3)"))
        for content, cause in (("", "not an R8"), ("com.ex.Store\ncom.ex.Util\n", "not an R8"),
                               (gzip.compress(STORE_MAPPING.encode(), mtime=0), "uncompressed"),
                               ("x" * 2**21, "past the limit")):
            self.use_mapping(content)
            done = self.lagmap("anr", "dump.txt", status=3)
            self.assertRegex(done.stderr, f"error: mapping.txt: .*{cause}")

    def test_a_missing_one_is_a_warning(self):
        self.write("lagmap.yml", "project: {mapping: gone.txt}")
        self.write("dump.txt", thread("main", 1, "Runnable", "a.b.c(SourceFile:3)"))
        done = self.lagmap("anr", "dump.txt", "--json")
        self.assertIn("there is no file gone.txt", done.stderr)
        self.assertEqual(json.loads(done.stdout)["main"]["top"]["symbol"], "a.b.c")


class Locks(ReportCase):
    def test_a_place_is_the_innermost_frame_and_the_evidence_stays(self):
        self.write("lagmap.yml", f"project: {{mapping: {self.write('m.txt', STORE_MAPPING)}}}")
        self.write("Util.kt", "package com.ex\nobject Util")
        self.write("Store.kt", "package com.ex\nclass Store {\nfun load() {}\n}")
        wait = ("monitor contention with owner w (9) at void a.b.c()(SourceFile:6) waiters=0 "
                "blocking from void a.b.c()(SourceFile:-1)")
        report = self.report(App("dalvik").slice(10, 50, MAIN, wait))
        (row,) = detector_of(report, "monitor_contention")["rows"]
        self.assertEqual(row["detail"], wait)
        self.assertEqual(
            [(each["symbol"], each["file"], each["line"], each["retraced"])
             for each in row["places"]],
            [(HASH, "Util.kt", 71, True), (f"com.ex.Store.load | {SAVE}", "Store.kt", None, True)])
        self.assertRegex(self.markdown(), "(?i)retraced")
