"""The program under the name that takes the command line of Perfetto's shell."""
import subprocess

from support.case import LAGMAP, Case
from support.systrace import Systrace, Thread


class TraceProcessor(Case):
    def shell(self, *words, status=0):
        self.write("t", Systrace().slice(1, 2, Thread("app", 7, 7), "work"))
        done = subprocess.run(["bin/lagmap-trace-processor", *words], executable=LAGMAP.resolve(),
                              cwd=self.folder, capture_output=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return (done.stderr if status else done.stdout).decode()

    def test_every_spelling_of_the_flags(self):
        sql = "-- slices\nSELECT name, dur FROM slice"
        self.write("q.sql", sql)
        for words in (["-q", "q.sql", "t"], ["t", "--query-file=q.sql"], ["-qq.sql", "t"],
                      ["t", "-Q", sql], ["--query-string", sql, "--", "t"]):
            self.assertEqual(self.shell(*words), '"name","dur"\n"work",2000000\n')

    def test_values_and_several_results(self):
        printed = self.shell("t", "-Q", """
            SELECT NULL a, 2.0 / 3 b, '=x,"y"' c, x'00' d; CREATE TABLE e(f);
            SELECT 1 AS suppress_query_output; SELECT * FROM e; DROP TABLE e""")
        self.assertEqual(
            printed, '"a","b","c","d"\n"[NULL]",0.666667,"=x,"y"","<raw bytes>"\n\n"f"\n')

    def test_refusals(self):
        for words, cause in {
            "--run-metrics=cpu t": "no --run-metrics, since lagmap computes no Perfetto metrics",
            "-W -q q.sql t": "has no -W;", "--httpd t": "has no --httpd;",
            "t -Q": "-Q needs a value",
            "-q a -Q b t": "both -q and -Q", "-q a": "no trace", "query t x": "a subcommand",
        }.items():
            self.assertIn(cause, self.shell(*words.split(), status=2))
        self.assertIn("query:2:15: no such table: x",
                      self.shell("t", "-Q", "SELECT 1;\nSELECT * FROM x", status=2))
