"""What every command owes the files around it: where it writes, over what, and for whom."""
import json
import os
import subprocess
import unittest

from support.case import LAGMAP, SANITIZERS, Case
from support.reports import app_trace

WRITERS = [["view", "trace"], ["convert", "trace", "--to", "systrace"],
           ["cut", "trace", "--around", "work"], ["symbolize", "trace"]]


class Outputs(Case):
    def setUp(self):
        super().setUp()
        self.write("trace", app_trace(name="work"))
        self.write("notes", "mine")
        self.addCleanup(os.umask, os.umask(0o022))

    def read(self, name):
        return (self.folder / name).read_text()

    def link(self, name, target):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).unlink(missing_ok=True)
        (self.folder / name).symlink_to(self.folder / target)

    def mode(self, name):
        return (self.folder / name).stat().st_mode & 0o777

    def start(self, *words, **streams):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen([LAGMAP, *words], cwd=self.folder, env=os.environ | SANITIZERS,
                                **quiet | streams)


class Links(Outputs):
    def test_a_link_in_the_place_of_a_name_that_lagmap_chose_is_replaced(self):
        saved = ".lagmap/out/"
        self.write("trace.html", "mine")
        for name, words in [
                (saved + "report.md", ["analyze", "trace"]),
                (saved + "report.html", ["analyze", "trace", "--html"]),
                (saved + "comparison.json", ["compare", "trace", "trace"]),
                (".lagmap/.gitignore", ["analyze", "trace"]),
                ("lagmap.yml", ["init", "trace", "--force"]),
                ("trace.lagmap.html", ["view", "trace"]),
                ("o/report.md", ["analyze", "trace", "-o", "o"]),
                (saved + "page.html", ["view", "trace", "-o", saved + "page.html"])]:
            with self.subTest(words):
                self.link(name, "notes")
                self.lagmap(*words)
                self.assertEqual(self.read("notes"), "mine")
                self.assertFalse((self.folder / name).is_symlink())

    def test_a_link_that_the_user_names_is_followed(self):
        self.link("typed", "disk/hop")
        (self.folder / "disk").mkdir()
        (self.folder / "disk/hop").symlink_to("../new")
        for words in WRITERS:
            for was_there in False, True:
                with self.subTest(words, was_there=was_there):
                    if was_there:
                        self.write("new", "old")
                    self.lagmap(*words, "-o", "typed")
                    self.assertGreater((self.folder / "new").stat().st_size, 100)
                    self.assertTrue((self.folder / "typed").is_symlink())
                    (self.folder / "new").unlink()
        self.link("stream", "/dev/stdout")
        self.assertIn("work", self.lagmap(*WRITERS[1], "-o", "stream").stdout)
        self.link("loop", "loop")
        self.assertIn("levels of", self.lagmap(*WRITERS[1], "-o", "loop", status=2).stderr)
        self.link("back", "trace")
        self.assertIn("the input", self.lagmap(*WRITERS[1], "-o", "back", status=2).stderr)

    @unittest.skipIf(os.geteuid(), "only root can make another user's link")
    def test_a_strangers_link_in_a_public_folder_is_not(self):
        self.link("public/out", "notes")
        os.lchown(self.folder / "public/out", 12345, 12345)
        (self.folder / "public").chmod(0o1777)
        self.lagmap(*WRITERS[1], "-o", "public/out", status=2)
        self.assertEqual(self.read("notes"), "mine")

    def test_a_pipe_in_a_reports_place_does_not_block(self):
        (self.folder / "o").mkdir()
        for name in "o/report.md", "o/report.html", "trace.html":
            os.mkfifo(self.folder / name)
        self.lagmap("analyze", "trace", "-o", "o")
        self.lagmap("view", "trace")
        self.assertIn("work", self.read("o/report.md"))
        self.assertIn("<html", self.read("trace.html"))

    def test_nothing_is_written_through_a_linked_state_folder(self):
        (self.folder / "outside").mkdir()
        self.write("lagmap.yml", "scenarios: {cold: {}}")
        for name in ".lagmap", ".lagmap/out", ".lagmap/out/cold":
            self.link(name, "outside")
            done = self.lagmap("analyze", "trace")
            self.assertIn("work", done.stdout)
            self.assertIn(f"not saved: {name}: is a symbolic link", done.stderr)
            self.lagmap("view", "trace", "-o", f"{name}/page.html", status=2)
            self.lagmap("analyze", "trace", "-o", name, status=2)
            if name == ".lagmap":
                self.lagmap("init", "trace", "--force", status=2)
            if name != ".lagmap/out/cold":
                self.assertIn("FAIL  output", self.lagmap("doctor", status=1).stdout)
            self.assertEqual(os.listdir(self.folder / "outside"), [])
            (self.folder / name).unlink()

    def test_the_log_is_not_appended_to_another_file(self):
        self.link(".lagmap/log/runs.jsonl", "notes")
        self.lagmap("guide")
        (self.folder / ".lagmap/log/runs.jsonl").unlink()
        os.link(self.folder / "notes", self.folder / ".lagmap/log/runs.jsonl")
        self.lagmap("guide")
        self.assertEqual(self.read("notes"), "mine")

    def test_a_folder_that_the_user_names_may_be_a_link(self):
        (self.folder / "disk").mkdir()
        self.link("o", "disk")
        self.lagmap("analyze", "trace", "-o", "o")
        self.assertIn("work", self.read("disk/report.md"))

    def test_a_config_that_is_no_file_does_not_block(self):
        os.mkfifo(self.folder / "pipe")
        for name in "lagmap.yml", "local.yml":
            for target in "pipe", "/dev/zero":
                self.link(name, target)
                self.assertIn(f"{name}: is not a regular file",
                              self.lagmap("analyze", "trace", status=2).stderr)
            (self.folder / name).unlink()
            self.write(name, "")
        self.link(".lagmap/detectors/mine.sql", "pipe")
        self.lagmap("analyze", "trace")

    def test_the_state_folder_is_kept_from_git_whoever_makes_it(self):
        self.lagmap("analyze", "trace")
        self.assertIn("/*\n", self.read(".lagmap/.gitignore"))
        self.write(".lagmap/.gitignore", "mine")
        self.lagmap("analyze", "trace")
        self.assertEqual(self.read(".lagmap/.gitignore"), "mine")
        self.lagmap("guide", env={"LAGMAP_NO_LOG": ""})
        self.lagmap("analyze", "trace", "-o", "o", "-c", self.write("app/perf.yml", ""))
        self.assertIn("/*\n", self.read("app/.lagmap/.gitignore"))


