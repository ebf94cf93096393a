"""Every real trace gives a config that loads, and documents that keep to their schemas."""
import json
import unittest

from support.case import CORPUS, Case
from support.reports import validate


@unittest.skipUnless(CORPUS.is_dir(), "needs the corpus")
class Documents(Case):
    def test_init_analyze_and_compare(self):
        traces = [path for folder in ("proto", "text", "json", "other")
                  for path in sorted((CORPUS / folder).iterdir())]
        self.assertTrue(traces)
        for trace in traces:
            with self.subTest(trace.name):
                (self.folder / "lagmap.yml").unlink(missing_ok=True)
                self.lagmap("init", trace, status=(0, 4))
                saved = self.lagmap("analyze", trace, "--json").stdout
                validate(json.loads(saved))
                self.assertEqual(self.lagmap("report", "--json").stdout, saved)
                done = self.lagmap("compare", trace, "--json", "--fail-on-regression", status=4)
                rows = validate(json.loads(done.stdout))["rows"]
                self.assertEqual([row for row in rows if row["delta_ms"]], [])
