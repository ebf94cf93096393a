"""Every real trace, converted to each format and cut, against the original."""
import json
import re
import subprocess
import unittest

from support.case import CORPUS, Case
from support.snapshot import assert_is_conversion, assert_is_cut, snapshot

TRACES = sorted(path for folder in ("proto", "text", "json", "other")
                for path in (CORPUS / folder).glob("*"))


@unittest.skipUnless(CORPUS.is_dir(), "no corpus")
class Export(Case):
    def assert_decodes(self, name):
        with open(self.folder / name, "rb") as trace:
            subprocess.run(["protoc", "--decode_raw"], stdin=trace, stdout=subprocess.DEVNULL,
                           check=True)

    def check_conversion(self, path, original, to):
        done = self.lagmap("convert", path, "-o", to, "--to", to)
        converted = snapshot(self, to)
        if "their parent" in done.stderr:
            # Mismatched ends in the input give nestings that a format may be unable to repeat.
            counted = sum(map(int, re.findall(r"their parent.*: (\d+)", done.stderr)))
            before, after = ({(row.ts, row.dur, row.name, row.depth) for row in tables["slices"]}
                             for tables in (original, converted))
            self.assertLessEqual(len(before - after), counted)
            converted["slices"] = original["slices"]
        assert_is_conversion(self, original, converted, to)
        if to == "perfetto":
            self.assert_decodes(to)
        elif to == "json":
            self.assertIn("traceEvents", json.loads((self.folder / to).read_text()))

    def check_cut(self, path, whole):
        first, last = whole["bounds"][0]
        # systrace dates its clock-sync line 0.
        first = first or min((row.ts for row in whole["slices"]), default=0)
        start, end = first + (last - first) * 2 // 5, first + (last - first) * 4 // 5
        self.lagmap("cut", path, "-o", "cut", "--from", start, "--to", end)
        assert_is_cut(self, whole, snapshot(self, "cut"), start, end)
        self.assert_decodes("cut")

    def test_conversions_and_cuts_have_the_original_rows(self):
        for path in TRACES:
            original = snapshot(self, path)
            is_huge = len(original["slices"]) > 100000  # comparing its rows takes a while
            for to in ["perfetto"] + ["systrace", "json"] * (not is_huge):
                with self.subTest(trace=path.name, to=to):
                    self.check_conversion(path, original, to)
            with self.subTest(trace=path.name, to="cut"):
                self.check_cut(path, original)

    def test_a_cut_around_a_startup_has_that_startup(self):
        path = CORPUS / "proto/warm-start.pftrace"
        self.lagmap("cut", path, "-o", "cut", "--around", "launchingActivity#*")
        query = ("INCLUDE PERFETTO MODULE android.startup.startup_breakdowns; "
                 "SELECT package, reason, sum(b.dur) FROM android_startups "
                 "JOIN android_startup_opinionated_breakdown b USING (startup_id) GROUP BY 1, 2")
        self.assertNotEqual(self.rows(path, query), [])
        self.assertEqual(self.rows(self.folder / "cut", query), self.rows(path, query))
