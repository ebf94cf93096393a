"""An Echolot project's config opens as it is."""
import json

from support.case import Case
from support.findings import MAIN, App, detector_of

CONFIG = """\
project: {package: com.example.app, source_root: app/src/main/kotlin}
scenario:
  name: warm
  start: {name: feed_load, _source: derived, said_by: me}
  budget_ms: 900
runner: {mode: launch, iterations: 3}
detectors:
  main_thread_block: {min_slice_ms: 70}
  binder_txn:
domains:
  - {slice: feed_load, owner: feed}
threads: {own: ["Pool*"]}
loop: {max_rounds: 2}
instrumentation: {temp_prefix: TMP_, cleanup: always}
"""


class Echolot(Case):
    def setUp(self):
        super().setUp()
        self.write("trace", App().slice(10, 100, MAIN, "feed_load").slice(120, 50, MAIN, "draw"))

    def test_it_is_obeyed_and_its_other_keys_are_named(self):
        self.write("echolot.yml", CONFIG)
        self.write("local.yml", "toolchain: {tp_binary: /opt/tp}\n")
        done = self.lagmap("analyze", "trace", "--json")
        report = json.loads(done.stdout)
        self.assertEqual((report["scenario"], report["config"]["path"]), ("warm", "echolot.yml"))
        rows = detector_of(report, "main_thread_block")["rows"]
        self.assertEqual([row["location"] for row in rows], ["feed_load"])
        self.assertNotIn("off", [detector["status"] for detector in report["detectors"]])
        self.assertIn("mean nothing to lagmap: start.said_by (echolot.yml:4), scenario.budget_ms "
                      "(echolot.yml:5), domains.owner (echolot.yml:11), threads (echolot.yml:12), "
                      "loop (echolot.yml:13), instrumentation.cleanup (echolot.yml:14)\n",
                      done.stderr)
        self.assertIn("toolchain (local.yml:1)", done.stderr)
        self.assertIn("not listed run too", done.stderr)

    def test_a_wrong_value_is_still_an_error(self):
        self.write("app/echolot.yml", "loop: 3\nrunner: {iterations: many}\n")
        done = self.lagmap("analyze", "trace", "-c", "app/echolot.yml", status=2)
        self.assertIn("echolot.yml:2: runner.iterations takes", done.stderr)

    def test_lagmap_yml_comes_first_and_stays_strict(self):
        self.write("echolot.yml", CONFIG)
        self.write("lagmap.yml", "loop: {max_rounds: 2}\n")
        self.assertIn("lagmap.yml:1: unknown key 'loop'",
                      self.lagmap("analyze", "trace", status=2).stderr)
