"""The config as users meet it: through analyze, init, doctor, guide and the run log."""
import hashlib
import json
import os
import re
import textwrap

from support.case import ROOT, Case
from support.reports import APP, app_trace
from support.systrace import Systrace, Thread


class Project(Case):
    def setUp(self):
        super().setUp()
        self.write("trace", app_trace())

    def analyze(self, *flags):
        return json.loads(self.lagmap("analyze", "trace", "--json", *flags).stdout)

    def threshold(self, *flags):
        detectors = {each["name"]: each for each in self.analyze(*flags)["detectors"]}
        return detectors["main_thread_block"]["params"]["min_slice_ms"]


class Config(Project):
    def test_each_layer_beats_the_one_before(self):
        self.write("lagmap.yml", "detectors: {main_thread_block: {min_slice_ms: 1}}\n"
                                 "scenarios:\n  a:\n"
                                 "  b: {detectors: {main_thread_block: {min_slice_ms: 3}}}")
        self.assertEqual(self.threshold(), 1)
        self.write("local.yml", "detectors: {main_thread_block: {min_slice_ms: 2}}")
        self.assertEqual(self.threshold(), 2)
        self.assertEqual(self.threshold("--scenario", "b"), 3)
        flag = "--set=main_thread_block.min_slice_ms=4"
        self.assertEqual(self.threshold("--scenario", "b", flag), 4)
        self.assertEqual(self.threshold("--scenario", "b", "--defaults"), 16)
        self.assertIn("scenario: a, the first", self.lagmap("analyze", "trace").stderr)

    def test_a_wrong_detector_or_parameter_names_its_line(self):
        for text, message in [
                ("detectors:\n  main_thread_blok: false", r"lagmap.yml:2: .*'main_thread_block'"),
                ("scenarios:\n  a:\n  b:\n    detectors:\n      main_thread_block:\n"
                 "        min_slice: 3", r"lagmap.yml:6: .*'min_slice_ms'"),
                ("detectors:\n  main_thread_block:\n    min_slice_ms: 2,5",
                 r"lagmap.yml:3: .*'2,5'")]:
            self.write("lagmap.yml", text)
            done = self.lagmap("analyze", "trace", "--defaults", status=2)
            self.assertRegex(done.stderr, message)

    def test_wrong_flags(self):
        for flags in (["--set", "x"], ["--set", "x=1"], ["--scenario", "x"], ["-c", "absent.yml"],
                      ["--process="]):
            done = self.lagmap("analyze", "trace", *flags, status=2)
            self.assertIn(flags[-1].rstrip("="), done.stderr)

    def test_state_lives_beside_the_config(self):
        self.lagmap("analyze", "trace", "-c", self.write("app/perf.yml", ""))
        self.assertEqual(sorted(os.listdir(self.folder / "app/.lagmap")),
                         [".gitignore", "log", "out"])
        self.assertFalse((self.folder / ".lagmap").exists())

    def test_a_config_as_editors_save_it(self):
        text = "# Größe\r\ndetectors:\r\n  main_thread_block: {min_slice_ms: 24}\r\n"
        for encoding in "utf-8-sig", "utf-16", "cp1252":
            self.write("lagmap.yml", text.encode(encoding))
            self.assertEqual(self.threshold(), 24, encoding)

    def test_the_examples_in_the_manual_load(self):
        manual = (ROOT / "docs/config.md").read_text()
        examples = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
        self.assertEqual(len(examples), 2)
        for example in examples:
            self.write("lagmap.yml", example)
            self.lagmap("doctor")


class Init(Project):
    def test_a_launch_becomes_the_window(self):
        server = Thread("system_server", 50, 50)
        trace = app_trace(name="activityResume")
        trace.async_slice(1000, 95, server, f"launching: {APP.name}")
        self.lagmap("init", self.write("trace", trace))
        config = (self.folder / "lagmap.yml").read_text()
        self.assertIn(f'  package: "{APP.name}"\n', config)
        self.assertIn('80.00 ms  "activityResume"', config)
        report = self.analyze()
        self.assertEqual(report["process"]["chosen_by"], "config")
        self.assertEqual(report["window"]["dur_ms"], 95)
        self.assertIn("!/detectors/", (self.folder / ".lagmap/.gitignore").read_text())

    def test_any_name_survives_as_a_glob(self):
        odd = Thread('a[1]*"\\: #\x7f', 7, 7)
        name = 'frame 12345 "x"? \x85\u2028 y: [z]'
        self.write("trace", Systrace().run(10, 50, odd).slice(20, 30, odd, name))
        self.lagmap("init", "trace")
        config = (self.folder / "lagmap.yml").read_text()
        glob = re.search(r"30.00 ms  (.*)", config)[1]
        self.write("lagmap.yml", config.replace("# start: GLOB", f"start: {glob}"))
        report = self.analyze()
        self.assertEqual(report["process"]["pid"], 7)
        self.assertTrue(report["window"]["start"]["matched"])

    def test_an_existing_config_needs_force(self):
        self.write("lagmap.yml", "broken: [")
        self.assertIn("--force", self.lagmap("init", "trace", status=2).stderr)
        self.assertEqual((self.folder / "lagmap.yml").read_text(), "broken: [")
        self.lagmap("init", "trace", "--force")
        self.assertEqual(self.threshold(), 16)

    def test_a_trace_with_no_process_writes_nothing(self):
        self.lagmap("init", self.write("trace", Systrace()), status=4)
        self.assertEqual(os.listdir(self.folder), ["trace"])


