"""Reading thread dumps: the three sources, their headers, and what pasting does to them."""
import gzip
import html
import json
import re

from support.dumps import DumpCase, locked, names, spelled, thread, wants
from support.findings import warning_ids

THREADS = (thread("main", 1, "Blocked", "com.ex.Repo.get(Repo.kt:12)", wants(0xa1b, 12))
           + thread("io", 12, "TimedWaiting", "java.lang.Thread.sleep(Native method)",
                    "com.ex.Repo.sync(Repo.kt:30)", locked(0xa1b)))
RULE = "=" * 40 + "\n"


def process(pid, name, threads):
    return (f"----- pid {pid} at 2025-01-02 03:04:05 -----\nCmd line: {name}\nHeap: 4% free\n"
            f"DALVIK THREADS (2):\n{threads}Zygote loaded classes=7\nTotal GC count: 1\n"
            f"----- end {pid} -----\n\n")


ENTRY = """\
2025-01-02 03:04:05 data_app_anr (compressed text, 4000 bytes)
Process: com.ex
Subject: Input dispatching timed out (Waited 5001ms: late)

CPU usage from 0ms to 9000ms later:
  57% 5662/system_server: 31% user + 25% kernel / faults: 9 minor
  0.4% 77/kworker/u16:2: 0% user + 0.4% kernel
 +0% 90/com.ex:remote: 0% user + 0% kernel
61% TOTAL: 33% user + 28% kernel
CPU usage from 9000ms to 9500ms later:
  99% 5662/system_server: 99% user + 0% kernel

""" + process(5662, "system_server", thread("main", 1, "Native")) + process(1001, "com.ex", THREADS)
DROP_BOX = f"Drop box contents: 2 entries\n\n{RULE}{ENTRY}{RULE}{ENTRY.replace('Input', 'Later')}"


