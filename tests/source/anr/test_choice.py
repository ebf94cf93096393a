"""Which ANR is read out of a bug report, a drop box or a zip, and how the others are named."""
import io
import json
import zipfile

from support.dumps import DumpCase, thread
from support.findings import warning_ids
from support.reports import validate

RULE = "=" * 56 + "\n"


def process(pid, name, clock, method="work"):
    return (f"----- pid {pid} at 2025-03-01 {clock}.123+0100 -----\nCmd line: {name}\n\n"
            + thread("main", 1, "Runnable", f"com.ex.Repo.{method}(Repo.kt:1)")
            + f"----- end {pid} -----\n\n")


def channels(pid, name, clock, channel):
    return (f"----- Waiting Channels: pid {pid} at 2025-03-01 {clock} -----\nCmd line: {name}\n\n"
            f"sysTid={pid}    state=S   {channel}\nsysTid={pid + 1}   {channel}\n"
            f"----- end {pid} -----\n\n")


def anr(pid, name, clock, subject="Subject: Input dispatching timed out\n"):
    return (f"{subject}\n----- dumping pid: {pid} at 5000\n{process(pid, name, clock)}"
            + channels(pid, name, clock, "futex_wait") + process(900, "system_server", clock))


def dropped(pid, name, clock, tag="data_app_anr"):
    return (f"{RULE}2025-03-01 {clock} {tag} (compressed text, 900 bytes)\nProcess: {name}\n"
            f"PID: {pid}\n  57% 900/system_server: 31% user\n{anr(pid, name, clock)}")


def bug_report(last=None, log=""):
    return (f"{RULE}== dumpstate: 2025-03-01 12:00:00\n{RULE}\n"
            "------ SYSTEM LOG (logcat -v threadtime -d *:v) ------\n--------- beginning of main\n"
            + "".join(f"03-01 11:00:00.000  1000   900   950 E ActivityManager: {line}\n"
                      for line in ["Process: com.crashed, PID: 7", *log.splitlines()])
            + "------ VM TRACES JUST NOW (/data/anr/dumptrace_a: 2025-03-01 12:00:00) ------\n"
            + process(300, "vold", "12:00:00") + process(50, "com.ex.mail", "12:00:00", "now")
            + (f"------ VM TRACES AT LAST ANR (/data/anr/anr_1) ------\n{last}" if last else "")
            + "------ 0.1s was the duration of 'VM TRACES' ------\n")


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


ANRS = [(10, "com.ex.mail", "08:00:00"), (20, "com.ex.mail:sync", "09:00:00"),
        (30, "com.other", "11:00:00"), (40, "com.other", "10:00:00")]
BOXED = "".join(dropped(*each) for each in ANRS)
ZIPPED = zipped({"version.txt": "2.0", "bugreport-a.txt": bug_report(anr(*ANRS[2])),
                 "dumpstate_board.bin": bytes(range(256)),
                 **{f"FS/data/anr/anr_{each[0]}": anr(*each) for each in ANRS}})


