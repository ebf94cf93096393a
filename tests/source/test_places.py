"""The places of a report's rows."""
import os
import pty
import subprocess
import termios

from support.case import LAGMAP
from support.checkout import CheckoutCase, contention, line_of, source
from support.findings import MAIN, App, detector_of, warning_ids
from support.protobuf import packets
from support.reports import validate
from support.systrace import Thread

REPO_PATH = "app/src/main/java/com/ex/Repo.kt"
REPO = source("""
    package com.ex

    class Other { fun load() {} }

    @Singleton
    class Repo(private var isOpen: Boolean) {
        private val db by lazy { open() }
        private val task = object : Runnable { override fun save() {} }
        class Inner {
            fun run() {} // inner
        }
        internal fun load() { // first
        }
        fun load(id: Int) {}
        fun run() {}
        companion object {
            @JvmStatic fun of() = Repo()
        }
    }

    suspend fun load(all: Boolean) {}
    """)


def source_trace(paths):
    """A track event on the main thread for each path, at line 7 of it."""
    events = []
    for i, path in enumerate(paths):
        begin = {9: 1, 11: 1, 23: chr(97 + i), 33: {2: path, 4: 7}}
        events += [{8: 10**8 * i, 10: 1, 11: begin},
                   {8: 10**8 * i + 10**6 * (90 - i), 10: 1, 11: {9: 2, 11: 1}}]
    return packets({10: 1, 60: {1: 1, 4: {1: 5, 2: 5}}}, *events)


def brief(place):
    return place["role"], place["symbol"], place["file"], place["line"], place["exact"]