class Inputs(Outputs):
    def refused(self, name, *words):
        before = self.read(name)
        self.assertIn("this is the input", self.lagmap(*words, status=2).stderr)
        self.assertEqual(self.read(name), before)

    def test_a_recording_replaces_neither_its_program_nor_an_argument(self):
        (self.folder / self.write("bin/prog", "#!/bin/sh\n")).chmod(0o755)
        self.link("alias", "bin/prog")
        path = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}"}
        for output, *command in (["bin/prog", "bin/prog"], ["alias", "./bin/prog"],
                                 ["bin/prog", "prog"], ["bin/prog", "sh", "bin/prog"]):
            done = self.lagmap("record", "-o", output, "--", *command, status=2, env=path)
            self.assertIn("would be lost", done.stderr)
            self.assertEqual(self.read("bin/prog"), "#!/bin/sh\n")

    def test_no_output_replaces_an_input(self):
        self.write("methods", "1,1,a.B c ()V\n")
        for words in WRITERS[:3]:
            for name in "trace", "methods":
                self.refused(name, *words, "--method-map", "methods", "-o", f"./{name}")
        self.refused("notes", "symbolize", "trace", "--symbols", "notes", "-o", "notes")
        self.refused("trace", "init", "trace", "--force", "-c", "trace")

    def test_nor_one_that_the_project_names(self):
        for name in (self.write("lagmap.yml", "project: {mapping: mapping.txt}"),
                     self.write("local.yml", "# mine"), self.write("mapping.txt", "a.B -> c:\n"),
                     self.write(".lagmap/detectors/mine.sql", "SELECT 1")):
            self.refused(name, "view", "trace", "-o", name)

    def test_nor_does_a_report(self):
        for name in "report.json", "report.md", "report.html", "comparison.md":
            self.write(f"o/{name}", self.read("trace"))
            command = ["analyze"] if "report" in name else ["compare", "trace"]
            self.refused(f"o/{name}", *command, f"o/{name}", "--html", "-o", "o")

    def test_nor_among_repeats(self):
        self.write("runs/1", app_trace())
        for _ in range(2):
            self.lagmap("analyze", "runs", "--html", "-o", "runs")
            self.lagmap("compare", "runs", "runs", "--html", "-o", "runs")
        for name in "runs/report.html", "runs/report.json":
            self.write(name, '{"traceEvents": []}')
            self.refused(name, "analyze", "runs", "--html", "-o", "runs")

    def test_an_output_is_no_more_public_than_any_input(self):
        for mode, wanted in (0o444, 0o644), (0o640, 0o640), (0o600, 0o600):
            (self.folder / "trace").chmod(mode)
            for words in WRITERS:
                self.lagmap(*words, "-o", "new")
                self.assertEqual(self.mode("new"), wanted, words)
                (self.folder / "new").unlink()
            self.lagmap("analyze", "trace", "--html")
            self.lagmap("compare", "trace", "--html")
            for name in [*(self.folder / ".lagmap").glob("out/*"), ".lagmap/log/runs.jsonl"]:
                self.assertEqual(self.mode(name), wanted, name)

    def test_a_private_repeat_or_mapping_counts(self):
        for name in "runs/1", "runs/2":
            self.write(name, app_trace())
        (self.folder / "runs/2").chmod(0o600)
        self.lagmap("analyze", "runs", "-o", "o")
        self.assertEqual(self.mode("o/report.json"), 0o600)
        (self.folder / self.write("mapping.txt", "a.B -> c:\n")).chmod(0o600)
        self.lagmap("view", "trace", "--mapping", "mapping.txt")
        self.assertEqual(self.mode("trace.html"), 0o600)


