"""`lagmap status` and `lagmap init --agent`."""
import hashlib
import json
import os
import re
import time

from support.case import Case
from support.findings import MAIN, App
from support.surface import commands, flags

SKILL = ".claude/skills/lagmap/SKILL.md"
MARKED = """fun load() {
    android.os.Trace.beginSection("AGENTTMP_load") // lagmap:mark
    android.os.Trace.endSection() // lagmap:mark
}
"""


class Status(Case):
    def status(self):
        status = json.loads(self.lagmap("status", "--json").stdout)
        time.sleep(0.02)  # so that the next file is newer, by the file system's coarse clock
        return status

    def step(self):
        return self.status()["next"]["command"]

    def record(self, ms):
        self.write("my app.pftrace", App().slice(10, ms, MAIN, "feed_load"))

    def test_the_next_step_leads_through_a_hunt(self):
        self.assertEqual(self.step(), "lagmap record -- PROGRAM")
        self.assertEqual(os.listdir(self.folder), [])
        self.record(300)
        self.assertEqual(self.step(), "lagmap analyze 'my app.pftrace'")
        self.lagmap("analyze", "my app.pftrace")
        self.assertEqual(self.step(), 'lagmap hunt "QUESTION"')
        self.lagmap("hunt", "slow?")
        self.assertEqual(self.step(), "lagmap why 'my app.pftrace'")
        self.lagmap("why", "my app.pftrace")
        self.write("Feed.kt", MARKED)
        self.assertEqual(self.step(), "lagmap record -- PROGRAM")
        self.record(100)
        self.assertEqual(self.step(), "lagmap why 'my app.pftrace'")
        self.lagmap("why", "my app.pftrace")
        self.assertEqual(self.step(), "lagmap compare")
        self.lagmap("compare")
        self.assertEqual(self.step(), "lagmap mark --remove")
        self.assertRegex(self.lagmap("status").stdout,
                         r"(?s)Hunt: +1, with 2 rounds: slow\?\nTraces: +my app.pftrace\n"
                         r"Markers: +Feed.kt:2, Feed.kt:3\nReport: +\S+round-2.*took 100 ms")
        self.lagmap("mark", "--remove")
        self.assertEqual(self.step(), "lagmap hunt --done")

    def test_markers_that_were_written_by_hand_are_found_by_the_configs_prefix(self):
        self.write("lagmap.yml", "instrumentation: {temp_prefix: TMP_}")
        self.write("src/a.c", 'int TMP_x;\r\nvoid f(void) { ATrace_beginSection("TMP_f"); }\r\n')
        status = self.status()
        self.assertEqual(status["markers"], [{"file": "src/a.c", "line": 2}])
        self.assertIn("by hand", status["next"]["reason"])

    def test_an_apps_traces_are_collected_and_analysed_together(self):
        self.write("lagmap.yml", "project: {package: com.example.app}")
        self.write("notes.txt", "")
        self.assertEqual(self.step(), "lagmap collect")
        self.write(".lagmap/traces/run_iter000.perfetto-trace", App())
        self.assertEqual(self.step(), "lagmap analyze .lagmap/traces")

    def test_a_broken_config_or_report_is_part_of_the_status(self):
        self.write(".lagmap/out/report.json", "{")
        self.assertIn("report.json", self.status()["report"]["error"])
        self.write("lagmap.yml", "projcet: {}")
        self.assertRegex(self.lagmap("status").stdout,
                         "lagmap.yml:1: unknown key 'projcet'.*\n\nNext: lagmap doctor")


class Agent(Case):
    def init(self):
        return self.lagmap("init", "--agent").stdout

    def test_it_adds_the_skill_and_the_server_once(self):
        self.write(".mcp.json", '\ufeff{"mcpServers": {"other": {"command": "x"}}, "a": 0.1}\r\n')
        self.init()
        self.assertEqual(json.loads((self.folder / ".mcp.json").read_text()),
                         {"a": 0.1, "mcpServers": {
                             "other": {"command": "x"},
                             "lagmap": {"command": "lagmap", "args": ["mcp"]}}})
        self.assertRegex(self.init(), "is up to date.\n.*already")

    def test_the_skill_names_only_commands_and_flags_that_exist(self):
        self.init()
        uses = re.findall(r"lagmap (\w+)([^`]*)`", (self.folder / SKILL).read_text().split("#")[1])
        self.assertLessEqual({"why", "mark", "record", "compare"}, {name for name, _ in uses})
        for name, rest in uses:
            if name in commands():
                self.assertLessEqual(set(re.findall(r"--\w+", rest)), set(flags(name)))

    def test_an_older_skill_is_updated_and_an_edited_one_is_not(self):
        self.init()
        path = self.folder / SKILL
        current = path.read_text()
        digest = hashlib.sha256(b"older\n").hexdigest()[:16]
        path.write_text("older\n" + re.sub(r"\w{16}", digest, current.splitlines(True)[-1]))
        self.init()
        self.assertEqual(path.read_text(), current)
        for edited in current + "ours\n", current.replace("three", "five"), "":
            path.write_text(edited)
            self.assertIn(f"Left {SKILL} alone", self.init())
            self.assertEqual(path.read_text(), edited)

    def test_an_edited_or_unreadable_server_list_is_left_alone(self):
        for text, said in (('{"mcpServers":{"lagmap":{"command":"/opt/lagmap"}}}', "already"),
                           ('{\n// ours\n}', "alone: line 2"), ("[]", "alone"),
                           ('{"mcpServers": []}', "alone")):
            self.write(".mcp.json", text)
            self.assertIn(said, self.init())
            self.assertEqual((self.folder / ".mcp.json").read_text(), text)
