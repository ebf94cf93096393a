"""What lagmap really writes keeps to the schemas in schema/."""
import json

import jsonschema

from support.case import ROOT, Case
from support.reports import APP, app_trace, validate
from support.systrace import Systrace, Thread

SERVER = Thread("system_server", 50, 50)


class Schemas(Case):
    def analyze(self, *words):
        return validate(json.loads(self.lagmap("analyze", *words, "--json").stdout))

    def test_the_schemas_are_well_formed(self):
        for path in (ROOT / "schema").iterdir():
            jsonschema.Draft202012Validator.check_schema(json.loads(path.read_text()))

    def test_a_report_with_every_part(self):
        trace = app_trace().async_slice(1000, 90, SERVER, f"launching: {APP.name}")
        trace.slice(1091, 1, APP, "tiny").begin(1095, APP, "AGENTTMP_open")
        self.write("runs/1", bytes(trace) + b"CPU:0 [LOST 7 EVENTS]\n")
        self.write("runs/2", trace)
        self.write("runs/3", "not a trace")
        self.write("lagmap.yml", "scenario: {name: s, start: nowhere}\n"
                                 "domains: [{slice: load}, {slice: never}]\n"
                                 "detectors: {runnable_starvation: false}")
        report = self.analyze("runs", "--set", "main_thread_block.min_slice_ms=20")
        for key in "config", "warnings", "data_loss", "markers", "markers_absent":
            self.assertTrue(report[key], key)
        self.assertTrue(report["window"]["startup"])
        self.assertEqual({detector["status"] for detector in report["detectors"]},
                         {"fired", "clean", "unavailable", "off"})
        done = self.lagmap("compare", self.write("old", app_trace(40)), "--json")
        validate(json.loads(done.stdout))

    def test_a_report_with_nothing_in_it(self):
        self.assertIsNone(self.analyze(self.write("trace", Systrace()))["process"]["pid"])

    def test_a_wrong_report_is_caught(self):
        report = self.analyze(self.write("trace", app_trace()))
        for change in {"runs": "1"}, {"undeclared": 1}, {"window": {}}:
            self.assertRaises(jsonschema.ValidationError, validate, report | change)