class Folders(Outputs):
    def test_only_lagmaps_own_page_is_removed_as_stale(self):
        for words, page in (["analyze", "trace"], "report"), (["compare"] + ["trace"] * 2,
                                                              "comparison"):
            self.lagmap(*words, "--html", "-o", "o")
            self.lagmap(*words, "-o", "o")
            self.assertFalse((self.folder / f"o/{page}.html").exists())
            self.write(f"o/{page}.html", "<html>mine")
            self.lagmap(*words, "-o", "o")
            self.assertEqual(self.read(f"o/{page}.html"), "<html>mine")

    def test_a_set_is_replaced_whole_or_not_at_all(self):
        self.write("o/report.json", "earlier")
        self.write("o/report.md/in the way", "")
        self.assertIn("work", self.lagmap("analyze", "trace", "-o", "o", status=2).stdout)
        self.assertEqual(self.read("o/report.json"), "earlier")

    def test_runs_at_the_same_time_leave_one_runs_files(self):
        names = [self.write(f"run{i}", app_trace(name=f"run{i}")) for i in range(6)]
        runs = [self.start("analyze", name, "-o", "o", *["--html"] * (name == "run0"))
                for name in names]
        self.assertEqual([run.wait() for run in runs], [0] * len(runs))
        (name,) = [name for name in names if name in self.read("o/report.json")]
        self.assertIn(name, self.read("o/report.md"))
        self.assertEqual((self.folder / "o/report.html").exists(), name == "run0")

    def test_the_result_is_printed_though_it_cannot_be_saved(self):
        self.write(".lagmap", "a file in the way")
        done = self.lagmap("analyze", "trace", "--json")
        self.assertIn("detectors", json.loads(done.stdout))
        self.assertIn("warning: report.json and report.md are not saved", done.stderr)
        self.assertIn("rows", self.lagmap("compare", "trace", "trace", "--json").stdout)
        self.assertIn("work", self.lagmap("analyze", "trace", "--html", status=2).stdout)

    @unittest.skipIf(os.geteuid() == 0, "no folder is read-only to root")
    def test_or_the_folder_is_read_only(self):
        self.folder.chmod(0o500)
        self.addCleanup(self.folder.chmod, 0o700)
        self.assertIn("work", self.lagmap("analyze", "trace").stdout)


class Streams(Outputs):
    def test_a_name_of_standard_output_appends(self):
        for words, name in zip(WRITERS, ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "-"]):
            with open(self.folder / self.write("log", "earlier\n"), "a") as log:
                self.assertEqual(self.start(*words, "-o", name, stdout=log).wait(), 0)
                log.write("later")
            self.assertRegex((self.folder / "log").read_bytes(),
                             b"(?s)^earlier\n.{100}.*later$")

    def test_files_are_written_though_nobody_reads(self):
        for words, page in (["analyze"], "report"), (["compare", "trace"], "comparison"):
            reader, writer = os.pipe()
            os.close(reader)
            run = self.start(*words, "trace", "--html", "-o", "o", stdout=writer, stderr=writer)
            os.close(writer)
            self.assertEqual(run.wait(), 0)
            self.assertIn("<html", self.read(f"o/{page}.html"))

    def test_an_endless_query_ends_with_its_reader(self):
        run = self.start("query", "trace", "--format", "csv", "WITH n(i) AS (SELECT 1 UNION ALL "
                         "SELECT i + 1 FROM n) SELECT i FROM n", stdout=subprocess.PIPE)
        run.stdout.close()
        self.assertEqual(run.wait(60), -13)

    def test_notes_for_a_closed_stream_reach_no_file(self):
        self.run_tool("sh", "-c", '"$0" view trace 2>&-', LAGMAP)
        self.assertTrue(self.read("trace.html").startswith("<!doctype"))