class Places(CheckoutCase):
    def setUp(self):
        super().setUp()
        self.write(REPO_PATH, REPO)

    def lock_rows(self, *names):
        """A row of monitor_contention for each slice."""
        trace = App("dalvik")
        for i, name in enumerate(names):
            trace.slice(10, 900 - i, Thread("t" + "x" * (i // 26) + chr(97 + i % 26), 200 + i, 100),
                        name)
        self.last = validate(self.report(trace))
        return detector_of(self.last, "monitor_contention")["rows"]

    def frames(self, *frames):
        rows = self.lock_rows(*(contention(None, frame) for frame in frames))
        return [brief(row["places"][0])[2:] for row in rows]

    def slice_rows(self, *names, flags=()):
        trace = App()
        for i, name in enumerate(names):
            trace.slice(1 + 100 * i, 90 - i, MAIN, name)
        self.last = validate(self.report(trace, flags=flags))
        return detector_of(self.last, "main_thread_block")["rows"]

    def test_owner_and_waiter(self):
        (row,) = self.lock_rows(contention("com.ex.Repo.load(int, java.lang.String)(Repo.kt:30)",
                                           "com.ex.Repo.run()(Repo.kt:61)"))
        self.assertEqual(row["places"], [
            {"role": role, "symbol": f"com.ex.Repo.{method}", "file": REPO_PATH, "line": line,
             "exact": True, "retraced": False}
            for role, method, line in [("owner", "load", 30), ("blocked", "run", 61)]])
        cell = "owner at Repo.kt:30 · blocked at Repo.kt:61"
        self.assertEqual(row["code"], cell)
        self.assertRegex(self.markdown(), rf"(?s)\| Code +\|.*\| {cell} +\|")
        self.assertIn(cell, self.lagmap("report", "-d", "monitor_contention").stdout)

    def test_a_terminal_cuts_the_evidence_before_the_code(self):
        self.lock_rows(contention("com.ex.Repo.a()(Repo.kt:30)", "com.ex.Repo.b()(Repo.kt:61)"))
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        termios.tcsetwinsize(terminal, (24, 100))
        with open(terminal, "w") as output:
            subprocess.run([LAGMAP, "report", "-d", "monitor_contention"], cwd=self.folder,
                           stdout=output, check=True)
            output.write("over")
        shown = b""
        while not shown.endswith(b"over"):
            shown += os.read(screen, 4096)
        self.assertIn("…  owner at Repo.kt:30 · blocked at Repo.kt:61", shown.decode())

    def test_the_grammar_of_contention(self):
        self.write("jdk/Unsafe.java", "package mine; class Unsafe {}")
        rows = self.lock_rows(*("monitor contention with owner " + rest for rest in [
            "Binder:812_3 (901) waiters=2 blocking from void com.ex.Repo.run()(Repo.kt:-1)",
            "pool (io) 2 (77) at void jdk.internal.misc.Unsafe.park(boolean, long)(Unsafe.java:-2)"
            " waiters=1 blocking from void a.a.run()(SourceFile:6)",
            "main (5) at void com.ex.Re",
            "a (1) b (5) at void com.ex.Repo.load()(a:b:c:7) wait",
            "main (5) at null waiters=0 blocking from null"]),
            "Lock contention on a monitor lock (owner tid: 13533)")
        self.assertEqual([list(map(brief, row["places"])) for row in rows], [
            [("blocked", "com.ex.Repo.run", REPO_PATH, 15, True)],
            [("owner", "jdk.internal.misc.Unsafe.park", None, None, False),
             ("blocked", "a.a.run", None, None, False)],
            [], [("owner", "com.ex.Repo.load", REPO_PATH, 7, True)], [], []])
        self.assertEqual([row["code"] for row in rows[1:3]],
                         ["owner in Unsafe.park · blocked in a.run", None])

    def test_generated_names_lead_to_their_declarations(self):
        expected = {symbol: line_of(REPO, text) if text else None for text, symbols in {
            "// first": "Repo.load Repo.load$lambda$0 Repo.load$default Repo.load$app_release "
                        "Repo.load-8Mi8wO0 Repo.access$load Repo.lambda$load$1 "
                        "Repo$load$1.invokeSuspend Repo$load$$inlined$map$1$2.emit",
            "suspend fun": "RepoKt$load$2.invoke RepoKt.load",
            "// inner": "Repo$Inner.run",
            "fun of": "Repo$Companion.of Repo.of",
            "val db": "Repo.db_delegate$lambda$0 Repo.getDb Repo$db$2.invoke",
            "class Repo": "Repo.<init> Repo.<clinit> Repo$1.run Repo.setOpen "
                          "Repo$$ExternalSyntheticLambda0.run",
            "class Other": "Other.load",
            None: "Repo.save Repo$Gone.run"}.items() for symbol in symbols.split()}
        lines = ["-1", "-2", "0"]
        found = self.frames(*(f"com.ex.{symbol}()(Repo.kt:{lines[i % 3]})"
                              for i, symbol in enumerate(expected)))
        self.assertEqual({symbol: line for symbol, (_, line, _) in zip(expected, found)}, expected)

    def test_choosing_the_file(self):
        self.write_all({
            "a/Repo.kt": "package com.other\nclass Repo", "a/Store.java": "package com.other;",
            "com/ex/Dir.kt": "package moved", "a/Dir.kt": "package com.other",
            "a/Twin.kt": "package com.other", "b/Twin.kt": "package com.other",
            "a/Sole.kt": "package com.other", "b/Old.java": "package com.ex;\nclass Old {}",
            "b/Many.kt": "package com.ex\nclass Store { fun f() {} }",
            "b/Named.kt": '@file:JvmName("Texts")\npackage com.ex\nfun f() {}',
            "Main.java": "class Main {\nvoid f() {} }"})
        expected = {
            "com.ex.Repo.f()(Repo.kt:3)": (REPO_PATH, 3, True),
            "com.ex.A.f()(Dir.kt:3)": ("com/ex/Dir.kt", 3, True),
            "com.ex.A.f()(Twin.kt:3)": ("a/Twin.kt", 3, False),
            "com.ex.A.f()(Sole.kt:3)": ("a/Sole.kt", 3, True),
            "com.ex.Repo$Inner.f()(SourceFile:3)": (REPO_PATH, 3, True),
            "com.ex.Old.f()(:3)": ("b/Old.java", 3, True),
            "com.ex.RepoKt.f()(r8-map-id-12:3)": (REPO_PATH, 3, True),
            "com.ex.Store.f()(Store.java:-1)": ("b/Many.kt", 2, True),
            "com.ex.Texts.f()(SourceFile:0)": ("b/Named.kt", 3, True),
            "Main.f()(Main.java:-1)": ("Main.java", 2, True),
            "com.ex.Gone.f()(Gone.kt:3)": (None, None, False),
            "com.ex.lib.Repo.f()(Repo.kt:3)": (None, None, False),
            "a.f()(Main.java:3)": (None, None, False)}
        self.assertEqual(dict(zip(expected, self.frames(*expected))), expected)
        self.assertIn("blocked at Twin.kt:3?", self.markdown())

    def test_views_composables_and_methods(self):
        self.write("ui/Cards.kt", "package com.ex.ui\n\n@Keep\nclass Card : View()")
        self.write("ui/Home.kt", "package com.ex.ui")
        rows = self.slice_rows("com.ex.ui.Card", "com.ex.ui.Repo", "com.ex.ui.Home (Home.kt:41)",
                               "com.ex.ui.Main.onCreate.<anonymous> (Home.kt:33)",
                               "com.ex.ui.lib.Home (Home.kt:5)", "com.ex.Repo.load", "Repo.load")
        self.assertEqual([row["code"] for row in rows],
                         ["Cards.kt:4", None, "Home.kt:41", "Home.kt:33", None, "Repo.kt:12", None])
        self.assertEqual([list(map(brief, rows[i]["places"])) for i in (1, 2, 4)], [
            [], [("location", "com.ex.ui.Home", "ui/Home.kt", 41, True)],
            [("location", "com.ex.ui.lib.Home", None, None, False)]])

    def test_the_checkout_says_whose_composables_count(self):
        names = "com.ex.Home (Repo.kt:1)", "coil.compose.Image (Image.kt:2)"

        def counted(*flags):
            self.slice_rows(*names, flags=flags)
            return [row["location"] for row in detector_of(self.last, "composables")["rows"]]

        self.assertEqual(counted(), [names[0]])
        self.write("unrelated/A.java", "package org.tool;")
        self.assertEqual(counted("--root", "unrelated"), list(names))

    def test_sections_are_placed_by_a_scan_and_not_by_the_hint(self):
        self.write("lagmap.yml", 'domains: [{slice: "load*", hint: "Wrong.kt:1"}, {slice: mix}]')
        self.write("a.cc", 'void f() {\n LAGMAP_SCOPE("dsp", "mix");\n ATRACE_NAME("unlisted"); }')
        self.write("B.kt", '\n\nTrace.beginSection("load")\nTrace.beginSection("AGENTTMP_x")')
        rows = self.slice_rows("load", "mix", "AGENTTMP_x", "unlisted", "load more")
        self.assertEqual([row["code"] for row in rows], ["B.kt:3", "a.cc:2", "B.kt:4", None, None])
        self.assertEqual([row["code"] for row in self.last["markers"]],
                         ["B.kt:3", "a.cc:2", "B.kt:4", None])

    def test_methods_of_a_method_map(self):
        self.write("Main.java", "class Main {\nvoid slow() {} }")
        self.write("map.txt", "1,1,Main slow ()V\n2,1,com.ex.Repo$Inner run ()V\n")
        rows = self.slice_rows("#1", "#2", flags=("--method-map", "map.txt"))
        self.assertEqual([row["code"] for row in rows], ["Main.java:2", "Repo.kt:10"])

    def test_slices_that_carry_their_source(self):
        self.write_all({"dsp/mix.c": "", "io/mix.c": "", "stdio.h": ""})
        paths = ["/ci/work/io/mix.c", "../mix.c", "/usr/include/stdio.h", "gone.c"]
        self.write("trace", source_trace(paths))
        rows = detector_of(self.json("analyze", "trace"), "main_thread_block")["rows"]
        self.assertEqual([[brief(place)[2:] for place in row["places"]] for row in rows],
                         [[("io/mix.c", 7, True)], [("dsp/mix.c", 7, False)], [], []])

    def test_retraced_frames(self):
        self.write("lagmap.yml", "project: {mapping: mapping.txt}")
        self.write("mapping.txt", source("""
            com.ex.Repo -> a.b:
                1:4:void load():20:23 -> c
                7:9:void run():40:40 -> c
            """))
        name = contention("a.b.c()(SourceFile:3)", "a.b.c()(SourceFile:-1)")
        first, second = self.lock_rows(name, contention("a.b.z()(SourceFile:3)",
                                                        "a.b.c()(SourceFile:99)"))
        self.assertEqual(first["detail"], name)
        self.assertEqual([(*brief(place)[1:4], place["retraced"])
                          for place in first["places"] + second["places"]],
                         [("com.ex.Repo.load", REPO_PATH, 22, True),
                          ("com.ex.Repo.load | com.ex.Repo.run", REPO_PATH, None, True),
                          ("com.ex.Repo.z", REPO_PATH, None, True),
                          ("com.ex.Repo.c", REPO_PATH, None, True)])
        self.assertIn("retraced through mapping.txt", self.markdown())
        (warning,) = self.last["warnings"]
        self.assertEqual(self.lagmap("analyze", "run0.txt", "--process", MAIN.name).stderr.count(
            warning["text"]), 1)

    def test_a_named_checkout_needs_no_domains(self):
        self.write("src/a.c", 'void f() {\n ATRACE_NAME("mix"); }')
        rows = self.slice_rows("mix", "other", flags=("--root", "src"))
        self.assertEqual([row["code"] for row in rows], ["a.c:2", None])

    def test_a_thread_is_not_the_section_of_its_name(self):
        self.write("pool.c", "void decode(void) { ATRACE_CALL(); }")
        worker = Thread("decode", 101, MAIN.pid)
        trace = App().run(10, 200, worker).slice(10, 50, MAIN, "decode")
        report = self.report(trace, flags=("--root", "."))
        self.assertEqual([(row["location"], row["code"])
                          for name in ("main_thread_block", "uninstrumented_cpu")
                          for row in detector_of(report, name)["rows"]],
                         [("decode", "pool.c:1"), ("decode", None)])

    def test_the_root_is_the_configs_directory(self):
        self.write("app/lagmap.yml", "")
        (row,) = self.slice_rows("com.ex.Repo.load", flags=("-c", "app/lagmap.yml"))
        self.assertEqual(row["places"][0]["file"], REPO_PATH.removeprefix("app/"))

    def test_a_config_in_the_root_is_not_passed_over_in_silence(self):
        self.write("app/lagmap.yml", "")
        words = "analyze", self.write("trace", App().slice(10, 50, MAIN, "load")), "--root", "app"
        self.assertIn("app/lagmap.yml is not in use", self.lagmap(*words).stderr)
        self.assertNotIn("not in use", self.lagmap(*words, "-c", "app/lagmap.yml").stderr)

    def test_the_checkout_is_read_only_if_a_row_names_code(self):
        self.write("big.c", "")
        os.truncate(self.folder / "big.c", 33 << 20)
        self.slice_rows("plain")
        self.assertEqual(warning_ids(self.last), [])
        self.assertNotIn("Code", self.markdown())
        self.slice_rows("com.ex.Repo.load")
        self.assertEqual(warning_ids(self.last), ["unread_sources"])
