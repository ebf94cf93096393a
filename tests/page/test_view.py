"""What `view` and the --html flags write, and where. These need no browser."""
import gzip
import re

from support.case import ROOT, Case
from support.reports import app_trace

DEMO = ROOT / "examples/gallery.trace.gz"
DATA = re.compile(r'<script type="text/plain" data-part="(?!why|program).*\n')


class View(Case):
    def files(self, folder="."):
        return sorted(path.name for path in (self.folder / folder).iterdir())

    def test_the_page_goes_beside_the_trace(self):
        for name, page in (("runs/a.b.txt", "runs/a.b.html"), ("c.trace.gz", "c.html"),
                           ("v1.0/d", "v1.0/d.html"), (".e", ".e.html")):
            data = bytes(app_trace())
            self.write(name, gzip.compress(data) if name.endswith(".gz") else data)
            done = self.lagmap("view", name)
            self.assertEqual(done.stdout, "")
            self.assertIn(f"wrote {page};", done.stderr)
            self.assertTrue((self.folder / page).is_file())

    def test_a_pipe_in_and_a_pipe_out(self):
        self.lagmap("view", "-", stdin=bytes(app_trace()))
        printed = self.lagmap("view", "-", "--output", "-", stdin=bytes(app_trace())).stdout
        self.assertEqual(self.files(), ["trace.html"])
        self.assertEqual(printed, (self.folder / "trace.html").read_text())

    def test_a_default_name_replaces_only_a_page(self):
        self.write("a.txt", app_trace())
        self.lagmap("view", "a.txt")
        self.lagmap("view", "a.txt")
        self.assertEqual(self.files(), ["a.html", "a.txt"])
        self.write("a.html", "<html>a recording")
        self.lagmap("view", "a.txt")
        self.assertEqual(self.files(), ["a.html", "a.lagmap.html", "a.txt"])
        self.assertEqual((self.folder / "a.html").read_text(), "<html>a recording")

    def test_the_input_is_never_the_output(self):
        self.write("a.html", app_trace())
        self.assertIn("this is the input", self.lagmap("view", "a.html", "-o", "./a.html",
                                                       status=2).stderr)

    def test_a_failure_leaves_the_old_page(self):
        self.write("page.html", "old")
        self.lagmap("view", self.write("notes", "no trace\n"), "-o", "page.html", status=3)
        self.lagmap("view", DEMO, "-o", "page.html", "--process", "absent", status=2)
        self.assertEqual((self.folder / "page.html").read_text(), "old")

    def test_a_config_for_another_process_only_warns(self):
        self.write("lagmap.yml", "project: {package: com.other}\n")
        self.assertIn("lacks 'com.other'", self.lagmap("view", DEMO, "-o", "page.html").stderr)

    def test_a_page_given_as_a_trace_is_named_as_one(self):
        self.lagmap("view", DEMO, "-o", "page.html")
        page = (self.folder / "page.html").read_text()
        self.assertIn("a page that lagmap wrote", self.refusal(page))

    def test_equal_input_gives_equal_bytes_and_a_small_page(self):
        first, second = (self.lagmap("view", DEMO, "-o", "-").stdout for _ in range(2))
        self.assertEqual(first, second)
        code = len(DATA.sub("", first).encode())
        self.assertLess(code, 250_000)
        self.assertLess(len(first.encode()) - code, DEMO.stat().st_size)

    def test_html_changes_no_report_and_is_not_taken_for_a_trace(self):
        for ms in (70, 80, 90):
            self.write(f"runs/{ms}.txt", app_trace(ms))
        for traces in ("runs/70.txt", "runs"):
            plain = self.lagmap("analyze", traces, "--json", "--out", "runs")
            done = self.lagmap("analyze", traces, "--json", "--html", "--out", "runs")
            self.assertEqual(done.stdout, plain.stdout)
        self.assertIn("report.html", self.files("runs"))

    def test_compare_writes_its_page_when_the_gate_fails(self):
        sides = "a", "b"
        for repeat in range(5):
            self.write(f"a/{repeat}.txt", app_trace(50 + repeat))
            self.write(f"b/{repeat}.txt", app_trace(200 + repeat))
        plain = self.lagmap("compare", *sides, "--json").stdout
        done = self.lagmap("compare", *sides, "--json", "--html", "--fail-on-regression", status=1)
        self.assertEqual(done.stdout, plain)
        self.assertIn("comparison.html", self.files(".lagmap/out"))
