"""`lagmap explain`."""
import json
import re

from support.case import ROOT, Case


def choices(schema, key):
    """Every value that a key of that name may have."""
    if isinstance(schema, dict):
        yield from schema[key].get("enum", []) if isinstance(schema.get(key), dict) else []
        for inner in schema.values():
            yield from choices(inner, key)


class Explain(Case):
    def entries(self, word):
        found = json.loads(self.lagmap("explain", word, "--json").stdout)["entries"]
        return {entry["kind"]: entry["text"] for entry in found}

    def test_every_detector_cause_link_and_episode_has_a_fix(self):
        schema = json.loads((ROOT / "schema/why.schema.json").read_text())
        words = {"detector": {path.stem for path in ROOT.glob("detectors/*.sql")},
                 "cause": set(choices(schema, "kind")), "link": set(choices(schema, "link")),
                 "episode": set(choices(schema, "episode")) - {"frame", "section", "stretch"}}
        for kind, names in words.items():
            self.assertGreater(len(names), 5)
            for name in names:
                self.assertIn("\nFix: ", self.entries(name).get(kind, ""), name)

    def test_the_measures_that_a_comparison_lists_as_detectors_are_known(self):
        for name in "thread_cpu", "thread_sections", "sections", "full_display", "run_time":
            self.assertIn("\nFix: ", self.entries(name)["measure"])

    def test_a_section_is_found_as_a_trace_spells_it(self):
        for name, words in (("Choreographer#doFrame 4711", "vsync id"), ("BINDAPPLICATION", "cold"),
                            ("Background young concurrent copying GC", "collects garbage"),
                            ("Suspending mutator threads", "pauses"),
                            ("Lcom/example/Feed;", "loads a class"),
                            ("Recomposer:recompose", "state has changed")):
            self.assertIn(words, self.entries(name)["section"])

    def test_every_table_of_the_model_is_known(self):
        model = (ROOT / "src/model/tables.def").read_text()
        for name in re.findall(r'(?m)^LM_SQL\("([a-z]\w+)"', model):
            self.assertIn("Columns: ", self.entries(name)["table"], name)
        self.assertIn("waker_utid", self.entries("thread_state")["table"])

    def test_a_modules_table_has_its_include_and_its_columns(self):
        text = self.entries("android_binder_txns")["table"]
        self.assertIn("INCLUDE PERFETTO MODULE android.binder;", text)
        self.assertRegex(text, "Columns: .*client_dur, ")

    def test_a_detector_shows_the_parameters_in_force_and_may_be_the_projects(self):
        self.write("lagmap.yml", "detectors: {main_thread_block: {min_slice_ms: 24}}")
        self.write(".lagmap/detectors/io_wait.sql",
                   "-- name: io_wait\n-- title: Our disk\n-- needs: slice\n-- fires: 1\nSELECT 1")
        self.assertIn("min_slice_ms = 24", self.entries("main_thread_block")["detector"])
        shown = self.lagmap("explain", "io_wait").stdout
        self.assertIn("Our disk", shown)
        self.assertNotIn("Fix:", shown)

    def test_an_unknown_word_gets_the_nearest_and_no_word_gets_the_list(self):
        self.assertIn("did you mean 'cpu_contention'?",
                      self.lagmap("explain", "cpu_contetion", status=2).stderr)
        self.assertRegex(self.lagmap("explain").stdout,
                         r"(?s)causes:\n  running .*detectors:.*gc_pressure.*tables:.* slice ")