class Sources(DumpCase):
    def test_the_drop_box(self):
        report = self.explain(DROP_BOX)
        self.assertEqual(
            (report["format"], report["process"], report["reason"], report["warnings"]),
            ("art", {"name": "com.ex", "pid": 1001},
             "Input dispatching timed out (Waited 5001ms: late)", []))
        self.assertEqual([(row["percent"], row["pid"], row["name"]) for row in report["cpu"]],
                         [(57, 5662, "system_server"), (0.4, 77, "kworker/u16:2"),
                          (0, 90, "com.ex:remote"), (61, None, "TOTAL")])
        self.assertEqual(report["other_processes"], [{"name": "system_server", "pid": 5662}])
        self.assertEqual(report["set_aside"],
                         {"idle_threads": 0, "processes": 1, "entries": 1, "unread_lines": 0})
        self.assertEqual([each["id"] for each in report["cannot_tell"]], ["durations"])
        self.assertRegex(self.text(),
                         r"(?s)Lock chain.*Main thread.*57 +system_server.*cannot tell")

    def test_without_a_header_the_first_process_is_read(self):
        both = process(7, "com.first", THREADS) + process(8, "com.second", THREADS)
        report = self.explain(both)
        self.assertEqual((report["process"]["name"], report["warnings"]), ("com.first", []))
        report = self.explain("Process: com.third\n", both)
        self.assertEqual((report["process"]["name"], warning_ids(report)),
                         ("com.third", ["no_threads"]))

    def test_of_reports_pasted_together_the_first_is_read(self):
        report = self.explain(THREADS, THREADS.replace('"io"', '"later"'))
        self.assertEqual((report["threads"], report["set_aside"]["entries"],
                          report["chains"][0]["root"]["name"]), (2, 1, "io"))

    def test_each_of_arts_headers(self):
        report = self.explain('"a "b" c" daemon prio=5 tid=2 WaitingForGcToComplete\n',
                              '"b" prio=10 tid=3 Native (still starting up)\n',
                              '"c" prio=5 (not attached)\n  | sysTid=8 nice=0\n', '"d" sysTid=9\n')
        self.assertEqual(
            [(each["name"], each["tid"], each["sys_tid"], each["state"])
             for each in report["working"]],
            [('a "b" c', 2, None, "waiting for gc to complete"), ("b", 3, None, "native"),
             ("c", None, 8, None), ("d", None, 9, None)])
        self.assertEqual((report["main"], [each["id"] for each in report["cannot_tell"]]),
                         (None, ["reason", "main", "holders", "java", "durations"]))

    def test_crashlytics(self):
        report = self.explain("""# Crashlytics - Stack trace
            # Application: com.ex
            main (blocked):tid=1 systid=8413 | waiting to lock <0x0a1b> (com.ex.C) held by thread 12
                   at com.ex.Repo.get(Repo.kt:12)
            pool (io) (timed waiting):tid=12 systid=8420
            #00 pc 0x4c35c libc.so (syscall + 28) (BuildId: aa)
            #01 pc 0x1bd28 split_config.arm64_v8a.apk + 80625664
                   at com.ex.Repo.sync(Repo.kt:30)
            "quoted" prio=5 tid=3 Native
              at com.ex.Other.f(Other.kt:1)""")
        (chain,) = report["chains"]
        self.assertEqual((report["format"], report["process"]["name"], report["threads"],
                          report["set_aside"]["unread_lines"]), ("crashlytics", "com.ex", 2, 2))
        self.assertEqual((chain["locks"][0]["class"], chain["root"]["name"], chain["root"]["state"],
                          chain["root"]["sys_tid"]),
                         ("com.ex.C", "pool (io)", "timed waiting", 8420))
        self.assertEqual([(frame["symbol"], frame.get("library"))
                          for frame in chain["root"]["stack"]],
                         [("syscall", "libc.so"), (None, "split_config.arm64_v8a.apk"),
                          ("com.ex.Repo.sync", None)])

    def test_a_copy_of_crashlytics_page(self):
        for heading in ("{0} ({1}): {2}", "{0} ({1})\n{2}", "{0} ({1})\n{2}\n{0} ({1}):{2}",
                        "{0} ({1})\n{2}\nTriggered ANR"):
            report = self.explain(
                heading.format("main", "blocked", "tid=1 systid=70 | waiting to lock <0x0a> "
                                                  "(com.ex.C) held by thread 2"),
                "\ncom.ex.Repo.get (Repo.kt:12)\n",
                heading.format("com.ex.io", "timed waiting", "tid=2 systid=71"),
                "\njava.lang.Thread.sleep (Native method)\n")
            root = report["chains"][0]["root"]
            self.assertEqual((report["threads"], report["set_aside"]["unread_lines"], root["name"],
                              root["sys_tid"], spelled(report["main"]["top"])),
                             (2, 0, "com.ex.io", 71, "com.ex.Repo.get(Repo.kt:12)"), heading)

    def test_dalvik(self):
        for holder in "threadid=9 (sync)", "tid=9 (sync)":
            report = self.explain(f"""DALVIK THREADS:
                "main" prio=5 tid=1 MONITOR
                  at com.ex.Repo.get(Repo.java:~10)
                  - waiting to lock <0x41a0> (a com.ex.Repo) held by {holder}
                "sync" prio=5 tid=9 TIMED_WAIT
                  at java.lang.VMThread.sleep(Native Method)
                "GC" daemon prio=5 tid=2 VMWAIT
                  at dalvik.system.NativeStart.run(Native Method)""")
            self.assertEqual((report["chains"][0]["root"]["name"], report["working"],
                              spelled(report["main"]["top"])),
                             ("sync", [], "com.ex.Repo.get(Repo.java:10)"))

    def test_a_lone_stack_is_the_main_threads(self):
        frames = "  at jdk.internal.misc.Unsafe.park\n  at com.ex.Repo.get(Repo.kt:12)\n"
        bottom = "  at android.app.ActivityThread.main(ActivityThread.java:1)\n"
        sentry = "io.sentry.android.core.ApplicationNotResponding: Background ANR\n"
        for text, reason in (
                (sentry + frames, "Background ANR"), (sentry + frames + sentry, "Background ANR"),
                (f"It hangs here:\n{frames}{bottom}\nand here:\n  at a.B.c(B.kt:1)", None),
                (f"com.github.anrwatchdog.ANRError: late\nCaused by: a.B: main\n{frames}", None)):
            report = self.explain(text)
            self.assertEqual(
                (report["format"], report["reason"], report["cannot_tell"][-3]["id"],
                 [frame["symbol"] for frame in report["main"]["stack"] if frame["line"] != 1]),
                ("stack", reason, "threads", ["jdk.internal.misc.Unsafe.park", "com.ex.Repo.get"]))
        crash = f"FATAL EXCEPTION: main\n{frames}{bottom}"
        self.lagmap("anr", self.write("crash", crash), status=3)

    def test_the_play_console(self):
        report = self.explain(""""main" tid=1 Timed Waiting
              #00  pc 0x000000000001edac  /system/lib64/libc.so (_ZN7android6Looper4wakeEv+28)
              at java.lang.Thread.sleep (Native method)
              at com.ex.Repo.get (com.ex:core@@1.0:12)
            Thread
            "twice" tid=2 Runnable
            "twice" prio=5 tid=2 Runnable
              at com.ex.Repo.spin (Repo.kt)""")
        self.assertEqual((report["format"], report["main"]["state"], names(report["working"]),
                          report["set_aside"]["unread_lines"]),
                         ("play", "timed waiting", ["twice"], 0))
        wake, sleep, get = report["main"]["stack"]
        self.assertEqual((wake["symbol"], sleep["native"], get["file"], get["line"]),
                         ("android::Looper::wake", True, "com.ex:core@@1.0", 12))

    def test_a_native_dump_has_its_main_thread_by_pid_and_java_among_its_frames(self):
        report = self.explain("""----- pid 9 at 2025-01-02 03:04:05 -----
            "other" sysTid=10
            "mple.app" sysTid=9
              #00 pc 0001  /lib/libc.so (sort.cold+4) (BuildId: 12)
              #01 pc 0002  /memfd:jit-cache (deleted) (offset 0x2000) (com.ex.Repo.get+476)
              #02 pc 0003  /oat/base.odex (void com.ex.Repo.all(int[]) [DEDUPED]+12)
              #03 pc 0004  /framework.jar (offset 0x98b000)""")
        self.assertEqual([(frame["symbol"], frame.get("ours"))
                          for frame in report["main"]["stack"]],
                         [("sort.cold", None), ("com.ex.Repo.get", True), ("com.ex.Repo.all", True),
                          (None, None)])

    def test_lines_not_understood_are_counted_and_a_cut_is_warned_of(self):
        report = self.explain("DALVIK THREADS (40):\n",
                              THREADS.replace("  - locked", "??\n- locked"),
                              "[[TRUNCATED]]")
        self.assertEqual((report["set_aside"]["unread_lines"], warning_ids(report)),
                         (2, ["cut_short"]))
        self.assertEqual(spelled(report["chains"][0]["locks"][0]["taken_at"]),
                         "com.ex.Repo.sync(Repo.kt:30)")
        self.assertIn("2 lines not understood", self.text())


