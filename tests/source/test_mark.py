"""lagmap mark: the plan, and the edits."""
import os
import resource
import signal
import subprocess

from support.android_app import (ACTIVITY, ACTIVITY_TEXT, APP, APP_TEXT, LAUNCHER, MANIFEST, STORE,
                                 MarkCase, activity, manifest)
from support.case import LAGMAP, require
from support.checkout import line_of


class Plan(MarkCase):
    def test_every_kind_of_site_in_order(self):
        self.write_all({
            "b/Db.kt": "package db\nval a = Room.databaseBuilder(c)\nval b = My.databaseBuilder(c)",
            "a/Di.kt": "package di\n@HiltAndroidApp class A {\nfun f() { startKoin { } }\n"
                       "fun setContentView(x: Int) {} // setContentView(1)\n}",
            "a/src/test/T.kt": "fun f() { setContentView(1) }",
            "c/Home.kt": "package com.ex.home\n@Composable\nfun Home() {}\n@Composable fun No() {}",
            "d/Theme.kt": "package com.ex.theme\n@Composable fun Theme(body: () -> Unit) {}",
            "a/Theme.kt": "package elsewhere\n@Composable fun Theme() {}"})
        before = self.contents()
        plan = self.json("mark")
        self.assertEqual([(site["file"], site["line"], site["marker"], site["source"],
                           site["applicable"]) for site in plan["sites"]], [
            (APP, 5, "AGENTTMP_app_oncreate", "manifest, lifecycle", True),
            (ACTIVITY, 8, "AGENTTMP_activity_oncreate", "manifest, lifecycle", True),
            (ACTIVITY, 10, "AGENTTMP_set_content", "api", True),
            ("a/Di.kt", 2, None, "api", False), ("a/Di.kt", 3, None, "api", False),
            ("b/Db.kt", 2, None, "api", False),
            ("c/Home.kt", 3, None, "call-from-setContent", False)])
        self.assertEqual(plan["more"], 1)
        printed = self.lagmap("mark").stdout
        self.assertIn(f"{APP}:5  Boot.onCreate\n    AGENTTMP_app_oncreate", printed)
        self.assertIn("… and 1 more", printed)
        self.assertEqual(self.contents(), before)

    def test_names_of_classes_play_no_part(self):
        self.write("app/src/main/MainActivity.kt", ACTIVITY_TEXT.replace("Entry", "MainActivity"))
        self.assertEqual({site["file"] for site in self.sites()}, {APP, ACTIVITY})

    def test_how_a_manifest_names_the_launcher(self):
        split = LAUNCHER.replace("\n", "</intent-filter><intent-filter>")
        for text in [
                manifest(f'<activity android:name="com.ex.ui.Entry">{LAUNCHER}</activity>'),
                manifest(f'<activity android:name="Entry">{LAUNCHER}</activity>',
                         'android:name="com.ex.Boot"', 'package="com.ex.ui"'),
                manifest(f'<activity android:name=".Split">{split}</activity>'
                         f'<!-- <activity android:name=".Old">{LAUNCHER}</activity> -->' + 2 * (
                             '<activity-alias android:name=".Icon" android:targetActivity='
                             f"'.ui.Entry'>{LAUNCHER}</activity-alias>")),
                ("\n" + manifest().replace("\n", "\r\n")).encode("utf-16")]:
            self.write(MANIFEST, text)
            self.assertEqual(self.markers(), ["app_oncreate", "activity_oncreate", "set_content"])
            self.assertNotIn("manifest names", self.notes())

    def test_no_launcher_proposes_nothing(self):
        self.write(MANIFEST, manifest(""))
        self.assertEqual(self.sites("--apply"), [])
        self.assertIn("No launcher", self.lagmap("mark").stdout)

    def test_a_broken_manifest(self):
        self.write("lib/src/main/AndroidManifest.xml", "<manifest>\n<a></manifest>")
        self.assertIn("lib/src/main/AndroidManifest.xml:2: not a well-formed", self.notes())
        self.write(MANIFEST, "")
        self.assertIn(f"{MANIFEST}:1: not", self.lagmap("mark", status=3).stderr)

    def test_two_apps_need_a_choice(self):
        other = "demo/tv/src/main/Entry.kt"
        self.write_all({"demo/tv/src/main/AndroidManifest.xml": manifest(application=""),
                        "demo/tv/build.gradle.kts": 'namespace("com.ex")\napplicationId = "com.tv"',
                        other: activity("{\nsetContentView(1)\n}")})
        before = self.contents()
        self.assertIn(":app, :demo:tv", self.lagmap("mark", "--apply", status=2).stderr)
        self.assertIn("nearest is :app", self.lagmap("mark", "--module", "ap", status=2).stderr)
        self.assertEqual(self.contents(), before)
        self.assertEqual({site["file"] for site in self.sites("--module", ":app")}, {APP, ACTIVITY})
        self.write("lagmap.yml", "project: {package: com.tv.benchmark}")
        self.assertEqual([site["file"] for site in self.sites()], [other, other])
        self.assertIn("No Application class", self.notes())

    def test_notes(self):
        self.assertIn("runtime-tracing", self.notes())
        self.write("lib/build.gradle.kts", "implementation(libs.compose.runtime.tracing)")
        self.assertEqual(self.notes(), "")
        self.write(APP, "package com.ex; class Boot<T extends A> extends b.Base<T> implements I {}")
        self.write(ACTIVITY, "package com.ex.ui\nclass Entry(x: X) : Marker, BaseActivity()")
        self.assertRegex(self.notes(), r"^Boot .* onCreate.* Base\.\nEntry .* BaseActivity\.$")

    def test_refusals(self):
        for text, reason in [
                (activity("{\nif (x) return\n}"), "a return"),
                (activity("{\nrun { throw E() }\n}"), "a throw"),
                (activity("{\n}", "suspend fun onCreate()"), "suspend"),
                (activity("= run {\n}"), "expression body"),
                (activity("{ a()\n}"), "shares a line"), (activity("{\na() }"), "shares a line"),
                (activity("{ /* a\n*/\n}"), "shares a line"),
                (activity("{\n}").replace("\n", "\r"), "bare CR"),
                (activity("{\n}").encode("utf-16"), "UTF-16"),
                (activity("{\na(").rstrip("}\n"), "closing brace")]:
            with self.subTest(reason):
                self.write(ACTIVITY, text)
                before = self.contents()[ACTIVITY]
                site = self.sites("--apply")[1]
                self.assertIn(reason, site["reason"])
                self.assertEqual((site["applied"], self.contents()[ACTIVITY]), (False, before))

    def test_allowed_paths(self):
        for allowed, count in [("[app/src/main]", 3), ("['./app/*/ui/']", 2), ("[app/src/ma]", 0),
                               ("[]", 0), ("[.]", 3)]:
            self.write("lagmap.yml", f"instrumentation: {{allowed: {allowed}}}")
            self.assertEqual(len(self.markers()), count, allowed)
        self.write("lagmap.yml", "instrumentation: {allowed: [lib]}")
        before = self.contents()
        self.assertIn("instrumentation.allowed", self.sites("--apply")[0]["reason"])
        self.assertEqual(self.contents(), before)