class Doctor(Project):
    def test_a_healthy_place_is_left_as_it_was(self):
        self.assertIn("4 of 4 checks passed", self.lagmap("doctor").stdout)
        self.assertEqual(len(self.lagmap("doctor", "-q").stdout.splitlines()), 3)
        self.assertEqual(os.listdir(self.folder), ["trace"])

    def test_each_fault_fails_its_check(self):
        header = "-- name: mine\n-- title: Mine\n"
        for name, content, message in [
                (".lagmap", "a file", "FAIL  output"),
                ("lagmap.yml", "projct: {}", "FAIL  config     lagmap.yml:1"),
                ("lagmap.yml", "detectors: {nosuch: false}", "FAIL  detectors  lagmap.yml:1"),
                (".lagmap/detectors/mine.sql", header + "SELECT nosuch FROM slice", "mine.sql:3")]:
            self.write(name, content)
            stdout = self.lagmap("doctor", "-q", status=1, env={"LAGMAP_NO_LOG": "1"}).stdout
            self.assertIn(message, stdout)
            self.assertIn("3 of 4 checks passed", stdout)
            (self.folder / name).unlink()

    def test_adb_is_found_but_not_run(self):
        self.write("bin/adb", f"#!/bin/sh\n: >{self.folder}/ran\n")
        path = {"PATH": str(self.folder / "bin")}
        self.assertIn("adb not found", self.lagmap("doctor", "-q", env=path).stdout)
        (self.folder / "bin/adb").chmod(0o755)
        self.assertIn("adb found", self.lagmap("doctor", "-q", env=path).stdout)
        self.assertFalse((self.folder / "ran").exists())


class Guide(Project):
    def test_it_names_only_commands_that_exist(self):
        self.assertEqual(self.lagmap("guide").stdout, self.lagmap("guide", "overview").stdout)
        text = "".join(self.lagmap("guide", topic).stdout
                       for topic in ("overview", "setup", "detectors", "compare"))
        for command in set(re.findall(r'(?:  |"|\. |: )lagmap ([a-z]+)', text)):
            self.lagmap(command, "--help")
        self.assertIn("compare, detectors, overview, record, setup",
                      self.lagmap("guide", "x", status=2).stderr)

    def test_its_detector_works(self):
        page = self.lagmap("guide", "detectors").stdout
        sql = re.search(r"  -- name:.*?\n\n", page, re.DOTALL)[0]
        self.write(".lagmap/detectors/slow_db.sql", textwrap.dedent(sql))
        self.write("trace", app_trace(name="db:users"))
        (found,) = [each for each in self.analyze()["detectors"] if each["name"] == "slow_db"]
        self.assertEqual([(row["location"], row["total_ms"]) for row in found["rows"]],
                         [("db:users", 80)])


class RunLog(Project):
    def entries(self):
        path = self.folder / ".lagmap/log/runs.jsonl"
        return list(map(json.loads, path.read_bytes().splitlines())) if path.exists() else []

    def test_only_in_a_project_and_unless_switched_off(self):
        self.lagmap("guide")
        self.lagmap("analyze", "trace", env={"LAGMAP_NO_LOG": "1"})
        self.assertEqual(self.entries(), [])
        self.lagmap("guide")
        self.assertEqual([(each["cmd"], each["config"]) for each in self.entries()],
                         [("guide", None)])

    def test_sudo_leaves_no_folder_of_roots_in_a_users_project(self):
        self.write("lagmap.yml", "")
        if os.geteuid() == 0:
            os.chown(self.folder, 1000, 1000)
        self.lagmap("guide", env={"SUDO_UID": "1000"})
        self.assertEqual((self.folder / ".lagmap").exists(), os.geteuid() != 0)

    def test_what_a_line_holds(self):
        self.write("lagmap.yml", "# shared\n")
        self.write("local.yml", "# mine\n")
        config = self.analyze()["config"]
        (entry,) = self.entries()
        self.assertRegex(entry.pop("ts"), r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")
        self.assertIsInstance(entry.pop("ms"), int)
        sha = hashlib.sha256(b"# shared\n# mine\n").hexdigest()
        self.assertEqual(entry, {
            "cmd": "analyze", "argv": ["analyze", "trace", "--json"], "exit": 0,
            "cwd": str(self.folder.resolve()),
            "version": self.lagmap("--version").stdout.split()[1],
            "config": {"path": "lagmap.yml", "sha": sha}})
        self.assertEqual(config["sha"], sha)

    def test_a_failure_is_logged_with_its_cause(self):
        self.write("lagmap.yml", "broken: [")
        self.lagmap("guide", '"\n' + "é" * 900, status=2)
        self.lagmap("doctor", status=1)
        long, doctor = self.entries()
        self.assertEqual((long["exit"], len(long["error"])), (2, 800))
        self.assertIn("lagmap.yml:", doctor["error"])

    def test_a_log_that_cannot_be_written_changes_nothing(self):
        self.write(".lagmap/log", "a file in the way")
        self.assertEqual(self.lagmap("guide").stderr, "")