class Choice(DumpCase):
    def choose(self, content, *flags):
        done = self.lagmap("anr", self.write("report", content), "--json", *flags)
        return validate(json.loads(done.stdout))

    def test_the_newest_of_the_process_that_was_asked_for(self):
        joined = "".join(anr(*each) for each in ANRS)
        for content in BOXED, ZIPPED, joined, bug_report(anr(*ANRS[2])) + BOXED:
            for flags, pid in (([], 30), (["--process", "com.ex.mail"], 10),
                               (["--process", "*:sync"], 20), (["--process", 40], 40),
                               (["-c", self.write("yml", "project: {package: com.ex.mail}")], 20)):
                report = self.choose(content, *flags)
                self.assertEqual(
                    (report["process"]["pid"], report["format"], report["warnings"],
                     sorted((each["pid"], each["process"], each["time"][-8:])
                            for each in report["other_entries"])),
                    (pid, "art", [], [each for each in ANRS if each[0] != pid]))

    def test_the_others_are_listed_with_a_number_that_chooses_them(self):
        self.assertRegex(self.lagmap("anr", self.write("box", BOXED)).stdout,
                         r"(?s)Time: +2025-03-01 11:00:00.*\n +4 +com.other +40 .*\nsystem_server")
        for other in self.choose(ZIPPED)["other_entries"]:
            report = self.choose(ZIPPED, "--entry", other["entry"])
            self.assertEqual((report["entry"], report["process"]["pid"]),
                             (other["entry"], other["pid"]))

    def test_what_the_file_lacks_is_refused_with_what_it_has(self):
        for flags in ["--process", "com.ex.mai"], ["--entry", 9]:
            done = self.lagmap("anr", self.write("box", BOXED), *flags, status=2)
            self.assertRegex(done.stderr, f"(?s){flags[1]}.*2  com.ex.mail:sync")

    def test_the_config_takes_in_a_build_variant_and_tells_of_an_absent_app(self):
        self.write("lagmap.yml", "project: {package: com.ex}")
        report = self.choose(dropped(1, "com.ex.debug", "01:00:00") + BOXED)
        self.assertEqual((report["process"]["pid"], report["warnings"]), (1, []))
        self.assertEqual(warning_ids(self.choose(BOXED)), ["other_process"])

    def test_a_dump_that_is_no_anr_comes_last_and_says_so(self):
        watchdog = dropped(900, "system_server", "23:00:00", "system_server_watchdog")
        self.assertEqual(self.choose(BOXED + watchdog)["process"]["pid"], 30)
        self.assertEqual(self.choose(watchdog)["process"]["pid"], 900)
        done = self.lagmap("anr", self.write("report", bug_report()), status=3)
        self.assertIn("holds no ANR", done.stderr)
        for content, name, pid in (bug_report(), "com.ex.mail", 50), (BOXED, "system_server", 900):
            report = self.choose(content, "--process", name)
            self.assertEqual((report["process"]["pid"], warning_ids(report)), (pid, ["not_an_anr"]))

    def test_the_log_gives_an_older_androids_reason_and_names_an_anr_without_threads(self):
        report = self.choose(bug_report(
            anr(30, "com.other", "11:00:00", subject=""),
            "ANR in com.gone\nPID: 5\nReason: executing service\n"
            "ANR in com.other (com.other/.Main)\nPID: 30\nReason: Broadcast of Intent\n"
            "  80% 30/com.other: 80% user\n90% TOTAL: 90% user"))
        self.assertEqual((report["reason"], [row["percent"] for row in report["cpu"]],
                          [(each["process"], each["reason"]) for each in report["other_entries"]]),
                         ("Broadcast of Intent", [80, 90], [("com.gone", "executing service")]))

    def test_a_process_that_left_no_stacks_is_still_the_subject(self):
        system = process(900, "system_server", "10:00:01")
        for channel, warnings in ("do_freezer_trap", ["frozen"]), ("io_schedule", []):
            report = self.choose("----- dumping pid: 70 at 5000\n"
                                 + channels(70, "com.ex", "10:00:00", channel) + system)
            self.assertEqual((report["process"], report["main"]["top"]["symbol"],
                              report["main"]["idle"], warning_ids(report)),
                             ({"name": "com.ex", "pid": 70}, channel, False, warnings))
        report = self.choose("----- dumping pid: 70 at 5000\n" + system)
        self.assertIn("about pid 70", report["warnings"][0]["text"])
        self.assertEqual((report["process"]["pid"], report["main"], report["other_processes"]),
                         (70, None, [{"name": "system_server", "pid": 900}]))
        for asked, name, threads in ("com.ex", "com.ex", 0), (900, "system_server", 1):
            report = self.choose("Process: com.ex\n" + system, "--process", asked)
            self.assertEqual((report["process"]["name"], min(report["threads"], 1)),
                             (name, threads))

    def test_a_zip_may_be_piped_and_a_bad_one_is_refused(self):
        self.assertIn("com.other (pid 30)", self.lagmap("anr", "-", stdin=ZIPPED).stdout)
        alone = zipped({"dump": BOXED})
        self.assertIn("com.other (pid 30)", self.lagmap("anr", "-", stdin=alone).stdout)
        for content, cause in ((ZIPPED[:-200], "cannot be unpacked"),
                               (alone[:60] + b"rot" + alone[63:], "cannot be unpacked"),
                               (zipped({"a.png": "", "b.png": ""}), "not a bug report"),
                               (b"\x1f\x8b\x08", "cut short")):
            done = self.lagmap("anr", self.write("bad.zip", content), status=3)
            self.assertRegex(done.stderr, f"bad.zip: .*{cause}")

    def test_mark_takes_the_same_choice(self):
        self.write("Repo.kt", "package com.ex\nclass Repo {\n  fun now() {\n  }\n}\n")
        self.write("report", ZIPPED)
        for flags, is_marked in ([], False), (["--process", 50], True):
            done = self.lagmap("mark", "--from-anr", "report", *flags)
            self.assertEqual("Repo.now" in done.stdout, is_marked)