class Edits(MarkCase):
    def test_the_lines_that_are_added(self):
        self.lagmap("mark", "--apply")
        self.assertIn('''// starts
\t\tandroid.os.Trace.beginSection("AGENTTMP_app_oncreate"); // lagmap:mark
\t\tsuper.onCreate(); /* return */
\t\tandroid.os.Trace.endSection(); // lagmap:mark
\t}''', self.text(APP))
        self.assertIn('''
        android.os.Trace.beginSection("AGENTTMP_activity_oncreate") // lagmap:mark
        super.onCreate(state)
        setContent {
            android.os.Trace.beginSection("AGENTTMP_set_content") // lagmap:mark
            Theme { Home("return") }
            android.os.Trace.endSection() // lagmap:mark
        }
        android.os.Trace.endSection() // lagmap:mark
    }''', self.text(ACTIVITY))

    def test_apply_twice_then_remove_restores_every_byte(self):
        text = "// é\n" + ACTIVITY_TEXT
        for content in [text.replace("\n", "\r\n"), "\ufeff" + text, text.encode("latin-1"),
                        text.rstrip(), activity("{\n}")]:
            self.write(ACTIVITY, content)
            (self.folder / ACTIVITY).chmod(0o750)
            before = self.contents()
            self.lagmap("mark", "--apply")
            marked = self.contents()
            self.assertIn(b"activity_oncreate", marked[ACTIVITY])
            self.assertIn(marked[ACTIVITY].count(b"\r"), (0, marked[ACTIVITY].count(b"\n")))
            self.assertEqual(self.json("mark", "--apply")["applied"], 0)
            self.assertEqual(self.contents(), marked)
            self.lagmap("mark", "--remove")
            self.assertEqual(self.contents(), before)
            self.assertEqual((self.folder / ACTIVITY).stat().st_mode & 0o777, 0o750)

    def test_remove_reports_the_other_tagged_lines(self):
        end = "android.os.Trace.endSection() // lagmap:mark\n"
        kept = f'mine() // lagmap:mark\nx(); {end}val s = """\n{end}"""\n'
        self.write("A.kt", end + kept)
        found = self.json("mark", "--remove")
        self.assertEqual(found["removed"], [{"file": "A.kt", "lines": 1}])
        self.assertEqual([line["line"] for line in found["kept"]], [2, 3, 5])
        self.assertEqual(self.text("A.kt"), kept)
        self.assertIn("A.kt:1: kept", self.lagmap("mark", "--remove").stdout)

    def test_never_through_a_link(self):
        text = APP_TEXT + "android.os.Trace.endSection(); // lagmap:mark\n"
        self.write("target.txt", text)
        (self.folder / APP).unlink()
        os.symlink(self.folder / "target.txt", self.folder / APP)
        self.assertIn("symbolic link", self.sites("--apply")[0]["reason"])
        self.assertIn("symbolic link", self.json("mark", "--remove")["kept"][0]["reason"])
        self.assertEqual(self.text("target.txt"), text)

    def test_an_interrupted_apply_leaves_each_file_whole(self):
        """Past a limit on the size of files, a write fails or its signal kills the writer."""
        self.write(ACTIVITY, ACTIVITY_TEXT + "// filler\n" * 1000)
        before = self.contents()
        for action in signal.SIG_DFL, signal.SIG_IGN:
            def limit():
                resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                signal.signal(signal.SIGXFSZ, action)

            done = subprocess.run([LAGMAP, "mark", "--apply"], cwd=self.folder, preexec_fn=limit,
                                  capture_output=True)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn("app_oncreate", self.text(APP))
            self.assertEqual(self.contents()[ACTIVITY], before[ACTIVITY])
            self.lagmap("mark", "--remove")
            self.assertEqual({path: self.contents()[path] for path in before}, before)

    def test_marked_java_compiles_whatever_the_prefix(self):
        require("javac")
        self.write("lagmap.yml", 'instrumentation: {temp_prefix: "\\"$a\\\\u\\n' + "x" * 130 + '"}')
        self.write_all({"stubs/Application.java": "package android.app; public class Application "
                        "{ public void onCreate() {} }",
                        "stubs/Trace.java": "package android.os; public class Trace { public static"
                        " void beginSection(String s) {} public static void endSection() {} }"})
        self.assertEqual(len(self.sites("--apply")[0]["marker"]), 127)
        self.assertIn(r'("\"\$a\\u x', self.text(ACTIVITY))
        subprocess.run(["javac", "-d", "out", APP, "stubs/Application.java", "stubs/Trace.java"],
                       cwd=self.folder, check=True)
        self.lagmap("mark", "--remove")
        self.assertEqual((self.text(APP), self.text(ACTIVITY)), (APP_TEXT, ACTIVITY_TEXT))

    def test_apply_and_remove_exclude_each_other(self):
        self.lagmap("mark", "--apply", "--remove", status=2)


