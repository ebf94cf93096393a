"""What every command shares: parsing, help and exit statuses."""
from support.case import Case
from support.systrace import Systrace, Thread


class CommandLine(Case):
    def setUp(self):
        super().setUp()
        self.write("t", Systrace().slice(1, 1, Thread("app", 7, 7), "load"))

    def test_slips_get_a_suggestion(self):
        self.assertIn("did you mean 'query'", self.lagmap("qeury", status=2).stderr)
        self.assertIn("did you mean --format",
                      self.lagmap("query", "t", "--fromat", "csv", status=2).stderr)
        self.assertIn("needs a value", self.lagmap("query", "t", "--format", status=2).stderr)

    def test_options_may_stand_anywhere_and_sql_may_open_with_a_comment(self):
        done = self.lagmap("query", "--format=csv", "t",
                           "-- why\nSELECT name FROM slice WHERE id=0")
        self.assertEqual(done.stdout.split(), ["name", "load"])

    def test_a_pipe(self):
        trace = (self.folder / "t").read_bytes()
        self.assertIn("load",
                      self.lagmap("query", "-", "SELECT name FROM slice", stdin=trace).stdout)

    def test_help_has_examples_for_every_command(self):
        overview = self.lagmap("--help").stdout
        names = [line.split()[0] for line in overview.split("Examples:")[0].splitlines()
                 if line.startswith("  ")]
        self.assertRegex(overview, r"\n\nStart here:\n  record .*\n  why .*\n  view .*\n\n")
        self.assertIn("query", names)
        for name in names:
            self.assertIn(f"lagmap {name}",
                          self.lagmap(name, "--help").stdout.split("Examples:")[1])