class Pasted(DumpCase):
    def test_the_result_is_the_same(self):
        expected = self.explain(DROP_BOX)
        prefixes = ["01-02 03:04:05.678  1001  1009 I art     : ",
                    "2025-01-02 03:04:05.678 +0100 10123  1001  1009 W zygote64: ",
                    "01-02 03:04:05.678 E/ActivityManager(  566): ", "I/art     ( 1001): ",
                    "W/art: ",
                    "2025-01-02 03:04:05.678 1001-1009/com.ex I/art: ",
                    "2025-01-02 03:04:05.678  1001-1009  art       com.ex     I  ",
                    "1735787045.678  1001  1009 F com.ex  : runtime.cc:677] ", "> ", "\t",
                    "\x1b[0m\x1b[38;5;40mI/art: "]
        for pasted in [
                *(re.sub("(?m)^", prefix, DROP_BOX) for prefix in prefixes),
                DROP_BOX.replace("\n", "\r\n").encode("utf-8-sig"), DROP_BOX.encode("utf-16"),
                f"Our ANR of Tuesday\n{RULE}\n```\n{DROP_BOX}```", DROP_BOX.replace(" ", "\xa0"),
                re.sub('"(.*)"', r"“\1”", DROP_BOX), f"`{DROP_BOX.strip()}`",
                f"<pre>{html.escape(DROP_BOX)}</pre>", DROP_BOX.replace("\n", "<br>"),
                re.sub("([<>_])", r"\\\1", DROP_BOX), re.sub('(?m)^(".*)', r"**### \1**", DROP_BOX),
                *(DROP_BOX.replace("  - ", bullet) for bullet in ("", "* ", "• ")),
                re.sub("(?m)^(.+)", r"`\1`", DROP_BOX), gzip.compress(DROP_BOX.encode())]:
            done = self.lagmap("anr", self.write("pasted.txt", pasted), "--json")
            self.assertEqual(json.loads(done.stdout), expected, pasted[:70])

    def test_standard_input(self):
        done = self.lagmap("anr", "-", "--json", stdin=THREADS.encode())
        self.assertEqual(json.loads(done.stdout), self.explain(THREADS))

    def test_any_other_file_is_an_error(self):
        for content, cause in (("", "empty"), (bytes(range(256)), "not a thread dump"),
                               ('"main" thread hung\n  at a.B.c(B.kt:1)', "not a thread dump")):
            done = self.lagmap("anr", self.write("other", content), "--json", status=3)
            self.assertEqual(done.stdout, "")
            self.assertRegex(done.stderr, f"error: other: .*{cause}")
        self.assertIn("cannot open", self.lagmap("anr", "absent", status=3).stderr)

    def test_names_cannot_steer_the_terminal(self):
        self.explain("Subject: \x1b[2J\n", thread("\x1b[1A", 1, "Runnable", "a.\x1b[H.c(B.kt:1)"))
        self.assertNotIn("\x1b", self.text())