class FromAnr(MarkCase):
    def plan(self, *frames, flags=()):
        self.write("anr.txt", '"main" prio=5 tid=1 Runnable\n' + "".join(
            f"  at {symbol}(Store.java:{line_of(STORE, text)})\n" for symbol, text in frames))
        return self.sites("--from-anr", "anr.txt", *flags)

    def test_own_frames_are_the_sites(self):
        self.write("Store.java", STORE)
        frames = [("java.io.File.write", "write()"), ("com.ex.Store$1.run", "flush()"),
                  ("com.ex.Store.save", "write()"), ("com.ex.Store.save", "post("),
                  ("com.ex.Store.<init>", "open()"), ("com.ex.Store.save", "read()"),
                  ("com.ex.Store.spin", "poll()")]
        sites = self.plan(*frames, flags=["--apply"])
        self.assertEqual([(site["marker"], site["line"]) for site in sites if site["applied"]],
                         [("AGENTTMP_Store_run", 10), ("AGENTTMP_Store_save", 7)])
        for site, reason in zip(sites[2:], ["constructor", "different function, Store.load",
                                            "endless loop"], strict=True):
            self.assertIn(reason, site["reason"])
        marked = self.text("Store.java")
        self.assertEqual([site["reason"] for site in self.plan(*frames, flags=["--apply"])[:2]],
                         ["it is already marked"] * 2)
        self.assertEqual(self.text("Store.java"), marked)

    def test_only_a_break_out_of_an_endless_loop_lets_java_go_on(self):
        for inside, is_applicable in (("if (done) break;", True),
                                      ("switch (m) { case 1: break; }", False),
                                      ("for (int i : all) { break; } do { break; } while (a);",
                                       False),
                                      ("switch (m) { case 1: break; } if (done) break;", True),
                                      ("switch (m) { case 1: break outer; }", True)):
            self.write("Store.java", "package com.ex;\nclass Store {\nvoid spin() {\n"
                       f"outer: while (true) {{ poll(); {inside} }}\n}}\n}}\n")
            dump = self.write("dump.txt", '"main" tid=1 Runnable\n'
                              "  at com.ex.Store.spin(Store.java:4)\n")
            (site,) = self.json("mark", "--from-anr", dump)["sites"]
            self.assertEqual(site["applicable"], is_applicable, inside)

    def test_a_dump_with_no_own_frame(self):
        self.assertEqual(self.plan(("java.io.File.write", "write()")), [])
        self.assertIn("No frame", self.notes("--from-anr", "anr.txt"))

    def test_a_file_that_is_no_dump(self):
        self.lagmap("mark", "--from-anr", APP, status=3)
